import pMap from "p-map";
import { inboxKey, yetToVote } from "../../../run/model/names.ts";
import type { InterruptRecord } from "../../../run/model/run.ts";
import type { BegunRun } from "../../../run/model/status.ts";
import type { Posting } from "../../ports/store.ts";
import type { OutboxKind } from "./kind.ts";

/** The inbox rows of an interrupt that one entry puts there or takes away. A vote touches only the voter's. */
function rowsOf(
  { id: runId, origin, ledgers }: BegunRun,
  interruptId: string,
  seq: number,
): { posting: Posting; isOpen: boolean }[] {
  const record = ledgers.interrupts.get(interruptId) as InterruptRecord;
  const { approvers = [], former = [], votes = [], createdAt, closed, openedSeq, closedSeq = openedSeq } = record;
  const open = new Set(closed ? [] : yetToVote(record)?.map(inboxKey));
  const names =
    closedSeq === seq ? [...approvers, ...former] : votes.filter((vote) => vote.seq === seq).map(({ by }) => by);
  return [...new Set(names.map(inboxKey))].map((approver) => ({
    posting: { runId, interruptId, approver, graph: origin.graph, createdAt },
    isOpen: open.has(approver),
  }));
}

export const inbox: OutboxKind<{ posting: Posting; isOpen: boolean }> = {
  applies: (_, { addressed }) => addressed.size > 0,
  owedBy: (run, seq) => [...(run.addressed.get(seq)?.keys() ?? [])].flatMap((id) => rowsOf(run, id, seq)),
  deliver: ({ store: { heads } }, rows) =>
    pMap(rows, ({ isOpen, posting }) => (isOpen ? heads.post(posting) : heads.unpost(posting)), { concurrency: 16 }),
};
