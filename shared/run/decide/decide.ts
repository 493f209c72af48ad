/** The dispatcher's decision: from a run and the results that came in, its next entry and what to do after it. */
import type { Graph } from "../../graph/model/graph.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import type { Letter } from "../model/across-runs.ts";
import { earliest } from "../model/buckets.ts";
import { activityOf, cursorAt, isWithin, runningUnder } from "../model/cursors.ts";
import type { Fact } from "../model/facts.ts";
import type { Cursor, Owner, Run, Ticket } from "../model/run.ts";
import { isCurrent, isWorking } from "../model/status.ts";
import { CUT_OFF, type TaskResult } from "../model/task-result.ts";
import { advance } from "./advance.ts";
import { acceptResult } from "./attempt-results.ts";
import { stopOverdueNodes } from "./bounds.ts";
import type { Decision } from "./decision.ts";
import { hearChildren, takeSlots } from "./letters.ts";
import { acceptNotice, type Sending, startNotices } from "./notices.ts";
import { leastTimeLeftMs, spend, spendDetached, tightestLimitMs } from "./running-time.ts";
import { ensureSecret } from "./secret.ts";
import { fireTimers } from "./waits.ts";

export interface AttemptId {
  readonly cursor: string;
  readonly step: number;
  readonly attempt: number;
}

export interface TaskReport {
  readonly task: AttemptId | { readonly interruptId: string };
  readonly result: TaskResult;
  /** For a detached attempt, the key of its ticket. */
  readonly ticket?: string;
}

export interface DecisionInput {
  readonly graph: Graph;
  readonly notifies: boolean;
  /** The lease to hold from now on. */
  readonly owner: Owner;
  /** When the present lease should be renewed. */
  readonly renewBeforeMs: number;
  readonly timeLeftMs: number;
  /** Running time since this dispatcher's last entry. */
  readonly spentMs: number;
  readonly reports: readonly TaskReport[];
  readonly letters?: readonly Letter[];
  readonly nextPlace?: Decision["nextPlace"];
  /** Nodes that have yet to stop, wanted or not. */
  inFlight(): readonly AttemptId[];
  newLinkHash(): string;
  /** The keys of the attempts to detach now, by cursor. `started` are those that this entry starts. */
  toDetach?(started: readonly Cursor[]): Iterable<readonly [cursor: string, key: string]>;
  /** The longest that a detached attempt can have run. */
  ranMs?(ticket: Ticket): number;
  /** The graph is no longer the deployed one. Its detached attempts' results are stored, and nothing else moves. */
  readonly isHeld?: boolean;
}

export interface Plan {
  readonly started: readonly Cursor[];
  readonly sendings: readonly Sending[];
  /** The reports that the entry had no room for. */
  readonly unread: readonly TaskReport[];
  /** When to decide again if nothing else happens. */
  readonly nextAt: number;
  /** When the nodes in flight reach a time limit. */
  readonly limitAt: number;
}

/** A wait this short is cheaper in the dispatcher than in a new invocation. */
export const STAY_MS = 1000;

export const attemptId = ({ id, step, attempt }: Cursor): AttemptId => ({ cursor: id, step, attempt });

const attachedIn = ({ root, ledgers }: Run): Cursor[] =>
  runningUnder(root).filter(({ step }) => !ledgers.tickets.has(step));

/** Every node and notice that is in flight, and that only the run's owner will hear from. */
export const startedTasks = (run: Run): TaskReport["task"][] => [
  ...attachedIn(run).map(attemptId),
  ...Array.from(run.noticesSending.keys(), (interruptId) => ({ interruptId })),
];

function acceptReport(entry: PendingEntry, graph: Graph, { task, result, ticket }: TaskReport): void {
  const { run } = entry;
  if ("interruptId" in task) acceptNotice(entry, graph, task.interruptId, result);
  // An attempt that did not start gives its number to the next, so only the key tells them apart.
  else if (run.ledgers.tickets.get(task.step)?.key === ticket) {
    if (ticket) entry.add({ t: "void", step: task.step });
    if (isCurrent(run, task)) acceptResult(entry, graph, cursorAt(run, task.cursor), result);
  }
}

/** Returns those that are left for the next entry. */
function acceptReports(entry: PendingEntry, graph: Graph, reports: readonly TaskReport[]): TaskReport[] {
  // Successes first: a sibling's failure in the same batch must not throw finished work away.
  const rank = ({ result }: TaskReport): number => (result.kind === "done" ? 0 : 1);
  const sorted = reports.toSorted((a, b) => rank(a) - rank(b));
  for (const [index, report] of sorted.entries()) {
    if (entry.isFull) return sorted.slice(index);
    acceptReport(entry, graph, report);
  }
  return [];
}

/** The cursors that wait for nodes whose stopping this dispatcher will see. */
const stoppingFor = ({ run }: PendingEntry, { token }: Owner): Cursor[] =>
  [...run.stopping.values()].filter(
    ({ wait }) => wait?.kind === "stopping" && [token, ""].includes(wait.owner as string),
  );

