/**
 * A pool is a box: one row that lists its holders, and a row for each waiter. A claim becomes a holder before its run is
 * told, and stops being one only once its journal says that it is over. So the holders cover all that is running.
 */
import { backoffMs } from "../../../base/backoff.ts";
import { MilepostError } from "../../../base/errors.ts";
import type { Claim, FreedClaim } from "../../../run/model/across-runs.ts";
import { poolSizesOf } from "../../app/across-runs.ts";
import type { Row } from "../../ports/boxes.ts";
import { pause } from "../../ports/clock.ts";
import type { Context } from "../context.ts";
import { tryWake } from "../write.ts";
import { dequeue, enqueue, firstWaiters, grant, type Waiter, waiterOf } from "./queue.ts";

const PREFIX = "!pool-";
export const HOLDERS = "holders";
const TRIES = 20;

export const boxOf = ({ poolKey }: Claim): string => PREFIX + poolKey;
export const isPool = (box: string): boolean => box.startsWith(PREFIX);

/** With `until`, its attempt was cut off, and the slot comes free at that time. */
export type Holder = readonly [token: string, runId: string, until?: number];

export interface Pool {
  /** Changes with every write, so that whoever read the queue before a waiter left it cannot give that waiter a slot. */
  readonly version: string;
  readonly name: string;
  readonly size: number;
  readonly holders: readonly Holder[];
}

export interface Round {
  readonly asks: readonly { readonly claim: Claim; readonly runId: string; readonly graph: string }[];
  readonly frees: readonly (Pick<FreedClaim, "notBefore"> & { readonly token: string; readonly wasWaiting?: Claim })[];
  /** Any claim on the pool, in case it has no row yet. */
  readonly claim?: Claim;
}

export const poolIn = (row: Row | undefined): Pool | undefined => row && JSON.parse(row.body);

function afterFrees(holders: readonly Holder[], frees: Round["frees"], now: number): Holder[] {
  const stopped = new Set(frees.flatMap(({ token, notBefore }) => (notBefore === undefined ? token : [])));
  const ends = new Map<string, number>();
  for (const { token, notBefore = 0 } of frees) ends.set(token, Math.max(ends.get(token) ?? 0, notBefore));
  return holders.flatMap(([token, runId, held]): Holder[] => {
    if (stopped.has(token)) return [];
    const until = ends.has(token) ? Math.max(ends.get(token) as number, held ?? 0) : held;
    if (until === undefined) return [[token, runId]];
    return until > now ? [[token, runId, until]] : [];
  });
}

/**
 * Frees slots, queues claims, and gives what is free to those who have waited longest. A waiter looks again after it has
 * joined the queue, and so does whoever makes room, so neither can miss the other. Returns the holders.
 */
export async function playRound(context: Context, box: string, round: Round): Promise<readonly Holder[]> {
  const { store, clock, app } = context;
  const { boxes } = store;
  const left = round.frees.flatMap(({ wasWaiting }) => wasWaiting ?? []);
  if (left.length > 0) await dequeue(boxes, box, left);
  let [frees, arrivals] = [round.frees, round.asks.map(waiterOf).sort((a, b) => a.place - b.place)];
  let row = await boxes.get(box, HOLDERS);
  for (let lost = 0, mustLook = frees.length === 0 || arrivals.length > 0; ; ) {
    const before = poolIn(row);
    const name = before?.name ?? round.claim?.pool;
    if (name === undefined) return [];
    const size = poolSizesOf(app).get(name) ?? before?.size ?? (round.claim?.size as number);
    const had = new Set(before?.holders.map(([token]) => token));
    const kept = afterFrees(before?.holders ?? [], frees, clock.now());
    // Nobody waits for a pool that has room. But a free that finds no holder may repeat a round that was cut short.
    mustLook ||= had.size >= (before?.size ?? 0) || size !== before?.size || frees.some(({ token }) => !had.has(token));
    const room = Math.max(0, size - kept.length);
    const queued = room > 0 && mustLook ? await firstWaiters(boxes, box, had.size + room) : [];
    const line = new Map([...arrivals, ...queued].map((waiter) => [waiter.token, waiter]));
    const inLine = [...line.values()].filter(({ token }) => !had.has(token));
    const winners = inLine.sort((a, b) => Number(b.isQueued) - Number(a.isQueued) || a.place - b.place).slice(0, room);
    const holders = [...kept, ...winners.map(({ token, runId }): Holder => [token, runId])];
    const isSame = JSON.stringify(holders) === JSON.stringify(before?.holders ?? []) && size === (before?.size ?? size);

    if (!isSame || frees.some(({ wasWaiting }) => wasWaiting)) {
      const version = clock.randomId().slice(0, 12);
      const after = {
        body: JSON.stringify({ version, name, size, holders } satisfies Pool),
        dueAt: row?.dueAt ?? clock.now(),
      };
      const isStored = await boxes.swap(box, HOLDERS, row?.body, after);
      row = isStored ? { key: HOLDERS, ...after } : await boxes.get(box, HOLDERS);
      // A write that is sent again may be refused because of its own first copy.
      if (poolIn(row)?.version !== version) {
        if (++lost === TRIES) throw new MilepostError("unavailable", "Too many runs are using this pool at once.");
        if (lost === 1) continue;
        await pause(
          clock,
          backoffMs({ firstMs: 5, maxMs: 200 }, lost, Number.parseInt(version.slice(0, 4), 16) / 0x10000),
        );
        row = await boxes.get(box, HOLDERS);
        continue;
      }
    }

    const won = new Set(winners.map(({ token }) => token));
    const waiting = arrivals.filter(({ token }) => !won.has(token) && !had.has(token));
    await Promise.all([
      grant(context, box, [...winners, ...arrivals.filter(({ token }) => had.has(token))]),
      enqueue(boxes, box, waiting),
      // Only a dispatcher may set a timer.
      frees.some(({ notBefore }) => notBefore) &&
        holders.some(([, , until]) => until) &&
        tryWake(context, { runId: box }),
    ]);
    const hasMadeRoom = mustLook && holders.length < size && (kept.length < had.size || size > (before?.size ?? size));
    if (waiting.length === 0 && !hasMadeRoom) return holders;
    if (waiting.length > 0) row = await boxes.get(box, HOLDERS);
    [frees, arrivals, mustLook] = [[], [] as Waiter[], true];
  }
}
