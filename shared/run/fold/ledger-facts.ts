/** The fold of facts about a run's signals, links and notices. */
import { file } from "../model/buckets.ts";
import { noteAsked, noteCalled } from "../model/callbacks.ts";
import { cursorAt } from "../model/cursors.ts";
import type { WaitFact } from "../model/facts.ts";
import { keepFirst, keepSignal, queueOf, signalIdOf } from "../model/kept-signals.ts";
import type { RevertLog } from "../model/revert-log.ts";
import type { InterruptRecord, OwedNotice, Run } from "../model/run.ts";

export function setRecord(log: RevertLog, run: Run, id: string, record: InterruptRecord): void {
  log.set(run.ledgers.interrupts, id, record);
  for (const { seq } of record.votes ?? []) file(log, run.addressed, seq, id, true);
  if (record.approvers || record.former) file(log, run.addressed, record.closedSeq ?? record.openedSeq, id, true);
}

export function setNotice(log: RevertLog, run: Run, id: string, notice: OwedNotice | undefined): void {
  const before = run.ledgers.notices.get(id);
  if (before) file(log, run.noticesDue, before.dueAt, id, undefined);
  if (notice && !notice.sending) file(log, run.noticesDue, notice.dueAt, id, notice);
  log.set(run.noticesSending, id, notice?.sending && notice);
  log.set(run.ledgers.notices, id, notice);
}

export const newNotice = (reminder: number, dueAt: number): OwedNotice => ({
  reminder,
  attempts: 0,
  owedSince: dueAt,
  dueAt,
});

function receive(log: RevertLog, run: Run, fact: Extract<WaitFact, { t: "signal" }>, at: number): void {
  const { signal, value, id, anyBranch, fate, scope } = fact;
  const isCallback = scope !== undefined || undefined;
  // A callback's id is made from its URL and its body, so it needs no name or path.
  if (id !== undefined)
    log.set(run.ledgers.signalIds, isCallback ? id : signalIdOf(signal, id, fact.path), run.events + 1);
  if (fate === "dropped") return;
  (fate === "first" ? keepFirst : keepSignal)(log, run, queueOf(signal, fact.to), { value, at, anyBranch, isCallback });
  if (scope !== undefined) noteCalled(log, cursorAt(run, scope), signal, fact.asker);
}

export function foldLedger(log: RevertLog, run: Run, fact: Exclude<WaitFact, { c: string }>, at: number): void {
  const { links, notices } = run.ledgers;
  // The interrupt may be answered while its notice is on the way.
  const owed = "id" in fact ? notices.get(fact.id ?? "") : undefined;
  switch (fact.t) {
    case "link":
      log.set(links, fact.link.hash, fact.link);
      break;
    case "signal":
      receive(log, run, fact, at);
      break;
    case "ask":
      noteAsked(log, run, fact);
      break;
    case "notify":
      for (const link of fact.links) log.set(links, link.hash, link);
      if (owed) setNotice(log, run, fact.id, { ...owed, attempts: owed.attempts + 1, sending: true });
      break;
    case "unnotified":
      if (owed) setNotice(log, run, fact.id, { ...owed, dueAt: fact.nextAt, sending: undefined });
      break;
    case "notified":
      if (owed)
        setNotice(log, run, fact.id, fact.nextAt === undefined ? undefined : newNotice(fact.reminder + 1, fact.nextAt));
      break;
    default:
      fact satisfies never;
  }
}
