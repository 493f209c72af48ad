import type { Graph } from "../../graph/model/graph.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import { nodeAt } from "../model/graph-position.ts";
import type { Cursor, InterruptWait, Wait } from "../model/run.ts";

/** What one decision of the dispatcher works with. */
export interface Decision {
  readonly entry: PendingEntry;
  readonly graph: Graph;
  /** Whether the app has a `notify` hook. */
  readonly notifies: boolean;
  /** How long a task may take and still end before the dispatcher does. */
  readonly timeLeftMs: number;
  /** Places in pools' queues, which rise also within a millisecond. */
  readonly nextPlace?: () => number;
  /** Cursors whose node this decision starts. */
  readonly started: Cursor[];
  /** Something could have started, had there been time. */
  stalled: boolean;
  /** For now, cursors move only as far as their next action. */
  holdsAttempts?: boolean;
}

/** Begins the wait of the cursor's own node. */
export function startWait({ entry, graph }: Decision, cursor: Cursor, wait: Wait, notify?: true): void {
  const { kind } = nodeAt(graph, cursor).spec;
  const stored = kind === wait.kind ? wait : { ...wait, of: kind };
  entry.add({ t: "wait", c: cursor.id, node: cursor.node, wait: stored, notify });
}

export function openInterrupt(
  decision: Decision,
  cursor: Cursor,
  interrupt: Omit<InterruptWait, "id" | "createdAt">,
): void {
  const { entry, notifies } = decision;
  const { origin, interruptCount } = entry.run;
  const wait = { ...interrupt, id: `i${origin?.key.slice(0, 8)}-${interruptCount + 1}`, createdAt: entry.at };
  const notify = (notifies && wait.kind !== "interrupt") || undefined;
  if (wait.kind === "approval") startWait(decision, cursor, wait, notify);
  else entry.add({ t: "wait", c: cursor.id, node: wait.node, wait, notify });
}