function moveCursors(decision: Decision, input: DecisionInput): void {
  const { entry } = decision;
  const { run, at } = entry;
  const isQuiet = ({ id }: Cursor): boolean =>
    ![...input.inFlight(), ...run.ledgers.tickets.values()].some((node) => isWithin(node.cursor, id));
  const stopped = (): Cursor[] => stoppingFor(entry, input.owner).filter(isQuiet);
  // A wait that is over as soon as it begins ends in the same entry.
  for (
    let more = true;
    more && !run.ended;
    more = !entry.isFull && (earliest(run.timers) <= at || stopped().length > 0)
  ) {
    fireTimers(entry);
    for (const { id } of stopped()) entry.add({ t: "wake", c: id });
    advance(decision, run.root);
  }
}

/** A crash forgets the running time since the last entry, so a long node gets entries along the way. */
const stintOf = (run: Run, graph: Graph): number => Math.max(STAY_MS, tightestLimitMs(run, graph) / 10);

function ownAndCount(entry: PendingEntry, input: DecisionInput): void {
  const { run, at } = entry;
  const { graph, owner, spentMs } = input;
  if (run.owner?.token === owner.token) {
    if (spentMs >= stintOf(run, graph) || run.owner.until - at <= input.renewBeforeMs) entry.add({ t: "own", owner });
    spend(entry, graph, spentMs);
    return;
  }
  entry.add({ t: "own", owner });
  spendDetached(entry, graph, input.ranMs);
  // Whatever an earlier owner had in flight will never be stored.
  for (const task of startedTasks(run)) acceptReport(entry, graph, { task, result: CUT_OFF });
}

function updateTickets(entry: PendingEntry, input: DecisionInput, started: readonly Cursor[]): void {
  const { run } = entry;
  for (const ticket of run.stopping.size === 0 ? run.ledgers.tickets.values() : [])
    if (!isCurrent(run, ticket)) entry.add({ t: "void", step: ticket.step });
  for (const [of, key] of input.toDetach?.(started) ?? []) entry.add({ t: "ticket", of, key });
}

const releaseOf = (isBusy: boolean, until: number): Fact =>
  isBusy && until === Infinity ? { t: "release", isBusy } : { t: "release", until: isBusy ? until : undefined };

/** Releases the run unless something needs this dispatcher. Returns when to decide again. */
function stayOrLeave({ entry, graph, stalled }: Decision, input: DecisionInput): Pick<Plan, "nextAt" | "limitAt"> {
  const { run, at } = entry;
  const isBusy = isWorking(run);
  const limitAt = isBusy ? at + leastTimeLeftMs(run, graph) : Infinity;
  const isHeld = input.isHeld && isBusy;
  const due = isHeld ? Infinity : Math.min(earliest(run.timers), earliest(run.noticesDue, at));
  const timer = entry.isFull ? at : Math.min(due, limitAt);
  const isQueued = !isBusy && activityOf(run.root) === "busy";
  // The slot that this entry asks for may be free, and one that it frees may go to this run.
  const expectsSlot = isQueued && (run.asked.has(run.seq + 1) || run.ledgers.freed.has(run.seq + 1));
  const stays =
    ((timer - at <= STAY_MS || expectsSlot) && !stalled) || (!isHeld && stoppingFor(entry, input.owner).length > 0);
  const isAttached = isBusy && (run.ledgers.tickets.size === 0 || attachedIn(run).length > 0);
  if (!isAttached && run.noticesSending.size === 0 && (input.timeLeftMs < STAY_MS || !stays))
    entry.add(releaseOf(isBusy || (isQueued && !input.isHeld), stalled ? at : timer));
  const renewal = (run.owner?.until ?? Infinity) - input.renewBeforeMs;
  return { nextAt: Math.min(timer, isBusy ? at + stintOf(run, graph) : Infinity, renewal), limitAt };
}

export function decide(entry: PendingEntry, input: DecisionInput): Plan {
  const { run } = entry;
  const { graph, notifies, timeLeftMs, isHeld, letters = [], nextPlace } = input;
  ownAndCount(entry, input);
  const unread = acceptReports(entry, graph, input.reports);
  if (letters.length > 0 && !isHeld) hearChildren(entry, graph, letters);
  if (unread.length === 0) stopOverdueNodes(entry, graph);

  const decision: Decision = { entry, graph, notifies, timeLeftMs, nextPlace, started: [], stalled: false };
  if (!isHeld) moveCursors(decision, input);
  // Only now, so that a race which is won starts nothing more.
  if (takeSlots(decision, letters, !isHeld) && !isHeld) moveCursors(decision, input);
  const started = decision.started.filter((cursor) => isCurrent(run, attemptId(cursor)));
  if (run.ended) return { started, sendings: [], unread, nextAt: Infinity, limitAt: Infinity };

  if (started.length > 0) ensureSecret(entry, graph, input.newLinkHash);
  updateTickets(entry, input, started);
  const sendings = isHeld ? [] : startNotices(decision, input.newLinkHash);
  const { nextAt, limitAt } = stayOrLeave(decision, input);
  return { started, sendings, unread, nextAt, limitAt };
}
