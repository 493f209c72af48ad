import { defined } from "../../base/json.ts";
import { isoTime } from "../../base/time.ts";
import { earliest } from "../model/buckets.ts";
import { toState } from "../model/field-values.ts";
import type { RunView } from "../model/public-types.ts";
import { type BegunRun, isRedrivable, statusOf } from "../model/status.ts";
import { viewIndexOf } from "./view-index.ts";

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
    wakesAt: timer < Infinity ? isoTime(timer) : undefined,
    error: run.ended?.error ?? run.blocked,
    undoError: run.ended?.undoError,
    owner: run.origin.endUser,
    forkedFrom: run.origin.forkedFrom,
    shape: run.shape,
    createdAt: isoTime(run.origin.createdAt),
    updatedAt: isoTime(run.updatedAt),
  });
}
