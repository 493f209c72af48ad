import { MilepostError } from "../graph/errors.ts";
import type { Graph } from "../graph/graph.ts";
import type { RunError } from "../graph/handler.ts";
import { type Adoption, adoptTree, isSameTree } from "./adopt.ts";
import type { Draft } from "./draft.ts";
import { fitSignals, keptSignals, type SignalMove } from "./kept-signals.ts";
import { type CursorSnapshot, snapshotCursor } from "./snapshot.ts";

/** The graph that a run should be on, or why there is none. */
export type Deployed = Graph | RunError;

export const isGraph = (deployed: Deployed): deployed is Graph => "hash" in deployed;

export function tryAdoption(
  deployed: Deployed,
  tree: CursorSnapshot,
  kept: readonly string[],
): (Adoption & { signals: SignalMove[] }) | RunError {
  if (!isGraph(deployed)) return deployed;
  try {
    return { ...adoptTree(deployed, tree), signals: fitSignals(deployed, tree.versions, kept) };
  } catch (error) {
    if (error instanceof MilepostError) return { code: error.code, message: error.message };
    throw error;
  }
}

/** Puts the run on the deployed graph and returns that, or blocks the run. */
export function align(draft: Draft, deployed: Deployed): Graph | undefined {
  const { run } = draft;
  if (isGraph(deployed) && deployed.hash === run.shape && !run.blocked) return deployed;
  const before = snapshotCursor(run.root);
  const result = tryAdoption(deployed, before, keptSignals(run));
  if ("code" in result) {
    if (run.blocked?.message !== result.message) draft.add({ t: "block", error: result });
    return undefined;
  }
  const graph = deployed as Graph;
  const tree = isSameTree(before, result.tree) ? undefined : result.tree;
  const signals = result.signals.length > 0 ? result.signals : undefined;
  draft.add({ t: "adopt", from: run.shape, to: graph.hash, migrated: result.migrated, tree, signals });
  return graph;
}
