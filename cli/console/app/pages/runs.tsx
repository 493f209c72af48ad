import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { api, type Graphs } from "../api.ts";
import { go, type Route, useTitle } from "../route.ts";
import { Loading, Problem } from "../ui/parts.tsx";
import { NoRuns } from "./no-runs.tsx";
import { Pager, usePage } from "./paging.tsx";
import { filtersIn, RunFilters } from "./run-filters.tsx";
import { RunTable } from "./run-table.tsx";

const PAGE = 50;

/** The list from which a run was last opened. */
let left: { query: Route["query"]; top?: number } = { query: {} };

export const backToList = (): void => go("runs", left.query);

/** The browser cannot go back to the row by itself, since the rows come later than the page. */
function useScrollBack(query: Route["query"], isLoaded: boolean): void {
  useLayoutEffect(() => {
    if (!isLoaded) return;
    if (left.top !== undefined && JSON.stringify(left.query) === JSON.stringify(query)) scrollTo(0, left.top);
    left = { query };
  }, [isLoaded]);
}

export function RunsPage(props: { query: Route["query"]; graphs: Graphs; onStart(): void }): JSX.Element {
  const { query, graphs } = props;
  const { value, error } = usePage(query, async (cursor) => api.list({ ...filtersIn(query), cursor, limit: PAGE }));
  // Only Enter opens a run. If the address did, Back would lead to the run again.
  const [entered, setEntered] = useState<string>();
  useEffect(() => {
    if (!value || entered !== query.find) return;
    setEntered(undefined);
    const [only, another] = value.runs;
    if (only && only.id === entered && !another && !value.cursor) go(`runs/${only.id}`);
  }, [value, entered]);
  useScrollBack(query, value !== undefined);
  useTitle(query.find ? `Runs: ${query.find}` : "Runs");
  function notePlace(): void {
    left = { query, top: scrollY };
  }
  return (
    <main class="page">
      <h1>Runs</h1>
      <RunFilters query={query} graphs={graphs} onSearch={setEntered} />
      <Problem error={error} />
      {!value && !error && <Loading />}
      {value && (
        <div class="card" onClickCapture={notePlace}>
          {value.runs.length > 0 ? (
            <RunTable runs={value.runs} query={query} />
          ) : (
            <NoRuns {...props} hasMore={value.cursor !== undefined} />
          )}
        </div>
      )}
      <Pager query={query} next={value?.cursor} isEmpty={value?.runs.length === 0} />
    </main>
  );
}
