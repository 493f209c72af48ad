import { END } from "../graph/spec.ts";
import { toState } from "./cells.ts";
import { inOrder, lineage } from "./cursors.ts";
import { defined, interruptView, isoTime } from "./events.ts";
import { type Ask, type Cursor, isAsk, type Run } from "./model.ts";
import { type BegunRun, nextTimer, statusOf } from "./status.ts";
import type { InterruptView, RunView } from "./views.ts";

function nextNodes(run: Run): string[] {
  if (run.ended && (run.ended.status !== "failed" || run.undo)) return [];
  const leaves = [...run.cursors.values()].filter((cursor) => !cursor.group?.branches.size);
  return [...new Set(inOrder(leaves).flatMap((leaf) => lineage(leaf).find(({ node }) => node !== END)?.node ?? []))];
}

/** A run with thousands of open interrupts is described again after each answer. */
const views = new WeakMap<Ask, InterruptView>();

function collectInterrupts({ id, wait, group }: Cursor, found: InterruptView[]): InterruptView[] {
  if (isAsk(wait)) {
    if (!views.has(wait)) views.set(wait, Object.freeze(interruptView(id, wait)));
    found.push(views.get(wait) as InterruptView);
  }
  for (const branch of [...(group?.branches.values() ?? [])].sort((a, b) => a.index - b.index))
    collectInterrupts(branch, found);
  return found;
}

/** In branch order, whatever the timing. */
export const openInterrupts = (run: Run): InterruptView[] =>
  run.asking.size > 0 ? collectInterrupts(run.root, []) : [];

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
