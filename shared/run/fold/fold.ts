import { applyDelta } from "../model/branch-state.ts";
import { reviveCallbacks } from "../model/callbacks.ts";
import { ARRIVAL, activityOf, cursorAt, NO_HANDOVER, reclassify, restartedVisits } from "../model/cursors.ts";
import type { Entry, Fact, RunFact } from "../model/facts.ts";
import { noteFound } from "../model/finding.ts";
import { moveSignals, rewriteSignal } from "../model/kept-signals.ts";
import { RevertLog } from "../model/revert-log.ts";
import type { Run, Tree } from "../model/run.ts";
import { isLeft, isRedrivable, nextWork, statusOf } from "../model/status.ts";
import { endStrayClaims, foldHeld } from "./claims.ts";
import { collapse, foldCursor, rejoinRace } from "./cursor-facts.ts";
import { eventOf } from "./events.ts";
import { foldLedger } from "./ledger-facts.ts";
import { restoreTree } from "./snapshot.ts";
import { endWait, foldCursorWait, reopenInterrupt } from "./wait-facts.ts";

/** How long a dispatcher that has been woken may take to claim the run. */
const WAKING_MS = 30_000;

function contest(log: RevertLog, run: Run, until: number): void {
  log.assign(run, { contestedUntil: Math.max(run.contestedUntil, until) });
}

/** A run that has stopped leaves the queues of pools. It keeps its children if it may yet go on. */
function endAwaiting(log: RevertLog, run: Run, keepsChildren: boolean): void {
  for (const cursor of [...run.awaiting.values()]) {
    if (keepsChildren && cursor.wait?.kind === "child") continue;
    endWait(log, run, cursor);
    reclassify(log, run, cursor);
  }
}

function end(log: RevertLog, run: Run, { ending, undoError }: Extract<RunFact, { t: "end" }>, at: number): void {
  const fromOutside = ending.status === "cancelled" || undoError !== undefined;
  if (fromOutside || activityOf(run.root) === "busy") {
    contest(log, run, run.owner?.until ?? (nextWork(run, at) <= at || isLeft(run) ? at + WAKING_MS : 0));
  }
  for (const step of [...run.ledgers.tickets.keys()]) log.set(run.ledgers.tickets, step, undefined);
  for (const cursor of [...run.openInterrupts.values()]) {
    log.assign(cursor, reopenInterrupt(cursor));
    endWait(log, run, cursor);
    reclassify(log, run, cursor);
  }
  log.assign(run, { ended: { ...ending, at, undoError }, owner: undefined, blocked: undefined });
  endAwaiting(log, run, isRedrivable(run) && undoError?.code !== "cancelled");
  log.set(run.ledgers.milestones, run.seq + 1, { status: ending.status, at });
}

