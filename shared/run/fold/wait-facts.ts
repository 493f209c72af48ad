/** The fold of facts that begin and end a cursor's wait. */

import { deepFreeze } from "../../base/json.ts";
import { isoTime } from "../../base/time.ts";
import { BOUNDS } from "../../graph/model/spec.ts";
import { file } from "../model/buckets.ts";
import { spendCallbacks, takeFor } from "../model/callbacks.ts";
import { cursorAt, isRacing, lineage, restartedVisits } from "../model/cursors.ts";
import type { WaitFact } from "../model/facts.ts";
import { queueOf } from "../model/kept-signals.ts";
import { findApprover } from "../model/names.ts";
import { noteFreed } from "../model/races.ts";
import type { RevertLog } from "../model/revert-log.ts";
import {
  type Cursor,
  type CursorData,
  type Interrupted,
  type InterruptRecord,
  type InterruptWait,
  isInterruptWait,
  type Run,
  type Tree,
  type Wait,
} from "../model/run.ts";
import { free } from "./claims.ts";
import { newNotice, setNotice, setRecord } from "./ledger-facts.ts";

type FactOf<Kind> = Extract<WaitFact, { t: Kind }>;

/** Lists a waiting cursor in the tree's indexes, or with `undefined` takes it out. */
export function indexWait(log: RevertLog, tree: Tree, { id, wait }: Cursor, listed: Cursor | undefined): void {
  if (!wait) return;
  if (wait.until !== undefined) file(log, tree.timers, wait.until, id, listed);
  if (isInterruptWait(wait)) log.set(tree.openInterrupts, wait.id, listed as Interrupted | undefined);
  else if (wait.kind === "signal") file(log, tree.listening, wait.signal, id, listed);
  else if ("brief" in wait && wait.brief) log.set(tree.brief, id, listed);
  if (wait.kind === "stopping") log.set(tree.stopping, id, listed);
  if (wait.kind !== "child" && wait.kind !== "pool") return;
  log.set(tree.awaiting, wait.kind === "child" ? wait.child : wait.claim.token, listed);
  file(log, tree.asked, wait.seq, id, listed);
}

export function clearWait(log: RevertLog, run: Run, cursor: Cursor): void {
  indexWait(log, run, cursor, undefined);
  log.assign(cursor, { wait: undefined });
}

export function endWait(
  log: RevertLog,
  run: Run,
  cursor: Cursor,
  closed: InterruptRecord["closed"] = "cancelled",
  fingerprint?: string,
): void {
  const { wait } = cursor;
  if (wait?.kind === "signal") spendCallbacks(log, run, cursor, wait.signal);
  if (wait?.kind === "child" && wait.waits) log.push(run.ledgers.disowned, run.seq + 1, wait.child);
  if (wait?.kind === "pool") free(log, run, { claim: wait.claim, at: run.updatedAt, wasWaiting: true });
  clearWait(log, run, cursor);
  if (!isInterruptWait(wait)) return;
  const record = run.ledgers.interrupts.get(wait.id) as InterruptRecord;
  setRecord(log, run, wait.id, { ...record, closed, closedSeq: run.seq + 1, fingerprint });
  setNotice(log, run, wait.id, undefined);
}

/** What makes a cursor whose interrupt was withdrawn ask again when it next moves. */
export function reopenInterrupt({ wait }: CursorData): Partial<CursorData> {
  if (wait?.kind === "interrupt") return { question: { node: wait.node, reason: wait.reason, answer: wait.answer } };
  return wait?.kind === "approval" ? { phase: "entered" } : {};
}

/** The cursors whose bounds a wait holds up. A budget is asked about further out than the subgraph that it stopped. */
export function heldUpBy(cursor: Cursor): Cursor[] {
  const child = cursor.group?.split.kind === "subgraph" ? cursor.group.branches.get(0) : undefined;
  return child ? heldUpBy(child) : lineage(cursor);
}

function beginWait(log: RevertLog, run: Run, cursor: Cursor, wait: Wait, notify: boolean): void {
  log.assign(cursor, { wait });
  indexWait(log, run, cursor, cursor);
  if (wait.kind === "interrupt") log.assign(cursor, { question: undefined });
  if (["approval", "signal", "sleep", "child"].includes(wait.kind)) log.assign(cursor, { phase: "open" });
  if (!isInterruptWait(wait)) return;
  const { id, createdAt, approvers, quorum } = wait;
  log.assign(run, { interruptCount: run.interruptCount + 1 });
  setRecord(log, run, id, { createdAt, openedSeq: run.seq + 1, approvers, quorum });
  if (notify) setNotice(log, run, id, newNotice(0, createdAt));
}

