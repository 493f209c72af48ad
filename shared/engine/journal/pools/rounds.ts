/** A process plays one round at a time on each pool, with all the changes that have come in since the last. */
import { memoize } from "../../../base/memoize.ts";
import type { Claim, FreedClaim } from "../../../run/model/across-runs.ts";
import type { Context } from "../context.ts";
import { boxOf, playRound, type Round } from "./pool.ts";

export type PoolChange =
  | ({ readonly kind: "ask" } & Round["asks"][number])
  | ({ readonly kind: "free"; readonly claim: Claim } & Pick<FreedClaim, "notBefore" | "ticket" | "wasWaiting">);

interface Next {
  /** Until the round begins. */
  changes?: PoolChange[];
  readonly ended: Promise<unknown>;
}

const roundsOf = memoize((_: Context) => new Map<string, Next>());

function roundOf(changes: readonly PoolChange[]): Round {
  const frees = changes.flatMap((change) => (change.kind === "free" ? change : []));
  const over = new Set(frees.map(({ claim }) => claim.token));
  return {
    asks: changes.flatMap((change) => (change.kind === "ask" && !over.has(change.claim.token) ? change : [])),
    frees: frees.map(({ claim, notBefore, ticket, wasWaiting }) => ({
      token: claim.token,
      notBefore,
      ticket,
      wasWaiting: wasWaiting && claim,
    })),
    claim: changes[0]?.claim,
  };
}

export function changePool(context: Context, change: PoolChange): Promise<unknown> {
  const [rounds, box] = [roundsOf(context), boxOf(change.claim)];
  const last = rounds.get(box);
  if (last?.changes) {
    last.changes.push(change);
    return last.ended;
  }
  async function play(): Promise<void> {
    await last?.ended.catch(() => {});
    const { changes = [] } = next;
    next.changes = undefined;
    try {
      await playRound(context, box, roundOf(changes));
    } finally {
      if (rounds.get(box) === next) rounds.delete(box);
    }
  }
  const next: Next = { changes: [change], ended: play() };
  rounds.set(box, next);
  return next.ended;
}
