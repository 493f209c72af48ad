/** A waiting run meets a new graph only when it wakes, so the host looks ahead after a reload. */
import pMap from "p-map";
import type { App } from "../../shared/engine/app/define-app.ts";
import { deployOutcomeOf, type RunExport } from "../../shared/engine/operations/deploy-check.ts";
import type { Operations } from "../../shared/engine/operations/index.ts";
import { count } from "../amounts.ts";
import type { SaveTrouble } from "../console/save-trouble.ts";

const MOST_RUNS = 200;

export type Misfits = Pick<SaveTrouble, "misfits" | "isPartial">;

export const changedGraphs = (before: App, app: App): string[] =>
  before.graphs.filter(({ hash }) => !app.graphs.some((graph) => graph.hash === hash)).map(({ id }) => id);

export async function misfitsAmong(operations: Operations, app: App, ids: string[]): Promise<Misfits["misfits"]> {
  async function check(id: string): Promise<Misfits["misfits"]> {
    // A run may have been erased since it was listed.
    const run = (await operations.export(id).catch(() => undefined)) as RunExport | undefined;
    if (run?.finished !== false) return [];
    const result = deployOutcomeOf(app, run);
    return result.outcome === "block" ? [{ id, graph: run.graph, reason: result.error.message }] : [];
  }
  return (await pMap(ids, check, { concurrency: 4 })).flat();
}

/** Checks the runs that are `known` not to have fitted, and the waiting runs of these graphs. */
export async function findMisfits(
  operations: Operations,
  app: App,
  graphs: Iterable<string>,
  known: readonly string[],
): Promise<Misfits> {
  const ids = new Set(known);
  for (const graph of graphs) {
    for (const status of ["paused", "sleeping"] as const) {
      if (ids.size > MOST_RUNS) break;
      for (const { id } of (await operations.list({ graph, status, limit: MOST_RUNS + 1 })).runs) ids.add(id);
    }
  }
  const misfits = await misfitsAmong(operations, app, [...ids].slice(0, MOST_RUNS));
  return { misfits, isPartial: ids.size > MOST_RUNS };
}

/** What to tell in the terminal, if anything. */
export function warningOf({ misfits, isPartial }: Misfits): string | undefined {
  const warning = `${count(misfits.length, "waiting run")} will block on waking`;
  if (isPartial) return `${warning}, of only ${MOST_RUNS} checked`;
  return misfits.length > 0 ? warning : undefined;
}