function readdress(
  log: RevertLog,
  run: Run,
  cursor: Cursor,
  { id, approvers, quorum, notify }: FactOf<"readdress">,
  at: number,
): void {
  const record = run.ledgers.interrupts.get(id) as InterruptRecord;
  const former = [...new Set([...(record.former ?? []), ...(record.approvers ?? [])])];
  const counted = (record.votes ?? []).filter(({ by }) => findApprover(approvers ?? [], by));
  const votes = quorum ? deepFreeze(counted.map(({ seq: _, ...vote }) => vote)) : undefined;
  log.assign(cursor, { wait: { ...(cursor.wait as InterruptWait), approvers, quorum, votes } });
  setRecord(log, run, id, {
    ...record,
    approvers,
    quorum,
    former,
    openedSeq: run.seq + 1,
    changes: (record.changes ?? 0) + 1,
  });
  if (notify) setNotice(log, run, id, newNotice(0, at));
}

function addVote(log: RevertLog, run: Run, cursor: Cursor, { id, voter, value }: FactOf<"vote">, at: number): void {
  const [wait, record] = [cursor.wait as InterruptWait, run.ledgers.interrupts.get(id) as InterruptRecord];
  const vote = { by: voter, value, at: isoTime(at) };
  log.assign(cursor, { wait: { ...wait, votes: deepFreeze([...(wait.votes ?? []), vote]) } });
  setRecord(log, run, id, { ...record, votes: [...(record.votes ?? []), { ...vote, seq: run.seq + 1 }] });
}

function renew(log: RevertLog, run: Run, cursor: Cursor, { only }: FactOf<"renew">): void {
  for (const [id, bounds] of only ?? heldUpBy(cursor).map(({ id }) => [id, BOUNDS] as const)) {
    const scope = cursorAt(run, id);
    if (bounds.includes("maxSteps")) log.assign(scope, { steps: 0 });
    if (bounds.includes("maxVisitsPerNode")) log.assign(scope, { visits: restartedVisits(scope) });
    if (!bounds.includes("timeLimitMs")) continue;
    if (scope.parent) log.assign(scope, { runningMs: undefined });
    else log.assign(run, { runningMs: 0 });
  }
}

export function foldCursorWait(
  log: RevertLog,
  run: Run,
  cursor: Cursor,
  fact: Extract<WaitFact, { c: string }>,
  at: number,
): void {
  const { wait } = cursor;
  const kind = wait?.of ?? wait?.kind ?? "";
  if (fact.t === "answer" || fact.t === "expire" || fact.t === "wake") {
    const isTimer = fact.t === "expire" || (fact.t === "wake" && wait?.kind !== "signal");
    noteFreed(log, run, cursor, isTimer ? Math.min(at, wait?.until ?? at) : at, isTimer);
  }
  switch (fact.t) {
    case "wait":
      beginWait(log, run, cursor, fact.wait, fact.notify === true);
      break;
    case "answer": {
      const { value, by } = fact;
      if (wait?.kind === "interrupt") log.assign(cursor, { resume: value });
      if (wait?.kind === "approval")
        log.assign(cursor, { outcome: { kind, value, field: wait.field, by: by.id, votes: wait.votes } });
      if (wait?.kind === "budget") {
        const others = cursor.caps.filter(([field]) => field !== wait.field);
        log.assign(cursor, { caps: [...others, [wait.field as string, value as number]] });
      }
      endWait(log, run, cursor, "answered", fact.fingerprint);
      break;
    }
    case "vote":
      addVote(log, run, cursor, fact, at);
      break;
    case "expire":
      log.assign(cursor, { outcome: { kind, timedOut: true, votes: (wait as InterruptWait).votes } });
      endWait(log, run, cursor, "expired");
      break;
    case "wake":
      if (wait?.kind === "sleep") log.assign(cursor, { outcome: { kind } });
      if (wait?.kind === "signal") {
        const queue = queueOf(wait.signal, fact.from);
        const { value, at: cameAt, isCallback } = takeFor(log, run, cursor, wait.signal, queue);
        const kept = isRacing(cursor) && !isCallback && wait.keep !== false ? ([queue, cameAt] as const) : undefined;
        log.assign(cursor, { outcome: { kind, value, field: wait.field, kept } });
      }
      endWait(log, run, cursor);
      break;
    case "grant":
      if (wait?.kind === "pool") log.set(run.ledgers.claims, cursor.id, { claim: wait.claim });
      clearWait(log, run, cursor);
      break;
    case "heard":
      noteFreed(log, run, cursor, fact.at);
      clearWait(log, run, cursor);
      break;
    case "renew":
      renew(log, run, cursor, fact);
      break;
    case "readdress":
      readdress(log, run, cursor, fact, at);
      break;
    default:
      fact satisfies never;
  }
}
