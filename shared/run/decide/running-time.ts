/** Counting the time for which a run has had nodes in flight. */
import type { Graph } from "../../graph/model/graph.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import { isWithin } from "../model/cursors.ts";
import type { Cursor, Run, Ticket } from "../model/run.ts";
import { isWorking, liveTickets } from "../model/status.ts";
import { timedBranches, timeLeftOf, timeLimitOf } from "./bounds.ts";

function add(entry: PendingEntry, ms: number, timed: readonly Cursor[]): void {
  if (ms > 0) entry.add({ t: "spent", ms, within: timed.length > 0 ? timed.map(({ id }) => id) : undefined });
}

/** Counts an owner's time since its last entry. */
export function spend(entry: PendingEntry, graph: Graph, ms: number): void {
  // With no node in flight, a cancel has begun the undo path since, whose time starts afresh.
  if (ms > 0 && isWorking(entry.run)) add(entry, ms, timedBranches(entry.run, graph));
}

/** Counts what detached attempts have run since time was last counted. With no `ranMs`, they are all taken to be running. */
export function spendDetached(entry: PendingEntry, graph: Graph, ranMs?: (ticket: Ticket) => number): void {
  const { run, at } = entry;
  const uncounted = (ticket: Ticket): number =>
    Math.min(at, ticket.startedAt + (ranMs?.(ticket) ?? Infinity)) - Math.max(run.countedAt, ticket.startedAt);
  const attempts = liveTickets(run).map((ticket) => ({ cursor: ticket.cursor, ms: uncounted(ticket) }));
  const timed = attempts.length > 0 ? timedBranches(run, graph) : [];
  // A subgraph's time ends with its own attempts, so each length of time gets a fact.
  const lengths = attempts.map(({ ms }) => Math.max(0, ms)).sort((a, b) => a - b);
  let counted = 0;
  for (const ms of timed.length > 0 ? lengths : lengths.slice(-1)) {
    add(
      entry,
      ms - counted,
      timed.filter(({ id }) => attempts.some((each) => each.ms >= ms && isWithin(each.cursor, id))),
    );
    counted = ms;
  }
}

const leastOf = (run: Run, graph: Graph, msOf: typeof timeLeftOf): number =>
  Math.min(...[run.root, ...timedBranches(run, graph)].map((scope) => msOf(run, graph, scope)));

/** The tightest time limit around a node in flight, and the least time that is left of any. */
export const tightestLimitMs = (run: Run, graph: Graph): number => leastOf(run, graph, timeLimitOf);
export const leastTimeLeftMs = (run: Run, graph: Graph): number => leastOf(run, graph, timeLeftOf);
