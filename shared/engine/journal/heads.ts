/**
 * Keeps a run's head in step with its journal, so that no run is stranded. A writer from outside marks the head before
 * it appends, and the mark keeps the run due until someone who has seen that slot settles the head. A dispatcher needs
 * no mark: it acts only on a run that is due already.
 */

import { defined } from "../../base/json.ts";
import { clipped, listedFields } from "../../run/model/finding.ts";
import type { Run } from "../../run/model/run.ts";
import { clearingTime, exists, isLeft, nextWork, statusOf } from "../../run/model/status.ts";
import { observeFault } from "../ports/observer.ts";
import type { Head, Listing } from "../ports/store.ts";
import type { Context } from "./context.ts";
import { flushOutbox } from "./outbox/flush.ts";

/** How long the sweeper leaves a writer to wake the run itself. */
export const GRACE_MS = 30_000;
const BLOCKED_RECHECK_MS = 2 * 60_000;
const NOTICE_OVERDUE_MS = 15 * 60_000;

/** While an entry is not sealed, `now` is its time. */
export function listingOf(run: Run, now: number): Listing | undefined {
  if (!exists(run)) return undefined;
  const { graph, createdAt, endUser, isFormat1 } = run.origin;
  const status = statusOf(run);
  const error = status === "failed" ? run.ended?.error : undefined;
  return defined({
    graph,
    status,
    createdAt,
    updatedAt: run.updatedAt || now,
    // Hosts' clocks differ, and the inbox counts on this order.
    since: isFormat1 ? undefined : Math.max(createdAt, run.since?.status === status ? run.since.at : now),
    asking: run.openInterrupts.size > 0,
    owner: endUser,
    fields: listedFields(run),
    shape: endUser !== undefined && run.findBy ? run.shape : undefined,
    error: error && defined({ code: clipped(error.code), node: error.node }),
  });
}

function dueTime({ app }: Context, run: Run, now: number, graceMs: number): number {
  if (!exists(run)) return clearingTime(run);
  if (run.ended) return run.ended.at + (app.retentionMs ?? Infinity);
  if (run.blocked) return now + BLOCKED_RECHECK_MS;
  const work = nextWork(run, now);
  // A node function may die, or its wake be lost.
  if (isLeft(run)) return now + graceMs;
  return work > now ? work : Math.max(run.owner?.until ?? 0, now + graceMs);
}

/**
 * Called with the next entry's facts already folded, so that lists show it without another write. A run that the entry
 * sets moving keeps the `lagging` listing, if there is one.
 */
export function mark({ store }: Context, run: Run, now: number, lagging?: Listing): Promise<void> {
  const listing =
    lagging && statusOf(run) === "running" ? { ...lagging, fields: listedFields(run) } : listingOf(run, now);
  return store.heads.mark({ runId: run.id, mark: run.seq + 1, dueAt: now + GRACE_MS, listing });
}

function hasOverdueNotice({ ledgers }: Run, now: number): boolean {
  for (const { owedSince } of ledgers.notices.values()) if (now - owedSince > NOTICE_OVERDUE_MS) return true;
  return false;
}

interface Settling extends Pick<Head, "sweeps"> {
  /** A run that can move stays due, this long from now. */
  readonly graceMs?: number;
}

/** If the run's outbox fails, the head is settled before this throws. */
export async function settle(context: Context, run: Run, { graceMs = GRACE_MS, sweeps }: Settling = {}): Promise<void> {
  const { store, clock, observer } = context;
  const now = clock.now();
  if (run.blocked) observer?.metric("RunsBlocked", 1);
  if (observer && hasOverdueNotice(run, now)) observer.metric("NoticesOverdue", 1);
  const undelivered = exists(run) ? await flushOutbox(context, run) : [];
  const [failure] = undelivered;
  const due = dueTime(context, run, now, graceMs);
  const head = {
    runId: run.id,
    mark: run.seq,
    settled: run.seq,
    listing: listingOf(run, now),
    ...(sweeps && { sweeps }),
  };
  const put = (behind: Head["behind"], unlessBehind?: boolean): Promise<boolean> => {
    const dueAt = behind ? Math.min(due, now + GRACE_MS) : due;
    return store.heads.settle(
      { ...head, dueAt: dueAt < Infinity ? dueAt : undefined, ...(behind && { behind }) },
      unlessBehind,
    );
  };
  const behind = failure && Object.fromEntries(undelivered.map(({ batches: [{ kind, after }] }) => [kind, after]));
  // With no publisher it has not read the head, and must not forget events that a deployment has yet to send.
  const mayForget = !context.publisher && exists(run);
  if (!(await put(behind, mayForget)) && mayForget) {
    const events = (await store.heads.get(run.id))?.behind?.events;
    await put(events === undefined ? behind : { ...behind, events });
  }
  if (failure) throw failure.error;
}

/** The entry is stored and the head is still due, so a fault here only delays things until the next sweep. */
export async function trySettle(context: Context, run: Run, graceMs?: number): Promise<void> {
  await settle(context, run, { graceMs }).catch((error) =>
    observeFault(context.observer, "Head not settled", run.id, error),
  );
}
