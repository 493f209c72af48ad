/** The waiters of a pool, and how one is told that it has a slot. */
import pMap from "p-map";
import { memoize } from "../../../base/memoize.ts";
import type { Claim } from "../../../run/model/across-runs.ts";
import type { Boxes } from "../../ports/boxes.ts";
import type { Clock } from "../../ports/clock.ts";
import { padded } from "../../ports/page-token.ts";
import type { Context } from "../context.ts";
import { readersIn, storeLetter } from "../letters.ts";
import { tryWake } from "../write.ts";

const PREFIX = "waiter-";
const AT_ONCE = { concurrency: 16 };

export interface Waiter extends Pick<Claim, "token" | "place"> {
  readonly runId: string;
  readonly graph: string;
  /** Whether it has a row. */
  readonly isQueued: boolean;
}

/** Microseconds that rise with each call, so that the claims of one process keep their order within a millisecond. */
export const placesOf: (clock: Clock) => () => number = memoize((clock) => {
  let last = 0;
  return () => {
    last = Math.max(last + 1, Math.floor(clock.now()) * 1000);
    return last;
  };
});

export const waiterOf = ({ claim, runId, graph }: { claim: Claim; runId: string; graph: string }): Waiter => ({
  token: claim.token,
  place: claim.place,
  runId,
  graph,
  isQueued: false,
});

const keyOf = ({ place, token }: Pick<Claim, "token" | "place">): string => `${PREFIX}${padded(place)}-${token}`;

export const firstWaiters = async (boxes: Boxes, box: string, count: number): Promise<Waiter[]> =>
  (await boxes.first(box, PREFIX, count)).map(({ body }) => JSON.parse(body));

export const enqueue = (boxes: Boxes, box: string, waiters: readonly Waiter[]): Promise<unknown> =>
  pMap(
    waiters,
    (waiter) => boxes.put(box, { key: keyOf(waiter), body: JSON.stringify({ ...waiter, isQueued: true }) }),
    AT_ONCE,
  );

export const dequeue = (boxes: Boxes, box: string, claims: readonly Pick<Claim, "token" | "place">[]): Promise<void> =>
  boxes.delete(box, claims.map(keyOf));

export async function tellOfSlot(
  context: Context,
  { token, runId, graph }: Omit<Waiter, "place" | "isQueued">,
): Promise<void> {
  const { cache, clock, app, ownGraphsOnly } = context;
  const letter = { kind: "slot", about: token, at: clock.now() } as const;
  const reader = readersIn(cache).get(runId);
  // If that dispatcher dies first, the pool's audit sends the letter again.
  if (reader) return reader.hand(letter);
  await storeLetter(context, runId, letter);
  if (!ownGraphsOnly || app.graphs.some(({ id }) => id === graph)) await tryWake(context, { runId, isForSlot: true });
}

/** A holder leaves the queue before its run can use the slot, so it is never given a second one. */
export async function grant(context: Context, box: string, holders: readonly Waiter[]): Promise<void> {
  const queued = holders.filter(({ isQueued }) => isQueued);
  if (queued.length > 0) await dequeue(context.store.boxes, box, queued);
  await pMap(holders, (holder) => tellOfSlot(context, holder), AT_ONCE);
}
