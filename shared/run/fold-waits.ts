/** The fold of facts about waiting: interrupts, signals, timers, links and notices. */
import { byteSize, type Json } from "../graph/json.ts";
import { lineage } from "./cursors.ts";
import type { WaitFact } from "./facts.ts";
import type { SignalMove } from "./kept-signals.ts";
import { type AskRecord, type Cursor, type CursorData, isAsk, type Run, type Tree, type Wait } from "./model.ts";
import type { Trail } from "./trail.ts";

/** Lists a waiting cursor in the tree's indexes, or with `undefined` takes it out. */
export function indexWait(trail: Trail, tree: Tree, { id, wait }: Cursor, entry: Cursor | undefined): void {
  if (!wait) return;
  trail.link(tree.waiting, id, entry);
  if (entry && (wait.until ?? Infinity) < tree.timerFloor) trail.assign(tree, { timerFloor: wait.until });
  if (isAsk(wait)) trail.link(tree.asking, wait.id, entry);
  else if ("brief" in wait && wait.brief) trail.link(tree.brief, id, entry);
}

export function endWait(
  trail: Trail,
  run: Run,
  cursor: Cursor,
  closed: AskRecord["closed"] = "cancelled",
  fingerprint?: string,
): void {
  const { wait } = cursor;
  indexWait(trail, run, cursor, undefined);
  trail.assign(cursor, { wait: undefined });
  if (!isAsk(wait)) return;
  const { askRecords, notices } = run.ledgers;
  const record = askRecords.get(wait.id) as AskRecord;
  trail.link(askRecords, wait.id, { ...record, closed, closedSeq: run.seq + 1, fingerprint });
  trail.link(notices, wait.id, undefined);
}

/** What makes a cursor whose interrupt was withdrawn ask again when it next moves. */
export function askAgain({ wait }: CursorData): Partial<CursorData> {
  if (wait?.kind === "interrupt") return { question: { node: wait.node, reason: wait.reason } };
  return wait?.kind === "approval" ? { phase: "entered" } : {};
}

export function hasMail(run: Run, signal: string): boolean {
  const box = run.ledgers.mailboxes.get(signal);
  return box !== undefined && box.taken < box.received;
}

function takeMail(trail: Trail, run: Run, signal: string): Json {
  const { mail, mailboxes } = run.ledgers;
  const { taken, received } = mailboxes.get(signal) as { taken: number; received: number };
  const value = mail.get(`${signal}#${taken}`) as Json;
  trail.link(mail, `${signal}#${taken}`, undefined);
  trail.link(mailboxes, signal, { taken: taken + 1, received });
  trail.assign(run, { mailBytes: run.mailBytes - byteSize(value) });
  return value;
}

function putMail(trail: Trail, run: Run, signal: string, value: Json): void {
  const { mail, mailboxes } = run.ledgers;
  const { taken = 0, received = 0 } = mailboxes.get(signal) ?? {};
  trail.link(mail, `${signal}#${received}`, value);
  trail.link(mailboxes, signal, { taken, received: received + 1 });
  trail.assign(run, { mailBytes: run.mailBytes + byteSize(value) });
}

/** All are taken out first, since two names may swap. */
export function moveMail(trail: Trail, run: Run, moves: readonly SignalMove[]): void {
  const moved: [string, Json][] = [];
  for (const [from, to] of moves) {
    while (hasMail(run, from)) {
      const value = takeMail(trail, run, from);
      if (to !== null) moved.push([to, value]);
    }
  }
  for (const [signal, value] of moved) putMail(trail, run, signal, value);
}

/** A budget is asked about further out than the subgraph whose steps it held up. */
function innermost(cursor: Cursor): Cursor {
  const child = cursor.group?.split.kind === "subgraph" ? cursor.group.branches.get(0) : undefined;
  return child ? innermost(child) : cursor;
}

function beginWait(trail: Trail, run: Run, cursor: Cursor, wait: Wait, notify: boolean): void {
  trail.assign(cursor, { wait });
  indexWait(trail, run, cursor, cursor);
  if (wait.kind === "interrupt") trail.assign(cursor, { question: undefined });
  if (["approval", "signal", "sleep"].includes(wait.kind)) trail.assign(cursor, { phase: "open" });
  if (!isAsk(wait)) return;
  const { id, createdAt, approvers } = wait;
  trail.assign(run, { asked: run.asked + 1 });
  trail.link(run.ledgers.askRecords, id, { createdAt, openedSeq: run.seq + 1, approvers });
  if (notify) trail.link(run.ledgers.notices, id, { reminder: 0, attempts: 0, owedSince: createdAt, dueAt: createdAt });
}

export function foldCursorWait(trail: Trail, run: Run, cursor: Cursor, fact: Extract<WaitFact, { c: string }>): void {
  const { wait } = cursor;
  switch (fact.t) {
    case "wait":
      beginWait(trail, run, cursor, fact.wait, fact.notify === true);
      break;
    case "answer": {
      const { value, by } = fact;
      if (wait?.kind === "interrupt") trail.assign(cursor, { resume: value });
      if (wait?.kind === "approval") trail.assign(cursor, { outcome: { kind: "approval", value, by: by.id } });
      if (wait?.kind === "budget") {
        const others = cursor.caps.filter(([field]) => field !== wait.field);
        trail.assign(cursor, { caps: [...others, [wait.field as string, value as number]] });
      }
      endWait(trail, run, cursor, "answered", fact.fingerprint);
      break;
    }
    case "expire":
      trail.assign(cursor, { outcome: { kind: wait?.kind === "signal" ? "signal" : "approval", timedOut: true } });
      endWait(trail, run, cursor, "expired");
      break;
    case "wake":
      if (wait?.kind === "sleep") trail.assign(cursor, { outcome: { kind: "sleep" } });
      if (wait?.kind === "signal") {
        trail.assign(cursor, { outcome: { kind: "signal", value: takeMail(trail, run, wait.signal) } });
      }
      endWait(trail, run, cursor);
      break;
    case "renew":
      for (const at of lineage(innermost(cursor))) trail.assign(at, { steps: 0, visits: new Map() });
      trail.assign(run, { runningMs: 0 });
      break;
  }
}

export function foldLedger(trail: Trail, run: Run, fact: Exclude<WaitFact, { c: string }>): void {
  const { signalIds, links, notices } = run.ledgers;
  if (fact.t === "link") trail.link(links, fact.link.hash, fact.link);
  else if (fact.t === "mail") {
    putMail(trail, run, fact.signal, fact.value);
    if (fact.id !== undefined) trail.link(signalIds, `${fact.signal}#${fact.id}`, true);
  } else {
    const owed = notices.get(fact.id);
    // The interrupt may be answered while its notice is on the way.
    if (!owed) return;
    if (fact.t === "notify") {
      for (const link of fact.links) trail.link(links, link.hash, link);
      trail.link(notices, fact.id, { ...owed, attempts: owed.attempts + 1, sending: true });
    } else if (fact.t === "unnotified")
      trail.link(notices, fact.id, { ...owed, dueAt: fact.nextAt, sending: undefined });
    else {
      const { nextAt: dueAt, reminder } = fact;
      const next = dueAt === undefined ? undefined : { reminder: reminder + 1, attempts: 0, owedSince: dueAt, dueAt };
      trail.link(notices, fact.id, next);
    }
  }
}
