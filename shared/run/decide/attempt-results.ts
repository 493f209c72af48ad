/** What the end of an attempt means for its run. */

import { type MilepostError, quote } from "../../base/errors.ts";
import { DEFAULTS, LIMITS } from "../../base/limits.ts";
import type { ActionSpec } from "../../graph/kinds/action.ts";
import type { Graph } from "../../graph/model/graph.ts";
import type { RunError } from "../../graph/model/handler.ts";
import { admittedDelta, type Delta } from "../../graph/model/patch.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import { runningUnder } from "../model/cursors.ts";
import { attemptAt, errorAt, graphAt, nodeAt } from "../model/graph-position.ts";
import { checkKeyKept } from "../model/key.ts";
import type { Cursor, Question } from "../model/run.ts";
import { CUT_OFF, type Failure, type TaskResult } from "../model/task-result.ts";
import { addAsk, callbackFrom } from "./asks.ts";
import { cutOffAt, errorRouteOf, failNode, failOutright } from "./finish.ts";
import { backOff, jitter, nextAttempt } from "./retry.ts";
import { checkApplied } from "./size-limits.ts";

export const timeoutOf = (spec: ActionSpec): number => spec.timeoutMs ?? DEFAULTS.nodeTimeoutMs;

/** A fault in the graph's own code or data: no retry or error route would mend it. */
export function reject(entry: PendingEntry, graph: Graph, cursor: Cursor, cause: RunError | MilepostError): void {
  const error = errorAt(cursor, { code: cause.code, message: `Node ${quote(cursor.node)}: ${cause.message}` });
  entry.add({ t: "fault", ...attemptAt(cursor), error });
  failOutright(entry, graph, cursor, error);
}

/** Adds all the facts of `change` or, if it is refused, rejects the cursor's node. */
export function applyOrReject(entry: PendingEntry, graph: Graph, cursor: Cursor, change: () => void): void {
  const refusal = entry.attempt(change);
  if (refusal) reject(entry, graph, cursor, refusal);
}

export const durationAt = (entry: PendingEntry, cursor: Cursor): number => Math.max(0, entry.at - cursor.startedAt);

export function complete(
  entry: PendingEntry,
  graph: Graph,
  cursor: Cursor,
  deltaOf: () => Delta,
  question?: Question,
): void {
  applyOrReject(entry, graph, cursor, () => {
    const delta = deltaOf();
    checkKeyKept(entry.run, cursor, delta);
    entry.add({ t: "done", ...attemptAt(cursor), ms: durationAt(entry, cursor), delta, question });
    checkApplied(entry, graphAt(graph, cursor), cursor, delta);
  });
}

function describeFailure({ node, lost, tries }: Cursor, spec: ActionSpec, failure: Failure): RunError {
  const name = `Node ${quote(node)}`;
  if (failure.kind === "threw") {
    const isUnheeded = typeof failure.retry === "number" && !spec.retry;
    const hint = ` (Not retried: retryAfter needs a retry policy. Give node ${quote(node)} retry: { attempts: 3 }.)`;
    return { code: "node_failed", message: failure.message + (isUnheeded ? hint : ""), cause: failure.cause };
  }
  if (failure.kind === "timed_out") {
    return { code: "node_timeout", message: `${name} took more than ${timeoutOf(spec)} ms. Raise its timeoutMs.` };
  }
  if (spec.atMostOnce) {
    const message = `${name} may or may not have had its effect, and is marked atMostOnce. ${failure.message} Check, then redrive the run to run it again.`;
    return { code: "outcome_unknown", message };
  }
  const allowed = Math.min(spec.retry?.attempts ?? Infinity, tries - lost - 1 + LIMITS.crashes);
  return {
    code: "node_crashed",
    message: `${name} has lost ${lost + 1} of ${Math.max(allowed, lost + 1)} attempts with its host. ${failure.message}`,
  };
}

const LISTED = 20;

/** The other `atMostOnce` nodes that this failure cuts off fail with it, so that one check and one redrive cover all. */
function withOthersUnknown(entry: PendingEntry, graph: Graph, cursor: Cursor, error: RunError): RunError {
  const { run } = entry;
  const others = runningUnder(errorRouteOf(graph, cursor)?.from ?? run.root).filter(
    (other) => (nodeAt(graph, other).spec as ActionSpec).atMostOnce,
  );
  if (others.length === 0) return error;
  for (const other of others) {
    const unknown = describeFailure(other, nodeAt(graph, other).spec as ActionSpec, CUT_OFF);
    entry.add({ t: "fault", ...attemptAt(other), error: errorAt(other, unknown), lost: true });
  }
  const all = [cursor, ...others];
  const names = all.slice(0, LISTED).map(({ id, node }) => (id ? `${quote(node)} in ${id}` : quote(node)));
  const message = `${all.length} steps that are marked atMostOnce were cut off, and may or may not have had their effect: ${names.join(", ")}${all.length > LISTED ? " and more" : ""}. Check each, then redrive the run to run them all again.`;
  return { ...error, message, cutOff: all.map((each) => cutOffAt(run, each)) };
}

export function acceptResult(entry: PendingEntry, graph: Graph, cursor: Cursor, result: TaskResult): void {
  for (const callback of (result.asked ?? []).flatMap((signal) => callbackFrom(graph, cursor, signal) ?? []))
    addAsk(entry, graph, callback);
  if (result.kind === "done") {
    complete(entry, graph, cursor, () => admittedDelta(graphAt(graph, cursor), result.patch), result.interrupt);
  } else if (result.kind === "bad_result") reject(entry, graph, cursor, result.error);
  else if (result.kind === "not_started") {
    entry.add({ t: "defer", ...attemptAt(cursor), reason: result.reason });
    // Long enough that the dispatcher leaves, and frees its own place in Lambda for a node.
    backOff(entry, cursor, "deferral", 2000 + 18_000 * jitter(entry, cursor.id));
  } else {
    const spec = nodeAt(graph, cursor).spec as ActionSpec;
    const error = errorAt(cursor, describeFailure(cursor, spec, result));
    const stack = result.kind === "threw" ? result.stack : undefined;
    const runsOn = result.kind === "timed_out" ? result.runsOn : undefined;
    entry.add({ t: "fault", ...attemptAt(cursor), error, stack, lost: result.kind === "crashed" || undefined, runsOn });
    const delay = nextAttempt(entry, cursor, spec, result);
    if (delay !== undefined) backOff(entry, cursor, "retry", delay);
    else if (error.code !== "outcome_unknown") failNode(entry, graph, cursor, error);
    else failNode(entry, graph, cursor, withOthersUnknown(entry, graph, cursor, error));
  }
}
