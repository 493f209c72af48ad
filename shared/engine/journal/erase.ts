/** Erasing a finished run. A tombstone comes first, so that a crash half way leaves work that the sweeper finishes. */

import pMap from "p-map";
import { MilepostError, quote } from "../../base/errors.ts";
import { FORMAT } from "../../run/fold/formats.ts";
import type { PendingEntry } from "../../run/fold/pending-entry.ts";
import { blankRun } from "../../run/fold/snapshot.ts";
import type { Entry } from "../../run/model/facts.ts";
import type { Run } from "../../run/model/run.ts";
import { clearingTime, statusOf } from "../../run/model/status.ts";
import { pause } from "../ports/clock.ts";
import type { CachedRun } from "./cached-run.ts";
import { begun, type Context } from "./context.ts";
import { trySettle } from "./heads.ts";
import { removeClaims } from "./keys.ts";
import { emptyMailbox } from "./letters.ts";
import { linkKey } from "./link-tokens.ts";
import { handOver } from "./parcels.ts";
import { salvage } from "./remnants.ts";
import { knownId } from "./run-ids.ts";
import { chunksOf, folderOf, isDamage, journalOf } from "./slots.ts";
import { append } from "./write.ts";

/** Whoever wrote the tombstone erases alone for this long, so that a slow second eraser cannot hit a new run. */
const ERASER_MS = 60_000;
const FENCE_MS = 2 * 60_000;
/** A fence that ends this soon is waited out. */
const SHORT_FENCE_MS = 2000;
const AT_ONCE = { concurrency: 16 };

async function removeAround(context: Context, run: Run, journal: () => Promise<unknown>): Promise<void> {
  const { logs, records, attempts, boxes, blobs } = context.store;
  await removeClaims(context, run);
  await pMap(run.ledgers.links.keys(), (hash) => records.delete(linkKey(hash)), AT_ONCE);
  await journal();
  // First, since a node function stores a large result only while it has its item.
  await Promise.all([attempts.erase(run.id), emptyMailbox(boxes, run.id)]);
  await Promise.all([blobs.erase(folderOf(run.id)), logs.erase(chunksOf(run.id), Number.MAX_SAFE_INTEGER)]);
}

async function removeAll(context: Context, cached: CachedRun): Promise<void> {
  const { logs, heads } = context.store;
  const { run } = cached;
  cached.reset();
  await removeAround(context, run, () => logs.erase(journalOf(run.id), run.seq));
  await heads.remove(run.id);
  await logs.erase(journalOf(run.id), run.seq + 1);
}

/**
 * Removes the data but leaves every slot filled, because a writer who read the run before it ended would win an empty
 * one. A new run with this id begins after them.
 */
async function blankAll(context: Context, cached: CachedRun, until: number): Promise<void> {
  const { store, clock } = context;
  const { run } = cached;
  cached.reset();
  const entry: Entry = { at: clock.now(), facts: [{ t: "blank", until }] };
  const slot = { format: FORMAT, writer: clock.randomId(), offset: 0, body: JSON.stringify(entry) };
  const blank = (seq: number): Promise<void> => store.logs.overwrite(journalOf(run.id), { ...slot, seq, stop: seq });
  await removeAround(context, run, async () => {
    await store.logs.erase(journalOf(run.id), 1);
    await pMap(
      Array.from({ length: run.seq - 1 }, (_, index) => index + 1),
      blank,
      AT_ONCE,
    );
  });
  // A run that could not be read may have some too.
  if (run.found || !run.origin) await store.heads.removeLookups(run.id);
  await blank(run.seq);
  await trySettle(context, { ...blankRun(run.id), seq: run.seq, contestedUntil: until });
}

/** `check` says whether there is anything to erase, or refuses by throwing. */
async function eraseAfter(
  context: Context,
  cached: CachedRun,
  check: (entry: PendingEntry) => Promise<boolean>,
): Promise<void> {
  const { clock, erasureFenceMs = FENCE_MS } = context;
  let fence = 0;
  const mine = await append(context, cached, async (entry) => {
    if (!(await check(entry))) return;
    // However long ago the run ended, a redrive may be on its way, or a second copy of this very write.
    fence = Math.max(entry.run.contestedUntil, entry.at + erasureFenceMs);
    entry.add({ t: "erase", until: Math.max(fence, entry.at + ERASER_MS) });
  });
  if (!mine) return;
  const fenceMs = fence - clock.now();
  if (fenceMs > SHORT_FENCE_MS) return blankAll(context, cached, fence);
  if (fenceMs > 0) await pause(clock, fenceMs);
  await removeAll(context, cached);
}

export const erase = (context: Context, cached: CachedRun): Promise<void> =>
  eraseAfter(context, cached, async (entry) => {
    const run = begun(entry.run);
    if (!run.ended) {
      throw new MilepostError(
        "run_not_finished",
        `Run ${quote(run.id)} is ${statusOf(run)}. Cancel it before you delete it.`,
      );
    }
    await handOver(context, run);
    return true;
  });

/** A run that cannot be read cannot be cancelled either, so it is erased wherever it stood. */
async function eraseDamaged(context: Context, cached: CachedRun): Promise<void> {
  const { last, links } = await salvage(context.store, cached.run.id);
  cached.reset(last);
  for (const link of links) cached.run.ledgers.links.set(link.hash, link);
  try {
    await eraseAfter(context, cached, async () => true);
  } finally {
    cached.reset();
  }
}

export const deleteRun = (context: Context, runId: string): Promise<void> =>
  context.cache.alone(knownId(runId), (cached) =>
    cached.refresh().then(
      () => erase(context, cached),
      (error) => (isDamage(error) ? eraseDamaged(context, cached) : Promise.reject(error)),
    ),
  );

/** Clears away an erasure that was cut short, or the blank slots that one left, if their time has passed. */
export async function finishErasing(context: Context, cached: CachedRun): Promise<void> {
  const isDue = ({ run, at }: PendingEntry): boolean => clearingTime(run) <= at;
  // A start may be waiting for the id, so this tombstone needs a fence against its own late copy, as the first did.
  if (cached.run.erasingUntil !== undefined) return eraseAfter(context, cached, async (entry) => isDue(entry));
  const mine = await append(context, cached, (entry) => {
    if (isDue(entry)) entry.add({ t: "erase", until: entry.at + ERASER_MS });
  });
  if (mine) await removeAll(context, cached);
}
