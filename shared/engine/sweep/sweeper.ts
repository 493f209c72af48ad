import pMap from "p-map";
import { exists } from "../../run/model/status.ts";
import { isForeign } from "../journal/adoption.ts";
import type { Context } from "../journal/context.ts";
import { deliverParcel, isParcel } from "../journal/parcels.ts";
import { isPool } from "../journal/pools/pool.ts";
import { observeFault } from "../ports/observer.ts";
import type { Head } from "../ports/store.ts";
import { reviewWaiting } from "./review-waiting.ts";
import { isBox, sweepBox } from "./sweep-boxes.ts";
import { sweepRun } from "./sweep-run.ts";

export interface SweepOptions {
  /** For a host that has just started: looks at every run with a due time, and wakes its own without waiting. */
  readonly restartedOwner?: string;
  /** For a host that has been given a new app, whose pools may have other sizes. */
  readonly poolsOnly?: boolean;
  /** Takes up no further run after this time. */
  readonly deadline?: number;
}

export interface SweepResult {
  readonly woken: number;
  readonly failed: number;
}

/** Few enough that a burst of timers stays under the rate limit of StartExecution. */
const AT_ONCE = 6;
/** A deployment that has left a run due for this long is gone. */
const DEPLOYMENT_MS = 60 * 60_000;

/** Whether the head alone says all that a host which has just started needs to know: when to look again. */
function isOnlyWaiting({ mark, settled, listing, dueAt = 0 }: Head, now: number): boolean {
  // A paused run that is due within a minute may have a notice in flight.
  return mark === settled && (listing?.status === "sleeping" || (listing?.status === "paused" && dueAt > now + 60_000));
}

async function visit(context: Context, runId: string, { restartedOwner }: SweepOptions): Promise<boolean> {
  const { app, clock, store, cache, waker } = context;
  if (isBox(runId)) return sweepBox(context, runId);
  // The index may be stale.
  const head = await store.heads.get(runId);
  if (head?.dueAt === undefined) return false;
  if (isParcel(runId)) return deliverParcel(context, head).then(() => false);
  // Only the deployment can send these events, and settling the run here would hide it from that sweeper.
  if (head.behind?.events !== undefined && !context.publisher && head.dueAt > clock.now() - DEPLOYMENT_MS) return false;
  const graph = head.listing?.graph;
  // This spares the read of a run that cannot be this app's.
  if (context.ownGraphsOnly && graph && !app.submitted && !app.graphs.some(({ id }) => id === graph)) return false;
  if (head.dueAt > clock.now()) {
    if (restartedOwner === undefined) return false;
    if (isOnlyWaiting(head, clock.now())) return waker.wake({ runId, at: head.dueAt }).then(() => false);
  }
  return cache.fresh(runId, async (cached) =>
    exists(cached.run) && (await isForeign(context, cached.run))
      ? false
      : sweepRun(context, cached, head, restartedOwner),
  );
}

/** Wakes what is due. One run's fault never holds up the others. */
export async function sweep(context: Context, options: SweepOptions = {}): Promise<SweepResult> {
  const { clock, store, observer } = context;
  const result = { woken: 0, failed: 0 };
  async function* due(): AsyncGenerator<string> {
    const horizon = options.restartedOwner === undefined ? clock.now() : Number.MAX_SAFE_INTEGER;
    const boxes = new Set<string>();
    for await (const runId of store.heads.due(horizon)) {
      if (clock.now() >= (options.deadline ?? Infinity)) return;
      // A mailbox is due once for each letter.
      if (!boxes.has(runId) && (!options.poolsOnly || isPool(runId))) yield runId;
      if (isBox(runId)) boxes.add(runId);
    }
  }
  async function sweepOne(runId: string): Promise<void> {
    try {
      if (await visit(context, runId, options)) result.woken += 1;
    } catch (error) {
      result.failed += 1;
      observeFault(observer, "Run not swept", runId, error);
    }
  }
  await pMap(due(), sweepOne, { concurrency: AT_ONCE });
  if (result.woken > 0) observer?.metric("RunsSwept", result.woken);
  if (options.restartedOwner === undefined && !options.poolsOnly) await reviewWaiting(context, options.deadline);
  return result;
}
