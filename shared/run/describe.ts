import { END } from "../graph/spec.ts";
import { toState } from "./cells.ts";
import { inOrder, lineage } from "./cursors.ts";
import { defined, interruptView, isoTime } from "./events.ts";
import type { Ask, Run } from "./model.ts";
import { type BegunRun, nextTimer, statusOf } from "./status.ts";
import type { InterruptView, RunView } from "./views.ts";

function nextNodes(run: Run): string[] {
  if (run.ended && (run.ended.status !== "failed" || run.undo)) return [];
  const leaves = [...run.cursors.values()].filter((cursor) => !cursor.group?.branches.size);
  return [...new Set(inOrder(leaves).flatMap((leaf) => lineage(leaf).find(({ node }) => node !== END)?.node ?? []))];
}

/** In the order in which they were asked. */
export const openInterrupts = (run: Run): InterruptView[] =>
  Array.from(run.asking.values(), ({ id, wait }) => interruptView(id, wait as Ask)).sort(
    (a, b) => a.id.length - b.id.length || (a.id < b.id ? -1 : 1),
  );

export function describe(run: BegunRun): RunView {
  const waits = run.ended ? [] : [...run.waiting.values()];
  const signals = new Set(waits.flatMap(({ wait }) => (wait?.kind === "signal" ? wait.signal : [])));
  const timer = run.ended ? Infinity : nextTimer(run);
  return defined({
    id: run.id,
    graph: run.origin.graph,
    status: statusOf(run),
    next: nextNodes(run),
    state: toState(run.root.changes),
    steps: run.steps,
    visits: Object.fromEntries(run.root.visits),
    interrupts: openInterrupts(run),
    signals: signals.size > 0 ? [...signals].sort() : undefined,
    wakesAt: timer < Infinity ? isoTime(timer) : undefined,
    error: run.ended?.error ?? run.blocked,
    undoError: run.ended?.undoError,
    forkedFrom: run.origin.forkedFrom,
    shape: run.shape,
    createdAt: isoTime(run.origin.createdAt),
    updatedAt: isoTime(run.updatedAt),
  });
}
