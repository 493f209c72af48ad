/** What an event does to its step, and to the steps around and inside it. */
import type { RunEvent } from "../../../../shared/run/model/public-types.ts";
import { askingAfter } from "./asking.ts";
import type { Branch, Step } from "./steps.ts";

export const branchOf = ({ parent, path = "" }: Step): Branch | undefined => parent?.branches.get(path);

/** Ends whatever is still open in a step. */
export function stop(step: Step | undefined): void {
  if (step?.status === "running" || step?.status === "waiting") step.status = "stopped";
  for (const { latest } of step?.branches.values() ?? []) stop(latest);
}

/** A failure is also that of each step around it, short of the one that takes it. */
export function failUpTo(step: Step, taker?: Step): void {
  for (let each: Step | undefined = step; each && each !== taker; each = each.parent) each.status = "failed";
}

/** After a redrive, no event says that the steps around this one go on too. */
function goOnAround(step: Step): void {
  for (let each = step; each.parent; each = each.parent) {
    each.parent.status = "running";
    (branchOf(each) as Branch).isOut = false;
  }
}

/** For the step that a redrive goes on from. */
export function revive(step: Step): void {
  step.status = step.hasResult ? "done" : step.size === undefined ? "waiting" : "running";
  goOnAround(step);
}

/** A branch may have reached its end and still be waiting for a node to stop, so the names count before the order. */
function markWinners({ finished }: Step, winners: readonly (string | number)[]): void {
  const names = new Set(winners.map(String));
  const rank = ({ label = "" }: Branch): number => (names.has(label) ? 0 : 1);
  for (const branch of [...finished].sort((a, b) => rank(a) - rank(b)).slice(0, winners.length)) branch.hasWon = true;
}

export function advance(step: Step, event: RunEvent): void {
  const { pool } = step;
  if ("interruptId" in event) step.asking = askingAfter(step.asking, event);
  switch (event.type) {
    case "node_started":
      Object.assign(step, { status: "running", attempts: event.attempt, size: event.branches, isCarried: false });
      if (pool?.since)
        step.pool = { name: pool.name, waitedMs: pool.waitedMs + Date.parse(event.at) - Date.parse(pool.since) };
      break;
    case "node_completed": {
      const { patch, durationMs, winners } = event;
      Object.assign(step, { status: "done", hasResult: true, resultAt: event.sequence, patch, durationMs, winners });
      if (winners) markWinners(step, winners);
      stop(step);
      break;
    }
    case "node_failed":
      step.status = "failed";
      return;
    case "slot_awaited":
      step.pool = { name: event.pool, since: pool?.since ?? event.at, waitedMs: pool?.waitedMs ?? 0 };
      step.status = "waiting";
      break;
    case "child_started":
      step.child = event.child;
      if (event.isAwaited) step.status = "waiting";
      break;
    case "interrupted":
    case "node_deferred":
    case "retry_scheduled":
    case "sleep_started":
    case "signal_awaited":
      step.status = "waiting";
      break;
    case "resumed":
    case "timed_out":
      step.status = "done";
      break;
    case "edge_selected":
      Object.assign(step, { status: event.isErrorRoute ? "failed" : "done", isLeft: true });
      stop(step);
      break;
    default:
      return;
  }
  goOnAround(step);
}
