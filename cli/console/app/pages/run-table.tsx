import type { JSX } from "preact";
import type { RunSummary } from "../../../../shared/run/model/public-types.ts";
import { href, type Route } from "../route.ts";
import { Badge, Time } from "../ui/parts.tsx";

function Row({ run, query }: { run: RunSummary; query: Route["query"] }): JSX.Element {
  const { id, owner, error } = run;
  const fields = Object.entries(run.fields ?? {});
  return (
    <tr>
      <td class="run-name">
        <a class="run-link" href={href(`runs/${id}`)}>
          {id}
        </a>
        {(fields.length > 0 || owner !== undefined) && (
          <ul class="run-fields">
            {fields.map(([name, value]) => (
              <li key={name}>
                <bdi class="muted">{name}</bdi> <bdi>{value}</bdi>
              </li>
            ))}
            {owner !== undefined && (
              <li>
                <span class="muted">owned by</span>{" "}
                <a href={href("runs", { ...query, owner, pages: undefined })}>
                  <bdi>{owner}</bdi>
                </a>
              </li>
            )}
          </ul>
        )}
      </td>
      <td class="run-status">
        <Badge status={run.status} />
        {error && (
          <p class="run-error">
            {error.code}
            {error.node !== undefined && " at "}
            <bdi>{error.node}</bdi>
          </p>
        )}
      </td>
      <td class="run-graph">{run.graph}</td>
      <td class="wide">
        <Time at={run.createdAt} />
      </td>
      <td>
        <Time at={run.updatedAt} />
      </td>
    </tr>
  );
}

export const RunTable = ({ runs, query }: { runs: readonly RunSummary[]; query: Route["query"] }): JSX.Element => (
  <table class="runs">
    <thead>
      <tr>
        <th>Run</th>
        <th>Status</th>
        <th>Graph</th>
        <th class="wide">Started</th>
        <th>Updated</th>
      </tr>
    </thead>
    <tbody>
      {runs.map((run) => (
        <Row key={run.id} run={run} query={query} />
      ))}
    </tbody>
  </table>
);
