/** A list of runs, as lines for a terminal. */
import { quote } from "../../shared/base/errors.ts";
import type { ListOptions } from "../../shared/engine/ports/operations.ts";
import type { RunSummary } from "../../shared/run/model/public-types.ts";
import { duration } from "../amounts.ts";
import { statusText } from "./run.ts";
import { headed } from "./table.ts";
import { brief, shorten, type Text } from "./text.ts";

export type RunFilters = Omit<ListOptions, "cursor" | "limit">;

export const ago = (time: string): string => `${duration(Math.max(1000, Date.now() - Date.parse(time)), 0)} ago`;

const COLUMNS: Record<string, (run: RunSummary) => Text> = {
  ID: ({ id }) => id,
  GRAPH: ({ graph }) => graph,
  STATUS: ({ status }) => statusText(status),
  STARTED: ({ createdAt }) => ago(createdAt),
  UPDATED: ({ updatedAt }) => ago(updatedAt),
  OWNER: ({ owner = "" }) => shorten(owner, 60),
  FAILURE: ({ error }) => (error?.node ? `${error.code} at ${shorten(error.node, 60)}` : (error?.code ?? "")),
  FIELDS: ({ fields = {} }) =>
    Object.entries(fields)
      .map(([name, value]) => `${name}=${brief(value)}`)
      .join(" "),
};

/** A column that is empty for every run is left out. */
export function runTable(runs: readonly RunSummary[]): Text[] {
  const columns = Object.entries(COLUMNS).filter(([, cell]) => runs.some((run) => cell(run) !== ""));
  return headed(
    columns.map(([title]) => title),
    runs.map((run) => columns.map(([, cell]) => cell(run))),
  );
}

export function noRuns({ status, graph, owner, since, find }: RunFilters): Text[] {
  const words = [
    status,
    "runs",
    graph && `of ${graph}`,
    owner && `owned by ${quote(owner)}`,
    since && `since ${since}`,
    find && `match ${quote(find)}`,
  ];
  const hint = "--find takes a whole id, or the whole value of a field that a graph names as its key or in its lookup.";
  const forOwner = "An id that an end user chose is found only together with its owner, so add --owner NAME.";
  return [`No ${words.filter(Boolean).join(" ")}.`, ...(find ? [hint] : []), ...(find && !owner ? [forOwner] : [])];
}
