import type { Entry } from "../../run/model/facts.ts";

export type MetricName =
  | "RunsStarted"
  | "RunsCompleted"
  | "RunsFailed"
  | "RunsCancelled"
  | "RunsBlocked"
  | "RunsSwept"
  | "RunsStranded"
  | "Takeovers"
  | "NoticesOverdue"
  | "StepTime"
  | "SlotWaitTime";

/** Gets ids, codes and counts. Never state, answers or tokens. */
export interface Observer {
  log(level: "info" | "warn" | "error", message: string, fields: Record<string, string | number | undefined>): void;
  /** Those that end in `Time` are in milliseconds; the rest are counts. */
  metric(name: MetricName, value: number): void;
}

const ENDINGS = { completed: "RunsCompleted", failed: "RunsFailed", cancelled: "RunsCancelled" } as const;

/** Logs and counts a stored entry. Messages are left out, since a node may have put state in one. */
export function observeEntry(observer: Observer | undefined, runId: string, { facts }: Entry): void {
  if (!observer) return;
  const count = (name: MetricName): void => observer.metric(name, 1);
  for (const fact of facts) {
    if (fact.t === "started") {
      count("RunsStarted");
      observer.log("info", "Run started", { runId, graph: fact.graph });
    } else if (fact.t === "done") {
      const { step, node, attempt, ms } = fact;
      if (fact.delta) observer.metric("StepTime", ms);
      observer.log("info", "Step stored", { runId, step, node, attempt, ms });
    } else if (fact.t === "fault") {
      const { step, node, attempt, error } = fact;
      observer.log("warn", "Attempt failed", { runId, step, node, attempt, code: error.code });
    } else if (fact.t === "defer")
      observer.log("warn", "Node deferred", { runId, step: fact.step, reason: fact.reason });
    else if (fact.t === "grant") observer.metric("SlotWaitTime", fact.ms);
    else if (fact.t === "unnotified") observer.log("warn", "Notice failed", { runId, interruptId: fact.id });
    else if (fact.t === "block") observer.log("error", "Run blocked", { runId, code: fact.error.code });
    else if (fact.t === "end") {
      count(ENDINGS[fact.ending.status]);
      observer.log("info", `Run ${fact.ending.status}`, { runId, code: fact.ending.error?.code });
    }
  }
}

/** For a fault that something else makes good, such as the sweeper. */
export function observeFault(observer: Observer | undefined, message: string, runId: string, error: unknown): void {
  const { name, code } = (error ?? {}) as { name?: string; code?: string };
  observer?.log("error", message, { runId, error: name, code });
}