function foldRun(log: RevertLog, run: Run, fact: RunFact, at: number): void {
  const { root } = run;
  switch (fact.t) {
    case "begin": {
      const { origin, shape, limits, steps, tree, findBy } = fact;
      log.assign(run, { origin, shape, limits, steps, findBy, ...restoreTree(tree) });
      break;
    }
    case "started":
      // A fork's input is its patch, which `patch` facts have put in the right scopes.
      if (fact.forkedFrom) break;
      applyDelta(log, root, fact.input);
      log.assign(run, { starter: fact.by.id });
      break;
    case "secret":
      log.assign(run, { secret: fact.secret });
      break;
    case "own":
      if (run.owner && run.owner.token !== fact.owner.token) contest(log, run, run.owner.until);
      log.assign(run, { owner: fact.owner });
      break;
    case "release":
      log.assign(run, { owner: undefined });
      if (fact.until !== undefined || fact.isBusy) log.assign(run, { left: { seq: run.seq + 1, until: fact.until } });
      break;
    case "ticket": {
      const { id: cursor, step, attempt, startedAt } = cursorAt(run, fact.of);
      log.set(run.ledgers.tickets, step, { cursor, step, attempt, startedAt, key: fact.key });
      break;
    }
    case "void":
      log.set(run.ledgers.tickets, fact.step, undefined);
      break;
    case "spent":
      log.assign(run, { runningMs: run.runningMs + fact.ms, countedAt: at });
      for (const id of fact.within ?? []) {
        const scope = cursorAt(run, id);
        log.assign(scope, { runningMs: (scope.runningMs ?? 0) + fact.ms });
      }
      break;
    case "undo":
      collapse(log, run, root);
      endWait(log, run, root);
      log.assign(root, { ...ARRIVAL, node: fact.node, steps: 0, visits: restartedVisits(root) });
      log.assign(root, { ...NO_HANDOVER, question: undefined });
      reclassify(log, run, root);
      log.assign(run, { undo: fact.undo, runningMs: 0, limits: {} });
      break;
    case "end":
      end(log, run, fact, at);
      break;
    case "redrive":
      for (const cursor of run.cursors.values()) {
        log.assign(cursor, { tries: 0, lost: 0 });
        rejoinRace(log, run, cursor);
      }
      for (const cursor of run.cursors.values()) reviveCallbacks(log, cursor);
      log.assign(run, { ended: undefined, limits: fact.limits });
      break;
    case "adopt":
      for (const [key, value] of fact.values ?? []) rewriteSignal(log, run, key, value);
      moveSignals(log, run, fact.signals ?? []);
      log.assign(run, { shape: fact.to, findBy: fact.findBy, blocked: undefined });
      if (fact.tree) log.assign<Tree>(run, restoreTree(fact.tree));
      break;
    case "block":
      log.assign(run, { blocked: fact.error, owner: undefined });
      endAwaiting(log, run, true);
      break;
    case "erase":
      log.assign(run, { erasingUntil: fact.until });
      break;
    case "blank":
      contest(log, run, fact.until);
      break;
    case "noop":
      break;
    default:
      fact satisfies never;
  }
}

export function foldFact(log: RevertLog, run: Run, fact: Fact, at: number): void {
  if (run.ledgers.claims.size > 0) foldHeld(log, run, fact, at);
  switch (fact.t) {
    case "wait":
    case "answer":
    case "vote":
    case "expire":
    case "wake":
    case "grant":
    case "heard":
    case "renew":
    case "readdress": {
      const cursor = cursorAt(run, fact.c);
      foldCursorWait(log, run, cursor, fact, at);
      reclassify(log, run, cursor);
      break;
    }
    case "signal":
    case "ask":
    case "link":
    case "notify":
    case "notified":
    case "unnotified":
      foldLedger(log, run, fact, at);
      break;
    default:
      if ("c" in fact) reclassify(log, run, foldCursor(log, run, cursorAt(run, fact.c), fact, at));
      else foldRun(log, run, fact, at);
  }
}

/** Completes an entry whose facts are folded. */
export function sealEntry(run: Run, { at, facts }: Entry): void {
  if (run.ledgers.claims.size + run.ledgers.freed.size > 0) endStrayClaims(run, at);
  run.seq += 1;
  const events = facts.reduce((count, fact) => count + (eventOf(fact) ? 1 : 0), 0);
  run.events += events;
  if (events > 0) run.updatedAt = at;
  const status = statusOf(run);
  if (run.origin && status !== run.since?.status) run.since = { status, at: run.updatedAt };
  if (run.findBy || run.found || run.origin?.endUser) noteFound(run, facts[0]?.t === "begin");
  if (run.interruptCount !== run.announced && status === "paused") {
    run.announced = run.interruptCount;
    run.ledgers.milestones.set(run.seq, { status: "paused", at });
  }
}

/** False where erasing has overwritten some entries and not yet others. */
export function continues(run: Run, { facts: [first] }: Entry): boolean {
  const kind = first?.t;
  if (run.erasingUntil !== undefined) return kind === "erase";
  return kind === "noop" || (kind === "blank" || kind === "begin") === (run.origin === undefined);
}

/** `bytes` is the size of the entry as it is stored. */
export function foldEntry(run: Run, entry: Entry, bytes: number): void {
  const log = new RevertLog();
  run.heldAtMost += bytes;
  for (const fact of entry.facts) foldFact(log, run, fact, entry.at);
  sealEntry(run, entry);
}
