import { isPassing } from "../../base/errors.ts";
import type { RunView } from "../../run/model/public-types.ts";
import { exists, statusOf } from "../../run/model/status.ts";
import { begun, type Context, readRun } from "../journal/context.ts";
import { awaitsChildren, hasWordOnTheWay } from "../journal/family.ts";
import { knownId } from "../journal/run-ids.ts";
import { pollDelay, Wakeup } from "../ports/clock.ts";
import { viewLater } from "./position.ts";

/** How long the store may be out of reach before a caller who waits is told. The run goes on either way. */
const PATIENCE_MS = 75_000;
/** How long a caller waits for word from children. A wide map of them may bring some for as long as it lasts. */
const CHILDREN_MS = 10_000;

export const getRun = async (context: Context, runId: string): Promise<RunView> =>
  (await readRun(context, runId, (run) => viewLater(context, run)))();

/**
 * The run once it is no longer running, or as it stands when `signal` aborts. A parent sleeps from the moment that it asks
 * for a child, so it is first given time to hear of those that have ended, cannot start or are not waited for.
 */
export async function wait(context: Context, runId: string, signal?: AbortSignal): Promise<RunView> {
  const { cache, clock } = context;
  return cache.use(knownId(runId), async (cached) => {
    const wakeup = new Wakeup(clock);
    const hasStopped = (): boolean => !exists(cached.run) || statusOf(cached.run) !== "running";
    const changed = (): void => void (hasStopped() && wakeup.fire());
    const began = clock.now();
    let [delay, readAt] = [hasStopped() ? 0 : pollDelay(0), began];
    let parentSince: number | undefined;

    async function isAtRest(): Promise<boolean> {
      if (!hasStopped()) {
        parentSince = undefined;
        return false;
      }
      if (!awaitsChildren(cached.run)) return true;
      parentSince ??= clock.now();
      if (clock.now() - parentSince >= CHILDREN_MS) return true;
      const { seq } = cached.run;
      if (await hasWordOnTheWay(context.store, cached.run)) return false;
      // A letter is deleted once it is in the journal.
      await cached.refresh();
      return cached.run.seq === seq;
    }

    async function look(): Promise<(() => Promise<RunView>) | undefined> {
      // A dispatcher in this process keeps the cached run fresh.
      if (clock.now() - cached.heardAt >= delay) await cached.refresh();
      readAt = clock.now();
      return signal?.aborted || (await isAtRest()) ? viewLater(context, begun(cached.run)) : undefined;
    }

    cached.listeners.add(changed);
    signal?.addEventListener("abort", wakeup.fire);
    try {
      for (; ; await wakeup.wait(delay)) {
        const view = await cached.exclusive(look).catch((error) => {
          if (!isPassing(error) || signal?.aborted || clock.now() - readAt > PATIENCE_MS) throw error;
        });
        if (view) return await view();
        delay = pollDelay(clock.now() - began);
      }
    } finally {
      signal?.removeEventListener("abort", wakeup.fire);
      cached.listeners.delete(changed);
    }
  });
}
