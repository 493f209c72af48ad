/** A pool is woken to free the slots of attempts that were cut off, once they have stopped or their time is up. */
import pMap from "p-map";
import { STAY_MS } from "../../run/decide/decide.ts";
import { noteIn } from "../journal/attempt-item.ts";
import type { Context } from "../journal/context.ts";
import { type Holder, playRound, type Round } from "../journal/pools/pool.ts";
import { pause } from "../ports/clock.ts";
import type { DispatchResult } from "./request.ts";

const LOOK_MS = 500;

/** An item that was fenced is final too, but still holds its function's last claim. */
async function freeIfStopped({ store }: Context, [token, runId, , ticket]: Holder): Promise<Round["frees"]> {
  if (!ticket) return [];
  const item = await store.attempts.get(runId, ticket);
  return item?.isFinal && noteIn(item, ticket).until === undefined ? [{ token }] : [];
}

export async function tendPool(context: Context, box: string): Promise<DispatchResult> {
  const { clock } = context;
  for (let frees: Round["frees"] = []; ; ) {
    const holders = await playRound(context, box, { asks: [], frees });
    const wakeAt = Math.min(...holders.map(([, , until = Infinity]) => until));
    if (wakeAt === Infinity) return {};
    const isWatching = holders.some(([, , , ticket]) => ticket);
    if (!isWatching && wakeAt > clock.now() + STAY_MS) return { wakeAt };
    await pause(clock, Math.min(wakeAt - clock.now(), isWatching ? LOOK_MS : Infinity));
    frees = (await pMap(holders, (holder) => freeIfStopped(context, holder), { concurrency: 16 })).flat();
  }
}
