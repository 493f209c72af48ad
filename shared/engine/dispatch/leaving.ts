/** What a dispatcher does after its last entry. */
import { type BegunRun, exists, isLeft, nextWork, statusOf } from "../../run/model/status.ts";
import type { CachedRun } from "../journal/cached-run.ts";
import type { Context } from "../journal/context.ts";
import { trySettle } from "../journal/heads.ts";
import type { DispatchResult } from "./request.ts";
import type { Waiting } from "./waiting.ts";

/** Settles the run's head, and says when it next needs a dispatcher. The run must be held. */
export async function leave(context: Context, run: BegunRun, { isStopping }: Waiting): Promise<DispatchResult> {
  // A process that is closing will wake no successor. A run with detached attempts stays due as it is.
  if (!isLeft(run)) await trySettle(context, run, isStopping ? 0 : undefined);
  const wakeAt = nextWork(run, context.clock.now());
  const isRunning = statusOf(run) === "running" && !isLeft(run);
  const queued = isRunning && run.awaiting.size > 0 ? { isQueued: true as const } : {};
  if (wakeAt === Infinity) return queued;
  return isRunning ? { ...queued, wakeAt, isRunning } : { wakeAt };
}

/** Others may use the run while its deliveries are under way, which for a map of children takes seconds. */
export async function deliverAndLeave(context: Context, cached: CachedRun, waiting: Waiting): Promise<DispatchResult> {
  const { courier } = waiting;
  for (;;) {
    await courier.ended();
    const result = await cached.exclusive(async () => {
      const { run } = cached;
      if (exists(run)) await courier.send(run);
      return courier.isBusy ? undefined : exists(run) ? leave(context, run, waiting) : {};
    });
    if (result) return result;
  }
}

/** Looks for news whose wake may have met this dispatcher as the owner. `forClaims` waits for its detached attempts to start. */
export async function seeOff(
  cached: CachedRun,
  waiting: Waiting,
  result: DispatchResult,
  forClaims: () => Promise<void>,
): Promise<DispatchResult> {
  const { detached, mailbox } = waiting;
  // It can store nothing. What its attempts have to say keeps until a deploy frees it.
  if (cached.run.blocked) return result;
  if (detached.size > 0) await forClaims();
  const hasLetters = mailbox.isInUse && (await mailbox.lookAgain(cached.run));
  if ((hasLetters || detached.hasNews) && !waiting.isStopping) return { hasNews: true };
  return result.wakeAt !== undefined && detached.hasAlarm(result.wakeAt) ? {} : result;
}
