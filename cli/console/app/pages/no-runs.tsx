/** Why a list of runs is empty, and what to try. */
import type { JSX } from "preact";
import { api, type Graphs } from "../api.ts";
import { useLoad } from "../load.ts";
import { rootScope } from "../model/places.ts";
import { href, type Route } from "../route.ts";
import { Empty } from "../ui/parts.tsx";

async function fieldsOf(hash: string): Promise<{ graph: string; names: string[] }> {
  const { id, key, lookup = [] } = rootScope(await api.shape({ hash })).spec;
  return { graph: id, names: [...new Set(key === undefined ? lookup : [key, ...lookup])] };
}

function Searchable({ graphs, only }: { graphs: Graphs; only?: string }): JSX.Element | null {
  const hashes = graphs.value?.filter(({ id }) => !only || id === only).map(({ shape }) => shape) ?? [];
  const { value } = useLoad(hashes.join(), () => Promise.all(hashes.map(fieldsOf)));
  if (!value || !graphs.value) return null;
  const declared = value.filter(({ names }) => names.length > 0);
  if (declared.length === 0) {
    return (
      <p>
        Only a whole id can be found. To find {only ?? "a graph"}'s runs by a field, name it in the graph's{" "}
        <code>lookup</code>.
      </p>
    );
  }
  return (
    <>
      <p>A search matches a whole id, or the whole value that one of these fields has now:</p>
      <ul>
        {declared.map(({ graph, names }) => (
          <li key={graph}>
            <b>{graph}</b>: {names.join(", ")}
          </li>
        ))}
      </ul>
    </>
  );
}

export function NoRuns(props: {
  query: Route["query"];
  graphs: Graphs;
  hasMore: boolean;
  onStart(): void;
}): JSX.Element {
  const { find, graph, status, owner, pages } = props.query;
  const isFiltered = graph || status || owner;
  if (props.hasMore || pages) {
    return <Empty title="No runs on this page">{props.hasMore && <p>Later pages may have some.</p>}</Empty>;
  }
  if (find) {
    return (
      <Empty title={`No runs match “${find}”${isFiltered ? " with these filters" : ""}`}>
        <Searchable graphs={props.graphs} only={graph} />
        {!owner && <p>An id that an end user chose is found only together with its owner, so filter by that too.</p>}
        <a href={href("runs", isFiltered ? { find } : {})}>{isFiltered ? "Search all runs" : "See all runs"}</a>
      </Empty>
    );
  }
  return isFiltered ? (
    <Empty title="No runs match">
      <a href={href("runs")}>Clear the filters</a>
    </Empty>
  ) : (
    <Empty title="No runs yet">
      <p>
        Start one here, or with <code>milepost run {props.graphs.value?.[0]?.id ?? "GRAPH"}</code>.
      </p>
      <button type="button" class="button primary" onClick={props.onStart}>
        Start the first run
      </button>
    </Empty>
  );
}
