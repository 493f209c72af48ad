/** What the sweeper does for a mailbox that holds letters, and for a pool that is in use. */
import pMap from "p-map";
import type { Run } from "../../run/model/run.ts";
import { exists, liveOwner, STOP_MS } from "../../run/model/status.ts";
import { isForeign } from "../journal/adoption.ts";
import type { Context } from "../journal/context.ts";
import { LETTER_PREFIX, mailboxOf, ownerOfMailbox, removeRows, rowsOf } from "../journal/letters.ts";
import { forgetHandedIn, handedIn } from "../journal/pools/handed-in.ts";
import { HOLDERS, type Holder, isPool, playRound, poolIn, type Round } from "../journal/pools/pool.ts";
import { firstWaiters, grant, waiterOf } from "../journal/pools/queue.ts";
import { discard, isWanted, readLetters } from "../journal/read-letters.ts";
import { isDamage } from "../journal/slots.ts";
import type { Row } from "../ports/boxes.ts";

export const isBox = (name: string): boolean => isPool(name) || ownerOfMailbox(name) !== undefined;

/** What it learns of the run holds only for the rows that it had read before, so it touches no others. */
async function sweepMailbox(context: Context, runId: string): Promise<boolean> {
  const { cache, store, clock, waker } = context;
  const box = mailboxOf(runId);
  const due: Row[] = [];
  for await (const row of rowsOf(store.boxes, box, "")) if (row.dueAt !== undefined) due.push(row);
  if (due.length === 0) return false;
  const letters = await readLetters(context, runId);
  const next = await cache.fresh(runId, async ({ run }) => {
    if (!exists(run)) return void (await removeRows(store, runId, due));
    if (await isForeign(context, run)) return undefined;
    const spent = letters.filter((each) => !isWanted(run, each));
    await discard(context, run, spent);
    if (spent.length > 0 && spent.length === letters.length) return "again";
    // Notes need no further sweep. Nor do the letters of a failed run, which wait for its redrive.
    for (const { key, body } of due)
      if (run.ended || !key.startsWith(LETTER_PREFIX)) await store.boxes.swap(box, key, body, { body });
    return letters.length === 0 || run.ended || run.blocked || liveOwner(run, clock.now()) ? undefined : "wake";
  });
  if (next === "wake") await waker.wake({ runId });
  return next === "again" ? sweepMailbox(context, runId) : next === "wake";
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
  await forgetHandedIn(boxes, box, await handedIn(boxes, box));
  const isIdle = holders.length + left.length === 0 && (await firstWaiters(boxes, box, 1)).length === 0;
  // A later due time puts it behind the runs that are overdue.
  await boxes.swap(box, HOLDERS, row.body, isIdle ? undefined : { body: row.body, dueAt: clock.now() });
}

/** Says whether it woke a run. */
export async function sweepBox(context: Context, box: string): Promise<boolean> {
  const runId = ownerOfMailbox(box);
  return runId === undefined ? sweepPool(context, box).then(() => false) : sweepMailbox(context, runId);
}
