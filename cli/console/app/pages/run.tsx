/** One run: its graph, its timeline, and what it waits for. */
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ClientRun } from "../../../../shared/client/index.ts";
import { api, useShape } from "../api.ts";
import { codeOf, useLoad } from "../load.ts";
import type { Box } from "../model/layout.ts";
import { type Choice, canFork, choiceOf, chosenRow, forkStepAt, latestRow, NO_CHOICE } from "../model/selection.ts";
import { isStep, type Row } from "../model/steps.ts";
import { matches } from "../model/words.ts";
import { amend, href, type Route, useTitle } from "../route.ts";
import { Diagram } from "../run/diagram.tsx";
import { type Followed, useFollow } from "../run/follow.ts";
import { Heading } from "../run/heading.tsx";
import { Inspector } from "../run/inspector.tsx";
import { Standing } from "../run/standing.tsx";
import { Timeline } from "../run/timeline.tsx";
import { Empty, Loading, Problem } from "../ui/parts.tsx";
import { useOutage } from "../ui/tray.tsx";

/** A browser limits how often a page may change its address, and an arrow key held down would pass that. */
function useChoice({ step, visit, event }: Route["query"]): [Choice, (choice: Choice) => void] {
  const [pending, choose] = useState<Choice>();
  useEffect(() => choose(undefined), [step, visit, event]);
  useEffect(() => {
    const timer = pending && setTimeout(() => amend(pending), 250);
    return () => clearTimeout(timer);
  }, [pending]);
  return [pending ?? { step, visit, event }, choose];
}

function Workspace(props: {
  run: ClientRun;
  followed: Followed;
  query: Route["query"];
  error: unknown;
  reload(): void;
}): JSX.Element {
  const { run, followed, query, reload } = props;
  const { trace } = followed;
  useOutage(props.error);
  const [search, setSearch] = useState("");
  const [choice, choose] = useChoice(query);
  const chosen = chosenRow(trace, choice);
  const row = chosen ?? latestRow(trace, run.status);
  const wanted = search.trim().toLowerCase();
  const rows = wanted ? trace.rows.filter((each) => matches(each, run.status, wanted)) : trace.rows;
  const select = (next: Row): void => choose(choiceOf(next));

  /** Each click on a node goes back by one visit. */
  function selectVisit({ id }: Box): void {
    const visits = trace.rows.filter((each) => isStep(each) && each.place.id === id);
    const visit = visits.at(chosen && visits.includes(chosen) ? visits.indexOf(chosen) - 1 : -1);
    if (visit) select(visit);
  }

  const isAtEnd = !isStep(chosen) && chosen === trace.rows.at(-1);
  const place = isStep(row) ? row.place.id.replace(/\*$/, "") : undefined;
  return (
    <main class="workspace">
      <Heading
        run={run}
        shape={trace.shape}
        step={forkStepAt(trace, row)}
        steps={trace.rows.filter(canFork)}
        isUndoing={trace.isUndoing}
        onDone={reload}
      />
      <div class="panes">
        <Diagram shape={trace.shape} run={run} trace={trace} selected={place} onSelect={selectVisit} />
        <Timeline rows={rows} run={run} trace={trace} selected={row} onSelect={select}>
          {chosen && (
            <button type="button" class="button" onClick={() => choose(NO_CHOICE)}>
              Latest
            </button>
          )}
          <input
            type="search"
            aria-label="Filter steps"
            placeholder="Filter"
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
        </Timeline>
        <div class="side">
          <Standing run={run} trace={trace} onChange={reload} />
          <Inspector run={run} followed={followed} row={row} chosen={isAtEnd ? undefined : chosen} tab={query.tab} />
        </div>
      </div>
    </main>
  );
}

export function RunPage({ id, query }: { id: string; query: Route["query"] }): JSX.Element {
  const { value: run, error: runError, reload } = useLoad(id, () => api.get(id));
  const shape = useShape(run?.shape);
  const followed = useFollow(id, shape.value, reload);
  const error = runError ?? shape.error ?? followed?.error;
  useTitle(run ? `${id} (${run.status})` : id);
  const isUnknown = ["unknown_run", "invalid_run_id"].includes(codeOf(error) ?? "");
  if (run && followed && !isUnknown) return <Workspace {...{ run, followed, query, error, reload }} />;
  return (
    <main class="page">
      <h1>{id}</h1>
      {!isUnknown && (error ? <Problem error={error} /> : <Loading />)}
      {isUnknown && (
        <Empty title="There is no such run">
          <p>It may have been deleted.</p>
          <a href={href("runs")}>See all runs</a>
        </Empty>
      )}
    </main>
  );
}
