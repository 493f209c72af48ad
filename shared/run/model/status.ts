import { earliest } from "./buckets.ts";
import { activityOf, isWithin, subtree } from "./cursors.ts";
import type { Fact } from "./facts.ts";
import type { RunStatus } from "./public-types.ts";
import type { Cursor, Origin, Owner, Run, Ticket } from "./run.ts";

/** For a node to stop once it is unwanted: its function's notice of that, its grace, and a cold start. */
export const STOP_MS = 10_000;
/** A dead owner's nodes see the takeover within a second, and are ended a second later. */
export const ORPHANS_MS = 3000;

export type BegunRun = Run & { origin: Origin };

export const exists = (run: Run): run is BegunRun => run.origin !== undefined && run.erasingUntil === undefined;

export function statusOf(run: Run): RunStatus {
  if (run.ended) return run.ended.status;
  if (run.blocked) return "blocked";
  if (activityOf(run.root) !== "idle" || run.brief.size > 0) return "running";
  return run.openInterrupts.size > 0 ? "paused" : "sleeping";
}

/** Whether a node is in flight under a cursor. One that waits for a slot is busy too, but spends no time. */
export const isWorking = (run: Run, scope: Cursor = run.root): boolean =>
  activityOf(scope) === "busy" &&
  (run.awaiting.size === 0 || subtree(scope, "busy").some(({ phase }) => phase === "running"));

export const liveOwner = ({ owner }: Run, now: number): Owner | undefined =>
  owner && owner.until > now ? owner : undefined;

/** A failed run can go on from where it failed, and so can an undo path that did not reach its end. */
export const isRedrivable = ({ ended, undo }: Run): boolean =>
  undo ? ended?.undoError !== undefined : ended?.status === "failed";

/** Whether the run's last entry left it to its detached attempts. */
export const isLeft = (run: Run): boolean => run.left?.seq === run.seq && run.ledgers.tickets.size > 0;

/** When a dispatcher next has something to do with no call from outside: a time, which may be past, or infinity. */
export function nextWork(run: Run, now: number): number {
  if (!exists(run) || run.ended || run.blocked) return Infinity;
  if (run.left?.seq === run.seq) return run.left.until ?? Infinity;
  if (run.owner || activityOf(run.root) !== "idle" || run.noticesSending.size > 0) return now;
  // Someone has to see its detached attempts stop.
  for (const { wait } of run.stopping.values()) if (wait?.kind === "stopping" && wait.owner === "") return now;
  return Math.min(earliest(run.timers), earliest(run.noticesDue));
}

/** Whether an attempt is still the one that the run waits for. */
export function isCurrent(run: Run, attempt: { cursor: string; step: number; attempt: number }): boolean {
  const cursor = run.cursors.get(attempt.cursor);
  if (!exists(run) || run.ended || run.blocked || cursor?.phase !== "running") return false;
  return cursor.step === attempt.step && cursor.attempt === attempt.attempt;
}

/** The tickets of the attempts that the run still waits for. */
export const liveTickets = (run: Run): Ticket[] =>
  run.ledgers.tickets.size > 0 ? [...run.ledgers.tickets.values()].filter((ticket) => isCurrent(run, ticket)) : [];

export const idempotencyKey = (run: Run, step: number): string => `${run.origin?.key}-${step}`;

/** Whether a later fact means that a running attempt is no longer wanted. It needs no fold. */
export function stopsAttempt(fact: Fact, cursorId: string): boolean {
  if (fact.t === "end" || fact.t === "undo" || fact.t === "block" || fact.t === "erase" || fact.t === "blank")
    return true;
  if (fact.t === "done") return fact.race !== undefined && isWithin(cursorId, fact.c);
  return (fact.t === "fault" || fact.t === "go" || fact.t === "drop") && isWithin(cursorId, fact.c);
}

/** Whether a fact can stop an attempt that has not ended by itself. Such facts are rare. */
export function mayStopAttempts(fact: Fact): boolean {
  if (fact.t === "fault") return fact.lost === true;
  if (fact.t === "drop") return fact.cutsOff === true;
  if (fact.t === "done") return fact.race !== undefined;
  return fact.t === "go" ? fact.cutOff !== undefined : stopsAttempt(fact, "");
}

/** When what is left of an erased run may be removed. Infinity if it is no such thing. */
export const clearingTime = (run: Run): number => run.erasingUntil ?? ((!run.origin && run.contestedUntil) || Infinity);
