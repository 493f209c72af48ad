/** What the sweeper does for one run that is due. */
import type { Ticket } from "../../run/model/run.ts";
import {
  type BegunRun,
  clearingTime,
  exists,
  isLeft,
  liveOwner,
  liveTickets,
  nextWork,
} from "../../run/model/status.ts";
import { candidateOf, tryAdoption } from "../../run/upgrade/adopt.ts";
import { aliveUntil, noteIn } from "../journal/attempt-item.ts";
import type { CachedRun } from "../journal/cached-run.ts";
import type { Context } from "../journal/context.ts";
import { erase, finishErasing } from "../journal/erase.ts";
import { settle } from "../journal/heads.ts";
import { fillSlot } from "../journal/write.ts";
import type { Head } from "../ports/store.ts";

/** A run that should have moved for this long has a dispatcher that cannot start, or keeps dying. */
const STRANDED_MS = 10 * 60_000;

async function fitsAgain({ catalog }: Context, run: BegunRun): Promise<boolean> {
  const deployed = await catalog.deployed(run.origin, run.shape);
  return "tree" in tryAdoption(deployed, candidateOf(run, await catalog.pastMigrations(run)));
}

/** The removal that is due, if any: of what an erasure left, of a head with no run, or of a run past its retention. */
function removalOf(context: Context, cached: CachedRun): Promise<void> | undefined {
  const { app, clock, store } = context;
  const { run } = cached;
  if (clearingTime(run) <= clock.now()) return finishErasing(context, cached);
  if (run.seq === 0) return store.heads.remove(run.id);
  const isExpired = exists(run) && run.ended && run.ended.at + (app.retentionMs ?? Infinity) <= clock.now();
  return isExpired ? erase(context, cached) : undefined;
}

/** Since when a detached attempt has been over, or dead. Infinity while they are all at work. */
async function detachedNews({ store, clock }: Context, run: BegunRun): Promise<number> {
  async function overAt({ key, startedAt }: Ticket): Promise<number> {
    const item = await store.attempts.get(run.id, key);
    const note = item && noteIn(item, key);
    return note && item.isFinal ? Math.min(startedAt + note.ranMs, clock.now()) : aliveUntil(note, startedAt);
  }
  const at = Math.min(...(await Promise.all(liveTickets(run).map(overAt))));
  return at <= clock.now() ? at : Infinity;
}

/** When a run that nobody owns needs a dispatcher, and since when it has. */
async function needOf(
  context: Context,
  run: BegunRun,
  restartedOwner?: string,
): Promise<{ at: number; since: number }> {
  const now = context.clock.now();
  const owner = liveOwner(run, now);
  if (owner && owner.name !== restartedOwner) return { at: Infinity, since: Infinity };
  if (run.blocked && (await fitsAgain(context, run))) return { at: now, since: now };
  const at = Math.min(nextWork(run, now), isLeft(run) ? await detachedNews(context, run) : Infinity);
  // A timer says since when the run should have moved. Other work has been there since the last event.
  return { at, since: at === now ? run.updatedAt : at };
}

/** The first two sweeps that find a run stuck, and then every fourth. Under throttling, more would only lengthen the queue. */
const isTimeToWake = (sweeps: number): boolean => sweeps <= 2 || sweeps % 4 === 0;

/** Says whether it woke the run. */
export async function sweepRun(
  context: Context,
  cached: CachedRun,
  head: Head,
  restartedOwner?: string,
): Promise<boolean> {
  await fillSlot(context, cached, head.mark);
  const removal = removalOf(context, cached);
  if (removal) return removal.then(() => false);
  const { run } = cached;
  const { clock, observer, waker } = context;
  const { at = Infinity, since = Infinity } = exists(run) ? await needOf(context, run, restartedOwner) : {};
  const now = clock.now();
  const sweeps = at > now ? 0 : 1 + (head.settled === run.seq && !restartedOwner ? (head.sweeps ?? 0) : 0);
  const wakes = at < Infinity && isTimeToWake(sweeps);
  if (wakes) await waker.wake({ runId: run.id, at });
  if (now - since > STRANDED_MS) {
    observer?.metric("RunsStranded", 1);
    observer?.log("error", "Run stranded", { runId: run.id, step: run.steps });
  }
  await settle(context, run, { sweeps });
  return wakes && at <= now;
}
