/** The dispatcher's decision: from a run and the results that came in, its next entry and what to do after it. */
import type { Graph } from "../graph/graph.ts";
import { advance, isFull } from "./advance.ts";
import { timeLimitError, timeLimitOf } from "./bounds.ts";
import { activityOf, cursorAt, runningCursors } from "./cursors.ts";
import type { Draft } from "./draft.ts";
import { failRun } from "./ending.ts";
import type { Cursor, Owner } from "./model.ts";
import { acceptNotice, type Sending, startNotices } from "./notices.ts";
import { errorAt } from "./places.ts";
import { acceptResult, CUT_OFF, type TaskResult } from "./results.ts";
import { isCurrent } from "./status.ts";
import type { Turn } from "./turn.ts";
import { fireTimers } from "./waits.ts";

export interface AttemptId {
  readonly cursor: string;
  readonly step: number;
  readonly attempt: number;
}

export interface Report {
  readonly task: AttemptId | { readonly interruptId: string };
  readonly result: TaskResult;
}

export interface Situation {
  readonly graph: Graph;
  readonly notifies: boolean;
  /** The lease to hold from now on. */
  readonly owner: Owner;
  /** When the present lease should be renewed. */
  readonly renewBeforeMs: number;
  readonly timeLeftMs: number;
  /** Running time since this dispatcher's last entry. */
  readonly spentMs: number;
  readonly reports: readonly Report[];
  /** Nodes that have yet to stop, wanted or not. */
  readonly nodesInFlight: number;
  newLinkHash(): string;
}

export interface Plan {
  readonly started: readonly Cursor[];
  readonly sendings: readonly Sending[];
  /** When to decide again if nothing else happens. */
  readonly nextAt: number;
}

/** A wait this short is cheaper in the dispatcher than in a new invocation. */
export const STAY_MS = 1000;

export const attemptId = ({ id, step, attempt }: Cursor): AttemptId => ({ cursor: id, step, attempt });

/** Whatever an earlier owner had in flight will never be stored. */
function orphans({ run }: Draft): Report[] {
  const notices = [...run.ledgers.notices].filter(([, notice]) => notice.sending);
  const tasks = [...runningCursors(run).map(attemptId), ...notices.map(([interruptId]) => ({ interruptId }))];
  return tasks.map((task) => ({ task, result: CUT_OFF }));
}

function acceptReports(draft: Draft, graph: Graph, reports: readonly Report[]): void {
  // Successes first: a sibling's failure in the same batch must not throw finished work away.
  const rank = ({ result }: Report): number => (result.kind === "done" ? 0 : 1);
  for (const { task, result } of reports.toSorted((a, b) => rank(a) - rank(b))) {
    if ("interruptId" in task) acceptNotice(draft, graph, task.interruptId, result);
    else if (isCurrent(draft.run, task)) acceptResult(draft, graph, cursorAt(draft.run, task.cursor), result);
  }
}

function stopOverdueNodes(draft: Draft, graph: Graph): void {
  const { run } = draft;
  const error = !run.ended && activityOf(run.root) === "busy" && timeLimitError(run, graph);
  if (error) failRun(draft, graph, errorAt(runningCursors(run)[0] as Cursor, error));
}

function moveCursors(turn: Turn, { owner, nodesInFlight }: Situation): void {
  const { draft } = turn;
  const { run, at } = draft;
  const { root } = run;
  // A wait whose time has already passed ends in the same entry.
  for (let first = true; !run.ended && (first || (run.timerFloor <= at && !isFull(turn))); first = false) {
    fireTimers(draft);
    advance(turn, root);
  }
  if (root.wait?.kind === "settling" && root.wait.owner === owner.token && nodesInFlight === 0) {
    draft.add({ t: "wake", c: root.id });
    advance(turn, root);
  }
}

export function decide(draft: Draft, situation: Situation): Plan {
  const { run, at } = draft;
  const { graph, owner, notifies, timeLeftMs, spentMs } = situation;
  const claiming = run.owner?.token !== owner.token;
  // A crash forgets the running time since the last entry, so a long node gets entries along the way.
  const stintMs = Math.max(STAY_MS, timeLimitOf(run, graph) / 10);
  if (claiming || spentMs >= stintMs || (run.owner as Owner).until - at <= situation.renewBeforeMs)
    draft.add({ t: "own", owner });
  if (spentMs > 0) draft.add({ t: "spent", ms: spentMs });
  acceptReports(draft, graph, claiming ? orphans(draft) : situation.reports);
  stopOverdueNodes(draft, graph);

  const turn: Turn = { draft, graph, notifies, timeLeftMs, started: [], stalled: false };
  moveCursors(turn, situation);
  const started = turn.started.filter((cursor) => run.cursors.get(cursor.id) === cursor && !run.ended);
  if (run.ended) return { started, sendings: [], nextAt: Infinity };

  const notices = startNotices(turn, situation.newLinkHash);
  const activity = activityOf(run.root);
  const nextTimer = activity === "busy" ? run.timerFloor : draft.findNextTimer();
  const timer = isFull(turn) ? at : Math.min(nextTimer, notices.nextAt);
  const inFlight = activity === "busy" || notices.inFlight > 0;
  const settling = run.root.wait?.kind === "settling" && situation.nodesInFlight > 0;
  const soon = timer - at <= STAY_MS && !turn.stalled;
  if (!inFlight && (timeLeftMs < STAY_MS || !(soon || settling))) draft.add({ t: "release" });
  const timeUp = activity === "busy" ? at + Math.min(timeLimitOf(run, graph) - run.runningMs, stintMs) : Infinity;
  const renewal = (run.owner?.until ?? Infinity) - situation.renewBeforeMs;
  return { started, sendings: notices.sendings, nextAt: Math.min(timer, timeUp, renewal) };
}
