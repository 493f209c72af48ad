/** An answer from outside. It throws a `MilepostError` to refuse. */

import { MilepostError, quote } from "../../base/errors.ts";
import { isObject, type Json, toJson } from "../../base/json.ts";
import { admitAnswer } from "../../graph/model/asked-type.ts";
import type { Graph } from "../../graph/model/graph.ts";
import { printOf } from "../../graph/model/values.ts";
import { validateValue } from "../../graph/schema/validate-value.ts";
import { approverNamed, checkApprover } from "../decide/approvers.ts";
import { countVotes, verdictOf } from "../decide/quorum.ts";
import { renewBounds } from "../decide/renew-bounds.ts";
import { checkHeld } from "../decide/size-limits.ts";
import { journalled, outcomeDelta } from "../decide/waits.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import { graphAt, nodeAt } from "../model/graph-position.ts";
import { voteOf } from "../model/names.ts";
import type { Actor } from "../model/public-types.ts";
import type { Interrupted, InterruptRecord, Run } from "../model/run.ts";
import { readdress, type Successor } from "../upgrade/deployed-approvers.ts";
import { isOutrun } from "./outrun.ts";
import { editState } from "./patch.ts";

export interface Answer {
  readonly interruptId: string;
  readonly value?: unknown;
  readonly patch?: unknown;
  readonly by: Actor;
  /** The hash of the link that it comes through. */
  readonly link?: string;
}

/** The graph that a run is on and, if that is another, the deployed one. */
export interface Graphs {
  /** Whether the app has a `notify` hook. */
  readonly notifies?: boolean;
  readonly graph: Graph;
  readonly deployed?: Successor;
}

function recordOf(run: Run, interruptId: string): InterruptRecord {
  const record = run.ledgers.interrupts.get(interruptId);
  if (record) return record;
  const message = `Run ${quote(run.id)} has no interrupt ${quote(interruptId)}. Take the id from the run's interrupts.`;
  throw new MilepostError("unknown_interrupt", message);
}

/** How an interrupt ended, if it has. A deadline counts even before its timer has fired. */
export function closureOf(run: Run, interruptId: string, now: number): InterruptRecord["closed"] {
  const until = run.openInterrupts.get(interruptId)?.wait?.until ?? Infinity;
  return recordOf(run, interruptId).closed ?? (now >= until ? "expired" : undefined);
}

function settled(interruptId: string, closed: NonNullable<InterruptRecord["closed"]>): MilepostError {
  const how = { answered: "already has an answer", expired: "has timed out", cancelled: "was withdrawn" }[closed];
  const message = `Interrupt ${quote(interruptId)} ${how}. Read the run to see where it stands.`;
  return new MilepostError("already_settled", message);
}

export function findOpenInterrupt({ run, at }: PendingEntry, interruptId: string): Interrupted {
  const closed = closureOf(run, interruptId, at);
  if (closed) throw settled(interruptId, closed);
  return run.openInterrupts.get(interruptId) as Interrupted;
}

const printOfAnswer = ({ value, patch }: Answer): string => printOf({ value, patch: patch ?? {} });

const hasPatch = ({ patch }: Answer): boolean =>
  patch !== undefined && !(isObject(patch) && Object.keys(patch).length === 0);

/** Says whether this person has cast this very vote. A changed one is refused. */
function hasVoted(record: InterruptRecord, answer: Answer): boolean {
  const vote = voteOf(record, answer.by.id);
  if (!vote) return false;
  if (vote.value === answer.value && !hasPatch(answer)) return true;
  throw new MilepostError(
    "already_settled",
    `${quote(vote.by)} has voted ${vote.value ? "yes" : "no"}, and a vote cannot be changed.`,
  );
}

/** Says whether this very answer is already stored. Any other answer to an interrupt that is over is refused. */
export function isRepeat(entry: PendingEntry, answer: Answer): boolean {
  const { run, at } = entry;
  if (!closureOf(run, answer.interruptId, at)) return false;
  const record = recordOf(run, answer.interruptId);
  const { approvers, quorum, fingerprint } = record;
  if (quorum) approverNamed(approvers ?? [], answer.by.id);
  else checkApprover(approvers, answer.by);
  if (hasVoted(record, answer)) return true;
  if (fingerprint !== printOfAnswer(answer)) findOpenInterrupt(entry, answer.interruptId);
  return true;
}

