/**
 * A pool is a box: one row that lists its holders, and a row for each waiter. A claim becomes a holder before its run is
 * told, and stops being one only once its journal says that it is over. So the holders cover all that is running.
 */
import { backoffMs } from "../../../base/backoff.ts";
import type { Claim, FreedClaim } from "../../../run/model/across-runs.ts";
import { poolSizesOf } from "../../app/across-runs.ts";
import type { Row } from "../../ports/boxes.ts";
import { pause } from "../../ports/clock.ts";
import type { Context } from "../context.ts";
import { tryWake } from "../write.ts";
import { forgetHandedIn, handedIn, handIn } from "./handed-in.ts";
import { dequeue, enqueue, firstWaiters, grant, type Waiter, waiterOf } from "./queue.ts";

const PREFIX = "!pool-";
export const HOLDERS = "holders";

export const boxOf = ({ poolKey }: Claim): string => PREFIX + poolKey;
export const isPool = (box: string): boolean => box.startsWith(PREFIX);

/** With `until`, its attempt was cut off, and the slot comes free at that time. A `ticket` may show that sooner. */
export type Holder = readonly [token: string, runId: string, until?: number, ticket?: string];

export interface Pool {
  /** Changes with every write, so that whoever read the queue before a waiter left it cannot give that waiter a slot. */
  readonly version: string;
  readonly name: string;
  readonly size: number;
  readonly holders: readonly Holder[];
}

export interface Round {
  readonly asks: readonly { readonly claim: Claim; readonly runId: string; readonly graph: string }[];
  readonly frees: readonly (Pick<FreedClaim, "notBefore" | "ticket"> & {
    readonly token: string;
    readonly wasWaiting?: Claim;
  })[];
  /** Any claim on the pool, in case it has no row yet. */
  readonly claim?: Claim;
}

export const poolIn = (row: Row | undefined): Pool | undefined => row && JSON.parse(row.body);

const stoppedIn = (frees: Round["frees"]): string[] =>
  frees.flatMap(({ token, notBefore }) => (notBefore === undefined ? token : []));

function afterFrees(holders: readonly Holder[], frees: Round["frees"], now: number): Holder[] {
  const stopped = new Set(stoppedIn(frees));
  const ends = new Map<string, number>();
  for (const { token, notBefore = 0 } of frees) ends.set(token, Math.max(ends.get(token) ?? 0, notBefore));
  const tickets = new Map(frees.flatMap(({ token, ticket }) => (ticket ? [[token, ticket] as const] : [])));
  return holders.flatMap(([token, runId, held, ticket = tickets.get(token)]): Holder[] => {
    if (stopped.has(token)) return [];
    const until = ends.has(token) ? Math.max(ends.get(token) as number, held ?? 0) : held;
    if (until === undefined) return [[token, runId]];
    if (until <= now) return [];
    return [ticket ? [token, runId, until, ticket] : [token, runId, until]];
  });
}

/** What is left of a round to carry out. */
interface Changes extends Pick<Round, "frees" | "claim"> {
  /** In order of arrival. */
  readonly arrivals: readonly Waiter[];
  /** Whether anyone may be in the queue. */
  readonly mustLook: boolean;
  /** A race for the row has been lost. Arrivals then join the queue, where one write can give slots to many. */
  readonly isCrowded?: boolean;
}

interface Plan {
  readonly pool: Omit<Pool, "version">;
  readonly mustWrite: boolean;
  /** Those to tell that they have a slot. An arrival that had one already may never have been told. */
  readonly granted: readonly Waiter[];
  /** The arrivals that join the queue. */
  readonly waiting: readonly Waiter[];
  readonly mustLook: boolean;
  /** It leaves a slot free that was not before, and someone may have joined the queue since it looked. */
  readonly makesRoom: boolean;
}

/** Whoever is in the queue goes before any arrival. */
function firstInLine(arrivals: readonly Waiter[], queued: readonly Waiter[], had: ReadonlySet<string>): Waiter[] {
  const line = new Map([...arrivals, ...queued].map((waiter) => [waiter.token, waiter]));
  return [...line.values()]
    .filter(({ token }) => !had.has(token))
    .sort((a, b) => Number(b.isQueued) - Number(a.isQueued) || a.place - b.place);
}

