/** The nodes that wait: approval, signal and sleep. */
import { MilepostError, quote } from "../graph/errors.ts";
import type { Field, Graph } from "../graph/graph.ts";
import type { Json } from "../graph/json.ts";
import { LIMITS } from "../graph/limits.ts";
import { type Delta, fieldOf, toChange, toDefault } from "../graph/patch.ts";
import { type ApprovalSpec, type JsonSchema, type SignalSpec, type SleepSpec, TYPE_SCHEMAS } from "../graph/spec.ts";
import { valueAt } from "./cursors.ts";
import type { Draft } from "./draft.ts";
import { failNode } from "./ending.ts";
import { hasMail } from "./fold-waits.ts";
import { type Cursor, isAsk, type Outcome } from "./model.ts";
import { attemptAt, errorAt, graphAt } from "./places.ts";
import { complete } from "./results.ts";
import { clampTime, raise, type Turn } from "./turn.ts";

export type WaitingSpec = ApprovalSpec | SignalSpec | SleepSpec;

// With no zone, the moment would depend on the host's.
const ZONED_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/i;

function timeIn(cursor: Cursor, key: string): number {
  const value = valueAt(cursor, key);
  const time = typeof value === "string" && ZONED_TIME.test(value) ? Date.parse(value) : value;
  if (typeof time === "number" && Number.isFinite(time)) return time;
  const message = `Field ${quote(key)} must hold epoch milliseconds or a time with a zone, such as 2030-01-31T09:00:00Z.`;
  throw new MilepostError("invalid_state_value", message);
}

function deadlineOf(cursor: Cursor, spec: WaitingSpec, now: number): number | undefined {
  const ms = spec.kind === "sleep" ? spec.ms : spec.timeoutMs;
  const time = Math.min(now + (ms ?? Infinity), spec.until === undefined ? Infinity : timeIn(cursor, spec.until));
  return time < Infinity ? clampTime(time) : undefined;
}

function approversOf(cursor: Cursor, { approvers }: ApprovalSpec): readonly string[] | undefined {
  if (!approvers || !("field" in approvers)) return approvers;
  const names = [valueAt(cursor, approvers.field)].flat();
  const isName = (name: unknown): name is string =>
    typeof name === "string" && name.trim() !== "" && name.length <= LIMITS.approverLength;
  // An empty list must never come to mean that anyone may answer.
  if (names.length > 0 && names.length <= LIMITS.approvers && names.every(isName)) return [...new Set(names)];
  const message = `Field ${quote(approvers.field)} must name 1 to ${LIMITS.approvers} approvers before this approval.`;
  throw new MilepostError("invalid_state_value", message);
}

const targetsOf = (graph: Graph, spec: ApprovalSpec | SignalSpec): Field[] =>
  [spec.into, "approverInto" in spec ? spec.approverInto : undefined].flatMap((key) =>
    key === undefined ? [] : fieldOf(graph, key),
  );

export function answerSchemaOf(graph: Graph, spec: ApprovalSpec): JsonSchema {
  const into = fieldOf(graph, spec.into);
  return spec.answer ?? { ...TYPE_SCHEMAS[into.type], ...into.schema };
}

/** Hands a kept signal to a cursor that waits for it. */
export function deliverSignal(draft: Draft, root: Graph, cursor: Cursor): void {
  draft.add({ t: "wake", c: cursor.id });
  renewBounds(draft, root, cursor);
}

export function renewBounds(draft: Draft, root: Graph, cursor: Cursor): void {
  if (root.spec.limits?.per === "wait") draft.add({ t: "renew", c: cursor.id });
}

/** Throws a `MilepostError` if the state cannot give the deadline or the approvers. */
export function beginWaiting(turn: Turn, cursor: Cursor, spec: WaitingSpec): void {
  const { draft } = turn;
  const { id: c, node } = cursor;
  const until = deadlineOf(cursor, spec, draft.at);
  if (spec.kind === "sleep") {
    draft.add({ t: "wait", c, node, wait: { kind: "sleep", until: until as number } });
    return;
  }
  const graph = graphAt(turn.graph, cursor);
  const approvers = spec.kind === "approval" ? approversOf(cursor, spec) : undefined;
  draft.add({ t: "patch", c, delta: targetsOf(graph, spec).map(toDefault) });
  if (spec.kind === "signal") {
    draft.add({ t: "wait", c, node, wait: { kind: "signal", signal: spec.signal, until } });
    if (hasMail(draft.run, spec.signal)) deliverSignal(draft, turn.graph, cursor);
    return;
  }
  const details = Object.fromEntries((spec.details ?? []).map((key) => [key, valueAt(cursor, key) ?? null]));
  const reason = { question: spec.question ?? "Your answer is needed.", details };
  raise(turn, cursor, { kind: "approval", node, reason, until, answer: answerSchemaOf(graph, spec), approvers });
}

/** What an answer or a signal writes. Throws a `MilepostError` if the fields cannot take it. */
export function outcomeDelta(graph: Graph, spec: WaitingSpec, { value, by }: Pick<Outcome, "value" | "by">): Delta {
  if (spec.kind === "sleep") return [];
  const [into, approverInto] = targetsOf(graph, spec);
  const approver = approverInto && by !== undefined ? [toChange(approverInto, by)] : [];
  return [toChange(into as Field, value as Json), ...approver];
}

export function endWaiting({ draft, graph }: Turn, cursor: Cursor, spec: WaitingSpec): void {
  const outcome = cursor.outcome as Outcome;
  if (!outcome.timedOut || spec.kind === "sleep") {
    complete(draft, graph, cursor, () => outcomeDelta(graphAt(graph, cursor), spec, outcome));
  } else if (spec.onTimeout !== undefined) draft.add({ t: "go", c: cursor.id, node: cursor.node, to: spec.onTimeout });
  else {
    const message = `Node ${quote(cursor.node)} timed out waiting for its ${spec.kind}. Give it an onTimeout node to go on instead.`;
    const error = errorAt(cursor, { code: `${spec.kind}_timeout`, message });
    draft.add({ t: "fault", ...attemptAt(cursor), error });
    failNode(draft, graph, cursor, error);
  }
}

export function fireTimers(draft: Draft): void {
  if (draft.run.timerFloor > draft.at) return;
  for (const { id: c, node, wait } of draft.run.waiting.values()) {
    if (wait?.until === undefined || wait.until > draft.at) continue;
    if (isAsk(wait)) draft.add({ t: "expire", c, node, id: wait.id });
    else draft.add(wait.kind === "signal" ? { t: "expire", c, node } : { t: "wake", c });
  }
  draft.findNextTimer();
}