function checkedValue(root: Graph, cursor: Interrupted, given: Answer): Json | undefined {
  const { value, by } = given;
  const { kind, answer, quorum } = cursor.wait;
  if (kind === "interrupt" && !answer) return value === undefined ? value : toJson(value, "value", "invalid_answer");
  if (kind !== "interrupt" && hasPatch(given)) {
    throw new MilepostError("invalid_answer", `The answer to this ${kind} takes no patch. Send only a value.`);
  }
  if (value === undefined) throw new MilepostError("invalid_answer", `The answer to this ${kind} needs a value.`);
  if (kind === "interrupt") return admitAnswer(answer ?? {}, value);
  if (quorum && typeof value !== "boolean") throw new MilepostError("invalid_answer", "A vote is true or false.");
  const node = nodeAt(root, cursor);
  if (kind === "budget" || !node.parse) {
    validateValue(answer ?? {}, toJson(value, "value", "invalid_answer"), "value", "invalid_answer");
  }
  if (kind === "budget") return value as number;
  return journalled(value, outcomeDelta(graphAt(root, cursor), node, { value, by: by.id }, "invalid_answer"));
}

function vote(entry: PendingEntry, graph: Graph, cursor: Interrupted, answer: Answer): void {
  const { id, node, approvers = [] } = cursor.wait;
  const { by } = answer;
  const voter = approverNamed(approvers, by.id).trim();
  const [isRepeated, isTooLate] = [hasVoted(recordOf(entry.run, id), answer), isOutrun(entry, graph, cursor)];
  // The names that a repeat has just stored may decide the vote, and nobody may be left to cast another.
  if (isRepeated && !isTooLate) countVotes(entry, graph, cursor);
  if (isRepeated) return;
  if (isTooLate) throw settled(id, "cancelled");
  entry.add({ t: "vote", c: cursor.id, node, id, voter, value: checkedValue(graph, cursor, answer) as boolean, by });
  const outcome = { value: verdictOf(cursor.wait), votes: cursor.wait.votes };
  // If the fields do not take the outcome, refusing this vote keeps the others until a deploy mends the types.
  if (outcome.value !== undefined)
    outcomeDelta(graphAt(graph, cursor), nodeAt(graph, cursor), outcome, "invalid_answer");
  countVotes(entry, graph, cursor, by);
}

export function resume(entry: PendingEntry, { graph, deployed, notifies }: Graphs, answer: Answer): void {
  const cursor = findOpenInterrupt(entry, answer.interruptId);
  const isVote = cursor.wait.quorum !== undefined;
  // An earlier vote may have stored the names of a deploy that was rolled back before the run took it up.
  const mayBeStale = isVote && entry.run.ledgers.interrupts.get(answer.interruptId)?.changes && !entry.run.blocked;
  const deciding = deployed ?? (mayBeStale ? { graph, past: {} } : undefined);
  // A repeat of this answer is checked against the stored names. After a vote, new approvers have yet to be asked.
  if (deciding) readdress(entry, deciding, [cursor], isVote && notifies);
  if (cursor.wait.quorum) vote(entry, graph, cursor, answer);
  else settle(entry, graph, cursor, answer);
}

function settle(entry: PendingEntry, graph: Graph, cursor: Interrupted, answer: Answer): void {
  const interrupt = cursor.wait;
  const { by } = answer;
  checkApprover(interrupt.approvers, by);
  if (isOutrun(entry, graph, cursor)) throw settled(interrupt.id, "cancelled");
  const value = checkedValue(graph, cursor, answer);
  const delta = editState(entry, graph, cursor, answer.patch);
  entry.add({
    t: "answer",
    c: cursor.id,
    node: interrupt.node,
    id: interrupt.id,
    fingerprint: printOfAnswer(answer),
    by,
    link: answer.link,
    value,
    delta: delta.length > 0 ? delta : undefined,
    shown: interrupt.kind !== "interrupt" || by.via === "link" ? interrupt.reason : undefined,
  });
  checkHeld(entry, cursor, "too_large", "Send a smaller answer.");
  renewBounds(entry, graph, cursor);
}
