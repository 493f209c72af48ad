import { backoffMs } from "../../base/backoff.ts";
import { isPassing } from "../../base/errors.ts";
import { liveOwner, nextWork } from "../../run/model/status.ts";
import type { CachedRun } from "../journal/cached-run.ts";
import type { Context } from "../journal/context.ts";
import { isPool } from "../journal/pools/pool.ts";
import { tryWake } from "../journal/write.ts";
import { pause } from "../ports/clock.ts";
import type { Wake } from "../ports/waker.ts";
import { SECOND_LOOK_MS } from "./detached-attempt.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Durations } from "./offers.ts";
import type { DispatchRequest, DispatchResult } from "./request.ts";
import { tendPool } from "./tend-pool.ts";
import { FOLLOW_MS } from "./waiting.ts";

export interface Dispatching {
  /** Drives a run as far as it goes. After a rejection, call it again under the same name. */
  dispatch(request: DispatchRequest): Promise<DispatchResult>;
  /** All that a function which lives until `deadline` does for one wake, including the next wake. */
  serve(wake: Wake, deadline: number, owner?: string): Promise<void>;
  /** Gives nodes in flight `graceMs` to end, aborts the rest, and releases every run. */
  stop(graceMs: number): Promise<void>;
}

/** Reads of a journal whose newest entry is still on its way, over about a second. */
const OUTRUN_READS = 6;
/** After these, the run waits for the sweeper. */
const TRIES = 4;

/** Brings the run up to date for a dispatcher that has yet to claim it. */
async function arrive(
  { clock }: Context,
  cached: CachedRun,
  { owner, deadline, seq = 0 }: DispatchRequest,
): Promise<void> {
  const refresh = (): Promise<void> => cached.exclusive(() => cached.refresh());
  await cached.exclusive(() => {
    const [{ run, heardAt }, now] = [cached, clock.now()];
    // Woken by this very process, it need not read before its claim, which is conditional anyway.
    return now - heardAt < FOLLOW_MS && !run.owner && nextWork(run, now) <= now ? undefined : cached.refresh();
  });
  for (let reads = 1; cached.run.seq < seq && reads <= OUTRUN_READS; reads++)
    await pause(clock, backoffMs({ firstMs: 20 }, reads)).then(refresh);
  // A lease also runs out while the store is down. A long-lived host allows for that in its sweeps.
  const hasLapsed = (cached.run.owner?.name ?? owner) !== owner && !liveOwner(cached.run, clock.now());
  if (hasLapsed && deadline !== undefined) await pause(clock, SECOND_LOOK_MS).then(refresh);
}

export function createDispatching(context: Context): Dispatching {
  const { clock, cache } = context;
  const active = new Map<Dispatcher, Promise<unknown>>();
  const durations = new Durations();

  async function dispatch(request: DispatchRequest): Promise<DispatchResult> {
    if (isPool(request.runId)) return tendPool(context, request.runId);
    for (;;) {
      const result = await cache.use(request.runId, (cached) => {
        const dispatcher = new Dispatcher(context, cached, request, durations);
        const ended = arrive(context, cached, request).then(() => dispatcher.run());
        active.set(dispatcher, ended);
        return ended.finally(() => active.delete(dispatcher));
      });
      if (!result.hasNews) return result;
    }
  }

  return {
    dispatch,
    async serve({ runId, seq }, deadline, owner = clock.randomId().slice(0, 12)) {
      for (let tries = 1; ; tries++) {
        try {
          const { wakeAt: at } = await dispatch({ runId, owner, deadline, seq });
          return at === undefined ? undefined : await tryWake(context, { runId, at });
        } catch (error) {
          if (tries === TRIES || !isPassing(error)) throw error;
          await pause(clock, backoffMs({ firstMs: 500 }, tries));
        }
      }
    },
    async stop(graceMs) {
      for (const dispatcher of active.keys()) dispatcher.stop(graceMs);
      await Promise.allSettled(active.values());
    },
  };
}