/** Works out what the changes make of a pool. Nothing if there is no pool, and no claim to make one from. */
async function planFor(
  { store, clock, app }: Context,
  box: string,
  stored: Pool | undefined,
  changes: Changes,
): Promise<Plan | undefined> {
  const { arrivals, frees, claim, isCrowded } = changes;
  const before = stored ?? (claim && { name: claim.pool, size: claim.size, holders: [] });
  if (!before) return undefined;
  const size = poolSizesOf(app).get(before.name) ?? before.size;
  const sizeWas = stored?.size ?? size;
  const had = new Set(before.holders.map(([token]) => token));
  const kept = afterFrees(before.holders, frees, clock.now());
  const room = Math.max(0, size - kept.length);

  // Nobody waits for a pool that has room. But a free that finds no holder may repeat a round that was cut short.
  const hadRoom = stored !== undefined && had.size < sizeWas && size === sizeWas;
  const mustLook = changes.mustLook || !hadRoom || frees.some(({ token }) => !had.has(token));
  // A holder's row stays in the queue until it is told.
  const queued = room > 0 && mustLook ? await firstWaiters(store.boxes, box, had.size + room) : [];
  const winners = firstInLine(isCrowded ? [] : arrivals, queued, had).slice(0, room);
  const won = new Set(winners.map(({ token }) => token));
  const holders = [...kept, ...winners.map(({ token, runId }): Holder => [token, runId])];

  const isSame = size === sizeWas && JSON.stringify(holders) === JSON.stringify(before.holders);
  return {
    pool: { name: before.name, size, holders },
    // The write that won a race has changed the version already.
    mustWrite: !isSame || (!isCrowded && frees.some(({ wasWaiting }) => wasWaiting)),
    granted: [...winners, ...arrivals.filter(({ token }) => had.has(token))],
    waiting: arrivals.filter(({ token }) => !won.has(token) && !had.has(token)),
    mustLook,
    makesRoom: mustLook && holders.length < size && (kept.length < had.size || size > sizeWas),
  };
}

const stillHeld = (row: Row | undefined, tokens: readonly string[]): string[] => {
  const held = new Set(poolIn(row)?.holders.map(([token]) => token));
  return tokens.filter((token) => held.has(token));
};

/**
 * Stores the changes, and returns the plan that held and the row that it left. It never gives up on a race, since the
 * winner of one does the work of those who lost before.
 */
async function commit(
  context: Context,
  box: string,
  known: Row | undefined,
  changes: Changes,
): Promise<{ plan?: Plan; row?: Row }> {
  const {
    store: { boxes },
    clock,
  } = context;
  let [row, next] = [known, changes];
  let mine: string[] = [];
  for (let tries = 1; ; tries++) {
    const plan = await planFor(context, box, poolIn(row), next);
    const version = clock.randomId().slice(0, 12);
    if (plan?.mustWrite) {
      const body = JSON.stringify({ version, ...plan.pool } satisfies Pool);
      const after = { body, dueAt: row?.dueAt ?? clock.now() };
      const isStored = await boxes.swap(box, HOLDERS, row?.body, after);
      row = isStored ? { key: HOLDERS, ...after } : await boxes.get(box, HOLDERS);
    }
    // A write that is sent again may be refused because of its own first copy.
    if (!plan?.mustWrite || poolIn(row)?.version === version) {
      await forgetHandedIn(boxes, box, mine);
      return { plan, row };
    }
    next = { ...changes, mustLook: plan.mustLook, isCrowded: true };
    if (tries === 1 && changes.frees.length === 0) continue;
    if (tries === 1) {
      mine = stillHeld(row, stoppedIn(changes.frees));
      await handIn(boxes, box, mine);
    }
    const random = Number.parseInt(version, 16) / 16 ** version.length;
    await pause(clock, backoffMs({ firstMs: 10, maxMs: 100 }, tries, random));
    const [latest, others] = await Promise.all([boxes.get(box, HOLDERS), handedIn(boxes, box)]);
    row = latest;
    const hasOwn = stillHeld(row, mine).length > 0 || mine.length === 0;
    if (hasOwn) next = { ...next, frees: [...changes.frees, ...stillHeld(row, others).map((token) => ({ token }))] };
  }
}

/**
 * Frees slots, queues claims, and gives what is free to those who have waited longest. A waiter looks again after it has
 * joined the queue, and so does whoever makes room, so neither can miss the other. Returns the holders.
 */
export async function playRound(
  context: Context,
  box: string,
  { asks, frees, claim }: Round,
): Promise<readonly Holder[]> {
  const { boxes } = context.store;
  const withdrawn = frees.flatMap(({ wasWaiting }) => wasWaiting ?? []);
  if (withdrawn.length > 0) await dequeue(boxes, box, withdrawn);
  const arrivals = asks.map(waiterOf).sort((a, b) => a.place - b.place);
  let changes: Changes = { arrivals, frees, claim, mustLook: frees.length === 0 || arrivals.length > 0 };
  for (let known = await boxes.get(box, HOLDERS); ; ) {
    const { plan, row } = await commit(context, box, known, changes);
    if (!plan) return [];
    const {
      pool: { holders },
      granted,
      waiting,
      makesRoom,
    } = plan;
    const needsTimer = changes.frees.some(({ notBefore }) => notBefore) && holders.some(([, , until]) => until);
    await Promise.all([
      grant(context, box, granted),
      enqueue(boxes, box, waiting),
      // Only a dispatcher may set a timer.
      needsTimer && tryWake(context, { runId: box }),
    ]);
    if (waiting.length === 0 && !makesRoom) return holders;
    known = waiting.length > 0 ? await boxes.get(box, HOLDERS) : row;
    changes = { arrivals: [], frees: [], claim, mustLook: true };
  }
}
