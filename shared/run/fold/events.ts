import { defined } from "../../base/json.ts";
import { isoTime } from "../../base/time.ts";
import { toPatch } from "../../graph/model/patch.ts";
import { pathOf } from "../model/cursors.ts";
import type { AtAttempt, Entry, Fact } from "../model/facts.ts";
import type { EventBody, InterruptView, RunEvent } from "../model/public-types.ts";
import { type InterruptWait, isInterruptWait } from "../model/run.ts";
import { carriedBy } from "./carried.ts";

const optionalTime = (time: number | undefined): string | undefined => (time === undefined ? time : isoTime(time));

export const interruptView = (cursorId: string, interrupt: InterruptWait): InterruptView =>
  defined({
    id: interrupt.id,
    kind: interrupt.kind,
    node: interrupt.node,
    path: pathOf(cursorId),
    reason: interrupt.reason,
    answer: interrupt.answer,
    prefill: interrupt.prefill,
    approvers: interrupt.approvers,
    quorum: interrupt.quorum,
    votes: interrupt.votes,
    createdAt: isoTime(interrupt.createdAt),
    expiresAt: optionalTime(interrupt.until),
  });

function attemptEvent<const Type, Rest>(type: Type, { node, c, step, attempt }: AtAttempt, rest: Rest) {
  return { type, node, path: pathOf(c), step, attempt, ...rest };
}

function waitEvent({ c, node, wait }: Extract<Fact, { t: "wait" }>): EventBody | undefined {
  if (isInterruptWait(wait)) {
    const { id, createdAt: _, votes: _none, ...view } = interruptView(c, wait);
    return { type: "interrupted", interruptId: id, ...view };
  }
  const at = { node, path: pathOf(c) };
  if (wait.kind === "signal")
    return { type: "signal_awaited", ...at, signal: wait.signal, until: optionalTime(wait.until) };
  if (wait.kind === "pool") return { type: "slot_awaited", ...at, pool: wait.claim.pool };
  if (wait.kind === "child")
    return { type: "child_started", ...at, child: wait.child, graph: wait.graph, isAwaited: wait.waits };
  if (wait.kind !== "sleep" && wait.kind !== "retry") return undefined;
  return { type: wait.kind === "sleep" ? "sleep_started" : "retry_scheduled", ...at, until: isoTime(wait.until) };
}

function endEvent({ ending: { status, error, by }, undoError }: Extract<Fact, { t: "end" }>): EventBody {
  if (status === "completed") return { type: "run_completed" };
  return status === "failed" ? { type: "run_failed", error, undoError } : { type: "run_cancelled", by, undoError };
}

/** Which facts have an event is part of the stored format, since sequence numbers follow from it. */
export function eventOf(fact: Fact): EventBody | undefined {
  switch (fact.t) {
    case "started": {
      const { graph, shape, by, forkedFrom } = fact;
      return { type: "run_started", graph, shape, input: toPatch(fact.input), by, forkedFrom };
    }
    case "start":
      return attemptEvent("node_started", fact, {});
    case "done":
      return attemptEvent("node_completed", fact, {
        patch: fact.delta && toPatch(fact.delta),
        durationMs: fact.ms,
        winners: fact.race?.winners,
        cutOff: fact.race?.cutOff,
      });
    case "drop":
      return { type: "branch_failed", path: fact.c, error: fact.error };
    case "fault":
      return attemptEvent("node_failed", fact, { error: fact.error, stack: fact.stack });
    case "defer":
      return attemptEvent("node_deferred", fact, { reason: fact.reason });
    case "go":
      return {
        type: "edge_selected",
        from: fact.node,
        to: fact.to,
        route: fact.route,
        path: pathOf(fact.c),
        isErrorRoute: fact.error && true,
      };
    case "wait":
      return waitEvent(fact);
    case "answer": {
      const { id, node, c, value, delta, shown, by } = fact;
      const patch = delta && toPatch(delta);
      return { type: "resumed", interruptId: id, node, path: pathOf(c), value, patch, shown, by };
    }
    case "vote":
      return {
        type: "voted",
        interruptId: fact.id,
        node: fact.node,
        path: pathOf(fact.c),
        value: fact.value,
        by: fact.by,
      };
    case "expire":
      return { type: "timed_out", node: fact.node, path: pathOf(fact.c), interruptId: fact.id };
    case "signal": {
      const { signal, value, id, path, by } = fact;
      return { type: "signal_received", signal, value, id, path, by, dropped: fact.fate === "dropped" || undefined };
    }
    case "readdress": {
      const { id: interruptId, node, c, approvers, quorum } = fact;
      return { type: "approvers_changed", interruptId, node, path: pathOf(c), approvers, quorum };
    }
    case "link": {
      const { interruptId, approver, expiresAt } = fact.link;
      return { type: "link_created", interruptId, approver, expiresAt: isoTime(expiresAt), by: fact.by };
    }
    case "notified":
      return { type: "notice_sent", interruptId: fact.id, reminder: fact.reminder };
    case "unnotified":
      return { type: "notice_failed", interruptId: fact.id, reminder: fact.reminder, message: fact.message };
    case "undo": {
      const { status, error, cutOff, by } = fact.undo;
      return { type: "undo_started", to: fact.node, outcome: status, error, cutOff, by };
    }
    case "adopt":
      return { type: "graph_adopted", from: fact.from, to: fact.to, migrated: fact.migrated };
    case "block":
      return { type: "run_blocked", error: fact.error };
    case "redrive": {
      const limits = Object.keys(fact.limits).length > 0 ? fact.limits : undefined;
      return { type: "run_redriven", patch: toPatch(fact.delta), limits, by: fact.by };
    }
    case "end":
      return endEvent(fact);
    case "begin":
    case "secret":
    case "own":
    case "release":
    case "spent":
    case "erase":
    case "blank":
    case "noop":
    case "patch":
    case "split":
    case "convert":
    case "fit":
    case "merge":
    case "open":
    case "close":
    case "wake":
    case "renew":
    case "ask":
    case "notify":
    case "ticket":
    case "void":
    case "grant":
    case "heard":
      return undefined;
    default:
      return fact satisfies never;
  }
}

/** Facts that have no event of their own add to the event of the fact that they belong with. */
function bodiesOf({ facts }: Entry): EventBody[] {
  const bodies: EventBody[] = [];
  const starts = new Map<string, EventBody>();
  for (const fact of facts) {
    const body = eventOf(fact);
    if (body) bodies.push(body);
    if (body && fact.t === "start") starts.set(fact.c, body);
    if (fact.t === "split") Object.assign(starts.get(fact.c) ?? {}, { branches: fact.split.count });
    if (body?.type === "run_started" && body.forkedFrom)
      body.carried = facts.flatMap((each) => (each.t === "begin" ? carriedBy(each.tree) : []));
  }
  return bodies;
}

/** `offset` is the number of events before this entry. */
export function eventsOf(entry: Entry, offset: number): RunEvent[] {
  const at = isoTime(entry.at);
  return bodiesOf(entry).map((body, index) => defined({ sequence: offset + index + 1, ...body, at }));
}
