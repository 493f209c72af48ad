import type { AttemptId } from "../../run/decide/decide.ts";
import type { Claim } from "../../run/model/across-runs.ts";
import type { Run } from "../../run/model/run.ts";
import { isCurrent, STOP_MS } from "../../run/model/status.ts";
import { CUT_OFF, type TaskResult } from "../../run/model/task-result.ts";
import type { Context } from "../journal/context.ts";
import { changePool } from "../journal/pools/rounds.ts";
import type { Execution } from "../node/call-handler.ts";
import { Wakeup } from "../ports/clock.ts";
import { observeFault } from "../ports/observer.ts";

/** Most attempts stop sooner than this, and need no more time than their run has given them. */
const FIRST_MS = 500;

interface Watched {
  readonly claim: Claim;
  readonly ended: Promise<TaskResult>;
  /** Once its time is up: the end of its handler, if that is in this thread. */
  overrun?: Promise<void>;
}

/**
 * An attempt that was cut off may go on for a while, or ignore its signal altogether. The process that launched it keeps
 * its slot for as long as it sees it running, and frees the slot as soon as it sees it stop. A handler may hang for
 * good, so one that outlasts its timeout is waited for only so long.
 */
async function holdSlot(context: Context, runId: string, watched: Watched): Promise<void> {
  const { claim, ended } = watched;
  const { clock, observer } = context;
  const wakeup = new Wakeup(clock);
  const change = (notBefore?: number): Promise<unknown> =>
    changePool(context, { kind: "free", claim, notBefore }).catch((error) =>
      observeFault(observer, "Slot not freed", runId, error),
    );
  let result: TaskResult | undefined;
  void ended.then((known) => {
    result = known;
    wakeup.fire();
  });
  for (await wakeup.wait(FIRST_MS, true); !result; await wakeup.wait(STOP_MS / 3, true))
    await change(clock.now() + STOP_MS);
  // A call that has failed does not show that its node has stopped.
  if (result.kind === "crashed") return;
  let isRunning = watched.overrun !== undefined;
  void watched.overrun?.then(() => {
    isRunning = false;
    wakeup.fire();
  });
  const end = clock.now() + STOP_MS;
  while (isRunning && clock.now() < end) await wakeup.wait(end - clock.now(), true);
  if (!isRunning) await change();
}

/** The attempts with a slot that one dispatcher has launched, until they have stopped. */
export class Lingering {
  readonly #context: Context;
  readonly #onEnd: () => void;
  readonly #watched = new Map<AttemptId, Watched>();
  #size = 0;

  constructor(context: Context, onEnd: () => void) {
    this.#context = context;
    this.#onEnd = onEnd;
  }

  /** How many slots it is holding for attempts that their run no longer waits for. */
  get size(): number {
    return this.#size;
  }

  watch(task: AttemptId, claim: Claim, execution: Execution): Execution {
    return async (abort) => {
      const ended = execution(abort, (settled) => {
        watched.overrun = settled;
      });
      const watched: Watched = { claim, ended: ended.catch(() => CUT_OFF) };
      this.#watched.set(task, watched);
      const result = await ended.finally(() => {
        if (!watched.overrun) this.forget(task);
      });
      return watched.overrun && result.kind === "timed_out" ? { ...result, runsOn: true } : result;
    };
  }

  forget(task: AttemptId): void {
    this.#watched.delete(task);
  }

  /** Takes over the slots of the attempts that the stored run has done with. */
  follow(run: Run): void {
    for (const [task, watched] of this.#watched) {
      if (isCurrent(run, task)) continue;
      this.forget(task);
      this.#size += 1;
      void holdSlot(this.#context, run.id, watched).then(() => {
        this.#size -= 1;
        this.#onEnd();
      });
    }
  }
}
