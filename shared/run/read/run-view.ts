import { defined } from "../../base/json.ts";
import { isoTime } from "../../base/time.ts";
import { earliest } from "../model/buckets.ts";
import { inOrder, pathOf } from "../model/cursors.ts";
import { toState } from "../model/field-values.ts";
import type { AwaitedView, RunView } from "../model/public-types.ts";
import type { Cursor } from "../model/run.ts";
import { type BegunRun, isRedrivable, statusOf } from "../model/status.ts";
import { viewIndexOf } from "./view-index.ts";

const AWAITED_SHOWN = 100;

function awaitedBy({ id, node, wait }: Cursor): AwaitedView {
  const [child, pool] = [
    wait?.kind === "child" ? wait.child : undefined,
    wait?.kind === "pool" ? wait.claim.pool : undefined,
  ];
  return defined({ node, path: pathOf(id), child, pool });
}

/** A stream id. For `chunk`, 0 means whichever was the last before that event. */
export const positionOf = ({ events }: Pick<BegunRun, "events">, chunk = 0): string => `${events}:${chunk}`;

export function describe(run: BegunRun): RunView {
  const { next, interrupts } = viewIndexOf(run);
  const timer = run.ended ? Infinity : earliest(run.timers);
  return defined({
    id: run.id,
    graph: run.origin.graph,
    status: statusOf(run),
    next: run.ended && !isRedrivable(run) ? [] : next,
    state: toState(run.root.changes),
    steps: run.steps,
    visits: Object.fromEntries([...run.root.visits].filter(([, count]) => count > 0)),
    interrupts,
    signals: !run.ended && run.listening.size > 0 ? [...run.listening.keys()].sort() : undefined,
    awaiting:
      !run.ended && run.awaiting.size > 0
        ? inOrder(run.awaiting.values()).slice(0, AWAITED_SHOWN).map(awaitedBy)
        : undefined,
    wakesAt: timer < Infinity ? isoTime(timer) : undefined,
    error: run.ended?.error ?? run.blocked,
    undoError: run.ended?.undoError,
    owner: run.origin.endUser,
    parent: run.origin.parent?.runId,
    forkedFrom: run.origin.forkedFrom,
    shape: run.shape,
    position: positionOf(run),
    createdAt: isoTime(run.origin.createdAt),
    updatedAt: isoTime(run.updatedAt),
  });
}
