import type { Claim } from "../../run/model/across-runs.ts";
import { STOP_MS } from "../../run/model/status.ts";
import type { TaskResult } from "../../run/model/task-result.ts";
import type { Context } from "../journal/context.ts";
import { changePool } from "../journal/pools/rounds.ts";
import { Wakeup } from "../ports/clock.ts";
import { observeFault } from "../ports/observer.ts";

/** Most attempts stop sooner than this, and need no more time than their run has given them. */
const FIRST_MS = 500;

/**
 * An attempt that was cut off may go on for a while, or ignore its signal altogether. The process that launched it keeps
 * its slot for as long as it sees it running, and frees the slot as soon as it sees it stop.
 */
export async function holdSlotUntil(
  context: Context,
  runId: string,
  claim: Claim,
  ended: Promise<TaskResult>,
): Promise<void> {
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
  if (result.kind !== "crashed") await change();
}
