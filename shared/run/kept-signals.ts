/** Carries the signals that a run keeps across a deploy. */
import { quote } from "../graph/errors.ts";
import { type Graph, graphsWithin } from "../graph/graph.ts";
import { own } from "../graph/json.ts";
import type { SignalSpec } from "../graph/spec.ts";
import { hasMail } from "./fold-waits.ts";
import { misfit, pendingMigrations } from "./migrate.ts";
import type { Run, Versions } from "./model.ts";

/** A kept signal's new name, or null if it is dropped. */
export type SignalMove = readonly [from: string, to: string | null];

export const keptSignals = (run: Run): string[] =>
  [...run.ledgers.mailboxes.keys()].filter((name) => hasMail(run, name));

export const signalNodes = (root: Graph): { graph: Graph; spec: SignalSpec }[] =>
  [...graphsWithin(root)].flatMap((graph) =>
    graph.spec.nodes.flatMap((spec) => (spec.kind === "signal" ? { graph, spec } : [])),
  );

export function fitSignals(graph: Graph, versions: Versions, kept: readonly string[]): SignalMove[] {
  if (kept.length === 0) return [];
  const taken = new Set(signalNodes(graph).map(({ spec }) => spec.signal));
  return kept.flatMap((from): SignalMove[] => {
    let to = from;
    for (const { renameSignals, dropSignals } of pendingMigrations(graph, versions)) {
      to = own(renameSignals, to) ?? to;
      if (dropSignals?.includes(to)) return [[from, null]];
    }
    if (!taken.has(to)) {
      misfit(
        graph,
        `It keeps signal ${quote(to)}, which no node takes. Add a migration with renameSignals or dropSignals.`,
      );
    }
    return to === from ? [] : [[from, to]];
  });
}
