import type { FreedClaim } from "../../../run/model/across-runs.ts";
import { changePool, type PoolChange } from "../pools/rounds.ts";
import type { OutboxKind } from "./kind.ts";

export const toFreeing = ({ claim, notBefore, ticket, wasWaiting }: FreedClaim): PoolChange => ({
  kind: "free",
  claim,
  notBefore,
  ticket,
  wasWaiting,
});

/** A run's requests for slots, and the slots that it has done with. */
export const claims: OutboxKind<PoolChange> = {
  applies: (_, { awaiting, ledgers }) => awaiting.size + ledgers.freed.size > 0,
  owedBy: ({ id: runId, origin, asked, ledgers }, seq) => [
    ...(ledgers.freed.get(seq) ?? []).map(toFreeing),
    ...[...(asked.get(seq)?.values() ?? [])].flatMap(({ wait }): PoolChange[] =>
      wait?.kind === "pool" ? [{ kind: "ask", claim: wait.claim, runId, graph: origin.graph }] : [],
    ),
  ],
  deliver: (context, changes) => Promise.all(changes.map((change) => changePool(context, change))),
  isPrompt: true,
};
