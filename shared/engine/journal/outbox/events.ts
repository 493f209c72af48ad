import { isoTime } from "../../../base/time.ts";
import type { Milestone } from "../../ports/publisher.ts";
import type { OutboxKind } from "./kind.ts";

export const events: OutboxKind<Milestone> = {
  applies: ({ publisher }, { ledgers }) => publisher !== undefined && ledgers.milestones.size > 0,
  owedBy({ id: runId, origin: { key, graph }, ledgers }, seq) {
    const milestone = ledgers.milestones.get(seq);
    return milestone
      ? [{ id: `${key}-${seq}`, runId, graph, status: milestone.status, at: isoTime(milestone.at) }]
      : [];
  },
  deliver: ({ publisher }, milestones) => publisher?.publish(milestones) ?? Promise.reject(new Error("No event bus.")),
  patienceMs: 3000,
};
