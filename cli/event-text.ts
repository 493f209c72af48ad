/** Events as the terminal and the console both word them. */
import type { Actor, RunEvent } from "../shared/run/model/public-types.ts";
import { duration, someOf } from "./amounts.ts";

const WAYS: Record<Actor["via"], string> = {
  api: "",
  library: " from code",
  link: " through a link",
  callback: " through its callback URL",
  trigger: " from a trigger",
  parent: " by its parent run",
  invoke: " through a direct invoke",
};

function namesOf({ id, endUser }: Actor): string {
  if (endUser === undefined) return id ? ` by ${id}` : "";
  return `${id && id !== endUser ? ` by ${id} for` : " by"} the end user ${endUser}`;
}

export const actor = (by: Actor | undefined): string => (by ? namesOf(by) + WAYS[by.via] : "");

/** The sentence and who caused it, with times in the reader's zone. */
export const eventText = (event: RunEvent): string =>
  sentenceOf(event, (at) => new Date(at).toLocaleString()) + actor("by" in event ? event.by : undefined);

export function sentenceOf(event: RunEvent, time: (at: string) => string = String): string {
  switch (event.type) {
    case "run_started":
      return event.forkedFrom ? `Forked from step ${event.forkedFrom.step}` : "Run started";
    case "node_started":
      return `Attempt ${event.attempt} started`;
    case "node_completed":
      return `Completed in ${duration(event.durationMs)}${event.winners ? `, won by ${someOf(event.winners)}` : ""}`;
    case "branch_failed":
      return `Branch ${event.path} is out of the race`;
    case "node_failed":
      return `Attempt ${event.attempt} failed`;
    case "node_deferred":
      return `Put off: ${event.reason === "throttled" ? "Lambda was throttled" : "a deploy was under way"}`;
    case "edge_selected":
      return `Went to ${event.to}${event.route === undefined ? "" : ` by the route ${event.route}`}${event.isErrorRoute ? " by the error route" : ""}`;
    case "interrupted":
      if (event.quorum) return `Asked ${someOf(event.approvers ?? [])}, of whom ${event.quorum} must approve`;
      return event.kind === "budget" ? "Paused over budget" : `Asked ${event.approvers?.join(", ") ?? "for an answer"}`;
    case "approvers_changed":
      return `Now asking ${event.approvers ? event.approvers.join(", ") || "nobody" : "anyone"}`;
    case "voted":
      return event.value ? "Voted yes" : "Voted no";
    case "resumed":
      return "Answered";
    case "retry_scheduled":
      return `Next attempt in ${duration(Date.parse(event.until) - Date.parse(event.at))}`;
    case "sleep_started":
      return `Sleeping until ${time(event.until)}`;
    case "signal_awaited":
      return `Waiting for the signal ${event.signal}${event.until ? ` until ${time(event.until)}` : ""}`;
    case "child_started":
      return `${event.isAwaited ? "Waiting for" : "Started"} the child run ${event.child} of ${event.graph}`;
    case "slot_awaited":
      return `Waiting for a slot in the pool ${event.pool}`;
    case "timed_out":
      return "Timed out";
    case "signal_received":
      return `${event.dropped ? "Dropped signal" : "Signal"} ${event.signal} sent${event.path ? ` to ${event.path}` : ""}`;
    case "link_created":
      return `Link made${event.approver ? ` for ${event.approver}` : ""}`;
    case "notice_sent":
      return event.reminder > 0 ? `Reminder ${event.reminder} sent` : "Notice sent";
    case "notice_failed":
      return `${event.reminder > 0 ? `Reminder ${event.reminder}` : "Notice"} failed: ${event.message}`;
    case "undo_started":
      return `Undo path started at ${event.to}, as the run ${event.outcome === "failed" ? "failed" : "was cancelled"}`;
    case "graph_adopted":
      return `${event.migrated ? "Migrated" : "Moved"} to a new version of the graph`;
    case "run_blocked":
      return "Run blocked";
    case "run_redriven":
      return "Redriven";
    case "run_completed":
      return "Run completed";
    case "run_failed":
      return "Run failed";
    case "run_cancelled":
      return "Run cancelled";
  }
}
