/** What the sweeper does for a mailbox that holds letters, and for a pool that is in use. */
import pMap from "p-map";
import type { Run } from "../../run/model/run.ts";
import { exists, liveOwner, STOP_MS } from "../../run/model/status.ts";
import { isForeign } from "../journal/adoption.ts";
import type { Context } from "../journal/context.ts";
import { emptyMailbox, LETTER_PREFIX, lettersFolderOf, mailboxOf, ownerOfMailbox, rowsOf } from "../journal/letters.ts";
import { HOLDERS, type Holder, isPool, playRound, poolIn, type Round } from "../journal/pools/pool.ts";
import { firstWaiters, grant, waiterOf } from "../journal/pools/queue.ts";
import { discard, isWanted, readLetters } from "../journal/read-letters.ts";
import { isDamage } from "../journal/slots.ts";

export const isBox = (name: string): boolean => isPool(name) || ownerOfMailbox(name) !== undefined;

async function sweepMailbox(context: Context, runId: string): Promise<boolean> {
  const { cache, store, clock, waker } = context;
  const letters = await readLetters(context, runId);
  if (letters.length === 0) return false;
  const next = await cache.fresh(runId, async ({ run }) => {
    if (!exists(run)) {
      await store.blobs.erase(lettersFolderOf(runId));
      return void (await emptyMailbox(store.boxes, runId));
    }
    if (await isForeign(context, run)) return undefined;
    const wanted = letters.filter((each) => isWanted(run, each));
    await discard(
      context,
      run,
      letters.filter((each) => !isWanted(run, each)),
    );
    if (wanted.length === 0) return "again";
    if (!run.ended) return run.blocked || liveOwner(run, clock.now()) ? undefined : "wake";
    return void (await park(context, runId));
  });
  if (next === "wake") await waker.wake({ runId });
  return next === "again" ? sweepMailbox(context, runId) : next === "wake";
}

/** The letters of a failed run wait for its redrive, and need no sweep until then. */
async function park({ store: { boxes } }: Context, runId: string): Promise<void> {
  const box = mailboxOf(runId);
  for await (const { key, body, dueAt } of rowsOf(boxes, box, LETTER_PREFIX))
    if (dueAt !== undefined) await boxes.swap(box, key, body, { body });
}

/** What a holder's run says of it. A claim that is not in the journal any more ended some time ago. */
async function audit(context: Context, box: string, run: Run, [token]: Holder): Promise<Round["frees"]> {
  const { wait } = (exists(run) && run.awaiting.get(token)) || {};
  if (exists(run) && wait?.kind === "pool") {
    const waiter = waiterOf({ claim: wait.claim, runId: run.id, graph: run.origin.graph });
    await grant(context, box, [{ ...waiter, isQueued: true }]);
    return [];
  }
  if ([...run.ledgers.claims.values()].some(({ claim }) => claim.token === token)) return [];
  const freed = [...run.ledgers.freed.values()].flat().find(({ claim }) => claim.token === token);
  return [{ token, notBefore: freed ? freed.notBefore : context.clock.now() + STOP_MS }];
}

/** Makes good whatever a crash has left undone, and takes up a new size. A pool that is idle is removed. */
async function sweepPool(context: Context, box: string): Promise<void> {
  const { store, cache, clock } = context;
  const { boxes } = store;
  const row = await boxes.get(box, HOLDERS);
  const { holders = [] } = poolIn(row) ?? {};
  const check = (holder: Holder): Promise<Round["frees"]> =>
    cache
      .fresh(holder[1], ({ run }) => audit(context, box, run, holder))
      .catch((error) =>
        isDamage(error) ? [{ token: holder[0], notBefore: clock.now() + STOP_MS }] : Promise.reject(error),
      );
  const frees = await pMap(
    holders.filter(([, , until]) => until === undefined),
    check,
    { concurrency: 8 },
  );
  if (frees.flat().length > 0) await playRound(context, box, { asks: [], frees: frees.flat() });
  const left = await playRound(context, box, { asks: [], frees: [] });
  if (left.some(([, , until]) => until)) await context.waker.wake({ runId: box });
  if (!row) return;
  const isIdle = holders.length + left.length === 0 && (await firstWaiters(boxes, box, 1)).length === 0;
  // A later due time puts it behind the runs that are overdue.
  await boxes.swap(box, HOLDERS, row.body, isIdle ? undefined : { body: row.body, dueAt: clock.now() });
}

/** Says whether it woke a run. */
export async function sweepBox(context: Context, box: string): Promise<boolean> {
  const runId = ownerOfMailbox(box);
  return runId === undefined ? sweepPool(context, box).then(() => false) : sweepMailbox(context, runId);
}
