/** How anyone but the owner changes a run. */

import { MilepostError } from "../../base/errors.ts";
import type { PendingEntry } from "../../run/fold/pending-entry.ts";
import type { Run } from "../../run/model/run.ts";
import { exists, liveOwner, nextWork } from "../../run/model/status.ts";
import { pause, within } from "../ports/clock.ts";
import { observeEntry, observeFault } from "../ports/observer.ts";
import type { Wake } from "../ports/waker.ts";
import { isForeign } from "./adoption.ts";
import type { CachedRun } from "./cached-run.ts";
import type { Context } from "./context.ts";
import { listingOf, mark, trySettle } from "./heads.ts";
import { claimFor } from "./keys.ts";
import { send, sendingOf } from "./outbox/flush.ts";
import { lookups } from "./outbox/lookups.ts";

/** A busy dispatcher wins most slots, as it needs no read first. Give up before API Gateway's 30 s. */
const CONTEST_MS = 20_000;
/** A reply waits no longer for its wake. */
const WAKE_MS = 2000;
/** After a slower write, the dispatcher that was woken along with it may have given up waiting. */
const OUTRUN_MS = 500;
const CANCELS_IN_REQUEST = 25;

export type Command = (entry: PendingEntry) => Promise<void> | void;

/** Appends what `change` adds, deciding again after each lost race. Says whether it wrote. */
export async function append(context: Context, cached: CachedRun, change: Command, marked?: Command): Promise<boolean> {
  const { clock, observer } = context;
  for (const began = clock.now(); clock.now() - began < CONTEST_MS; await cached.refresh()) {
    // Only a dispatcher that has yet to claim the run will bring its listing up to date.
    const lagging = context.listLagMs && !cached.run.owner ? listingOf(cached.run, began) : undefined;
    async function before(entry: PendingEntry): Promise<void> {
      // First, so that a start which is refused leaves no head.
      if (entry.run.findBy) await claimFor(context, entry);
      await mark(context, entry.run, entry.at, lagging);
      await marked?.(entry);
    }
    const { entry, outcome } = await cached.transact(change, { before });
    if (outcome === "stored") observeEntry(observer, cached.run.id, entry);
    if (outcome !== "lost") return outcome === "stored";
    await pause(clock, 0);
  }
  throw new MilepostError("unavailable", "Too many writers are changing this run. Nothing was stored; try again.");
}

/** Shuts out a writer that meant to fill slot `seq` and has not. If it was only slow, it has to decide again. */
export const fillSlot = (context: Context, cached: CachedRun, seq: number): Promise<boolean> =>
  append(context, cached, (entry) => {
    if (entry.run.seq + 1 === seq && entry.run.erasingUntil === undefined) entry.add({ t: "noop" });
  });

/** It never fails, since the sweeper makes up for a wake that is lost. */
export const tryWake = (
  { clock, observer, waker }: Pick<Context, "clock" | "observer" | "waker">,
  wake: Wake,
  patienceMs: number = WAKE_MS,
): Promise<void> =>
  within(clock, patienceMs, waker.wake(wake)).catch((error) =>
    observeFault(observer, "Run not woken", wake.runId, error),
  );

/** Whether this writer has to hand the run on. */
async function isUnattended(context: Context, run: Run): Promise<boolean> {
  // A live owner follows the journal, and cannot release the run without reading this entry first.
  if (!exists(run) || liveOwner(run, context.clock.now())) return false;
  // The mark leaves a foreign run due, for the app whose run it is.
  return !(await isForeign(context, run));
}

/** So that a caller finds what they have just written. The outbox makes up for a fault. */
async function sendLookups(context: Context, run: Run): Promise<void> {
  if (!exists(run) || lookups.owedBy(run, run.seq).length === 0) return;
  await sendingOf(run, "lookups");
  await send(context, run, "lookups");
}

/** Whether its last entry has more children to cancel than a request has time for. A child's own may have many more. */
function hasManyToCancel({ ledgers, seq, origin }: Run): boolean {
  return (ledgers.disowned.get(seq)?.length ?? 0) > (origin?.parent ? 0 : CANCELS_IN_REQUEST);
}

/** Appends, and hands the run to whoever acts next. The cached run must be fresh and held. */
export async function write(context: Context, cached: CachedRun, change: Command): Promise<boolean> {
  const { clock } = context;
  const canMove = (run: Run): boolean => nextWork(run, clock.now()) <= clock.now();
  let early: { seq: number; sentAt: number; sent: Promise<void> } | undefined;
  // A wake takes longer than a write, so it sets off first.
  async function wakeEarly({ run }: PendingEntry): Promise<void> {
    if (early || !canMove(run) || !(await isUnattended(context, run))) return;
    const seq = run.seq + 1;
    early = { seq, sentAt: clock.now(), sent: tryWake(context, { runId: run.id, seq }) };
  }
  try {
    const wrote = await append(context, cached, change, wakeEarly);
    const { run } = cached;
    if (wrote) await sendLookups(context, run);
    const isWoken = early?.seq === run.seq && clock.now() - early.sentAt < OUTRUN_MS;
    if (isWoken || !(await isUnattended(context, run))) return wrote;
    // Also with nothing written: the caller may be repeating a request that died before its wake.
    if (canMove(run) || hasManyToCancel(run)) await tryWake(context, { runId: run.id });
    else if (wrote) await trySettle(context, run);
    return wrote;
  } finally {
    await early?.sent;
  }
}
