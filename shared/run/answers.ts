/** Answers, signals and links from outside. Each throws a `MilepostError` to refuse. */
import { type ErrorCode, MilepostError, quote } from "../graph/errors.ts";
import type { Graph } from "../graph/graph.ts";
import { fingerprint, isObject, type Json } from "../graph/json.ts";
import { checkSchema } from "../graph/json-schema.ts";
import { LIMITS } from "../graph/limits.ts";
import type { ApprovalSpec, SignalSpec } from "../graph/spec.ts";
import { applyPatch } from "./commands.ts";
import { inOrder } from "./cursors.ts";
import type { Draft } from "./draft.ts";
import { signalNodes } from "./kept-signals.ts";
import type { Ask, AskRecord, Cursor, Run } from "./model.ts";
import { newLink } from "./notices.ts";
import { checkSize, graphAt, nodeAt } from "./places.ts";
import type { Actor } from "./views.ts";
import { deliverSignal, outcomeDelta, renewBounds } from "./waits.ts";

export interface Answer {
  readonly interruptId: string;
  readonly value?: Json;
  readonly patch?: Json;
  readonly by: Actor;
}

/** People type their mail addresses in any case. */
export const approverKey = (name: string): string => name.trim().toLowerCase();

const findApprover = (approvers: readonly string[], name: string | undefined): string | undefined =>
  approvers.find((approver) => name !== undefined && approverKey(approver) === approverKey(name));

function recordOf(run: Run, interruptId: string): AskRecord {
  const record = run.ledgers.askRecords.get(interruptId);
  if (record) return record;
  const message = `Run ${quote(run.id)} has no interrupt ${quote(interruptId)}. Take the id from the run's interrupts.`;
  throw new MilepostError("unknown_interrupt", message);
}

/** How an interrupt ended, if it has. A deadline counts even before its timer has fired. */
export function closureOf(run: Run, interruptId: string, now: number): AskRecord["closed"] {
  const until = run.asking.get(interruptId)?.wait?.until ?? Infinity;
  return recordOf(run, interruptId).closed ?? (now >= until ? "expired" : undefined);
}

export function openAsk({ run, at }: Draft, interruptId: string): { cursor: Cursor; ask: Ask } {
  const closed = closureOf(run, interruptId, at);
  if (closed) {
    const how = { answered: "already has an answer", expired: "has timed out", cancelled: "was withdrawn" }[closed];
    throw new MilepostError(
      "already_settled",
      `Interrupt ${quote(interruptId)} ${how}. Read the run to see where it stands.`,
    );
  }
  const cursor = run.asking.get(interruptId) as Cursor;
  return { cursor, ask: cursor.wait as Ask };
}

function checkFits(code: ErrorCode, graph: Graph, spec: ApprovalSpec | SignalSpec, value: Json, by?: string): void {
  try {
    outcomeDelta(graph, spec, { value, by });
  } catch (error) {
    throw error instanceof MilepostError ? new MilepostError(code, error.message) : error;
  }
}

const printOf = ({ value, patch }: Answer): string => fingerprint({ value, patch: patch ?? {} });

/** Checks who answers, and says whether this very answer is already stored. */
export function isRepeat(run: Run, answer: Answer): boolean {
  const { approvers, fingerprint: stored } = recordOf(run, answer.interruptId);
  const { id, via } = answer.by;
  // Whoever holds the store or may invoke the function is above the approvers, unless they speak for someone.
  const trusted = via === "invoke" || (via === "library" && id === undefined);
  if (approvers && !trusted && !findApprover(approvers, id)) {
    const who = id === undefined ? "A caller with no identity" : quote(id);
    throw new MilepostError("forbidden", `${who} is not among this approval's approvers.`);
  }
  return stored !== undefined && stored === printOf(answer);
}

export function resume(draft: Draft, graph: Graph, answer: Answer): void {
  const { cursor, ask } = openAsk(draft, answer.interruptId);
  const { value, patch, by } = answer;
  if (ask.kind !== "interrupt") {
    if (patch !== undefined && !(isObject(patch) && Object.keys(patch).length === 0)) {
      throw new MilepostError("invalid_answer", `The answer to this ${ask.kind} takes no patch. Send only a value.`);
    }
    if (value === undefined) throw new MilepostError("invalid_answer", `The answer to this ${ask.kind} needs a value.`);
    checkSchema(ask.answer ?? {}, value, "value", "invalid_answer");
    if (ask.kind === "approval") {
      checkFits("invalid_answer", graphAt(graph, cursor), nodeAt(graph, cursor).spec as ApprovalSpec, value, by.id);
    }
  }
  const delta = applyPatch(draft, graph, cursor, patch, false);
  draft.add({
    t: "answer",
    c: cursor.id,
    node: ask.node,
    id: ask.id,
    fingerprint: printOf(answer),
    by,
    value,
    delta: delta.length > 0 ? delta : undefined,
    shown: ask.kind !== "interrupt" || by.via === "link" ? ask.reason : undefined,
  });
  renewBounds(draft, graph, cursor);
}

function checkSignal(root: Graph, name: string, value: Json): void {
  const nodes = signalNodes(root);
  for (const { graph, spec } of nodes.filter((node) => node.spec.signal === name)) {
    if (spec.schema) checkSchema(spec.schema, value, "value", "invalid_signal");
    checkFits("invalid_signal", graph, spec, value);
  }
  const known = new Set(nodes.map(({ spec }) => spec.signal));
  if (known.has(name)) return;
  const message = `Graph ${quote(root.id)} waits for no signal ${quote(name)}. Its signals: ${[...known].join(", ") || "none"}.`;
  throw new MilepostError("unknown_signal", message);
}

export function signal(
  draft: Draft,
  graph: Graph,
  mail: { signal: string; value: Json; id?: string; by: Actor },
): void {
  const { run, at } = draft;
  checkSignal(graph, mail.signal, mail.value);
  if (run.ledgers.mail.size >= LIMITS.keptSignals) {
    const message = `The run already keeps ${LIMITS.keptSignals} signals, which is the limit. Send this one later.`;
    throw new MilepostError("too_large", message);
  }
  draft.add({ t: "mail", ...mail });
  checkSize("The kept signals", run.mailBytes);
  const takes = ({ wait }: Cursor): boolean =>
    wait?.kind === "signal" && wait.signal === mail.signal && (wait.until ?? Infinity) > at;
  const [longestWaiting] = inOrder([...run.waiting.values()].filter(takes));
  if (longestWaiting) deliverSignal(draft, graph, longestWaiting);
}

/** Returns when the link expires. */
export function addLink(
  draft: Draft,
  request: { interruptId: string; approver?: string; hash: string; by: Actor },
): number {
  const { ask } = openAsk(draft, request.interruptId);
  const { approvers } = ask;
  const asked = request.approver ?? (approvers?.length === 1 ? approvers[0] : undefined);
  const approver = approvers ? findApprover(approvers, asked) : asked;
  if (approvers && approver === undefined) {
    throw new MilepostError("invalid_request", `Name one of this approval's approvers: ${approvers.join(", ")}.`);
  }
  const link = newLink(ask, request.hash, approver, draft.at);
  draft.add({ t: "link", link, by: request.by });
  return link.expiresAt;
}
