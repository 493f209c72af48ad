/** The ports of a process that dies at one write. From then on no call of its returns, and no timer of its fires. */
import { quote } from "../base/errors.ts";
import type { Clock } from "../engine/ports/clock.ts";
import type { LogId, Slot, Store } from "../engine/ports/store.ts";
import { eventsOf } from "../run/fold/events.ts";
import { intercept, WRITES } from "./intercept.ts";

interface CrashPoint {
  /** Counted from 0, which is the run's first entry. */
  readonly write: number;
  readonly when: "before" | "after";
}

/** A crash also changes the random ids that are made after it, such as a child run's keys. One fault does only that. */
export type Fault = CrashPoint | "other ids";

export interface CrashingPorts {
  readonly store: Store;
  readonly clock: Clock;
  readonly died: Promise<void>;
  /** What each write held, up to the last. */
  readonly writes: readonly string[];
}

function describeSlot(log: LogId, slot: Slot): string {
  if (log.kind === "chunks") return "chunks";
  if (slot.body.startsWith("@")) return "a large entry";
  const events = eventsOf(JSON.parse(slot.body), 0).filter(({ type }) => type !== "edge_selected");
  const words = events.map(
    (event) => `${"node" in event ? `${event.node} ` : ""}${event.type.replace("node_", "").replace("_", " ")}`,
  );
  return [...new Set(words)].join(", ") || "an entry with no event";
}

export function crashingPorts({ store, clock }: { store: Store; clock: Clock }, fault?: Fault): CrashingPorts {
  const point = fault === "other ids" ? undefined : fault;
  const writes: string[] = [];
  const childGraphs = new Map<string, string>();
  function describeWrite(name: string, args: unknown[]): string {
    if (name !== "logs.append") return name;
    const [log, slot] = args as [LogId, Slot];
    if (slot.begins && writes.length > 0) childGraphs.set(log.runId, slot.begins.graph);
    const graph = childGraphs.get(log.runId);
    return describeSlot(log, slot) + (graph === undefined ? "" : `, in a child of graph ${quote(graph)}`);
  }
  let dead = false;
  let announce: () => void;
  const died = new Promise<void>((resolve) => {
    announce = resolve;
  });
  return {
    died,
    writes,
    clock: { ...clock, after: (ms, callback) => clock.after(ms, () => dead || callback()) },
    store: intercept(store, async (name, call, args) => {
      const never = new Promise(() => {});
      if (dead) return never;
      const counts = writes.length === 0 ? name === "logs.append" : WRITES.has(name);
      if (counts && writes.length === 0 && fault === "other ids") clock.randomId();
      if (counts && writes.push(describeWrite(name, args)) - 1 === point?.write) {
        dead = true;
        if (point.when === "after") await call();
        announce();
        return never;
      }
      const result = await call();
      return dead ? never : result;
    }),
  };
}
