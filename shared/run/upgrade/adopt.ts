import { MilepostError } from "../../base/errors.ts";
import { isSame } from "../../base/json.ts";
import type { Graph } from "../../graph/model/graph.ts";
import type { RunError } from "../../graph/model/handler.ts";
import { deliverKept } from "../decide/deliver-signals.ts";
import { countVotes } from "../decide/quorum.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import { snapshotCursor } from "../fold/snapshot.ts";
import { inOrder } from "../model/cursors.ts";
import { findByOf } from "../model/finding.ts";
import { fullQueues, type SignalMove } from "../model/kept-signals.ts";
import type { Run } from "../model/run.ts";
import type { CursorSnapshot } from "../model/snapshot-types.ts";
import { readdress } from "./deployed-approvers.ts";
import { fitKey } from "./fit-key.ts";
import { fitSignals, migrateKept } from "./fit-signals.ts";
import { type Adoption, adoptTree } from "./fit-tree.ts";
import { migrationsTo, type PastMigrations } from "./rollback.ts";

/** The graph that a run should be on, or why there is none. */
export type Deployed = Graph | RunError;

export const isDeployed = (deployed: Deployed): deployed is Graph => "hash" in deployed;

/** All that adoption needs to know of a run. */
export interface Candidate {
  readonly tree: CursorSnapshot;
  readonly keptSignals: readonly string[];
  readonly migrations?: PastMigrations;
  /** The field that holds its key. */
  readonly keyField?: string;
}

export const candidateOf = (run: Run, migrations: PastMigrations): Candidate => ({
  tree: snapshotCursor(run.root),
  keptSignals: fullQueues(run),
  migrations,
  keyField: run.findBy?.key,
});

export function tryAdoption(
  deployed: Deployed,
  { tree, keptSignals, migrations = {}, keyField }: Candidate,
): (Adoption & { signals: SignalMove[] }) | RunError {
  if (!isDeployed(deployed)) return deployed;
  try {
    const adoption = adoptTree(deployed, tree, migrations);
    const pending = migrationsTo(deployed, deployed.id, tree.versions, migrations);
    if (keyField !== undefined) fitKey(deployed, pending, keyField, { before: tree, after: adoption.tree });
    return { ...adoption, signals: fitSignals(deployed, adoption.tree, pending, keptSignals, migrations) };
  } catch (error) {
    if (error instanceof MilepostError) return { code: error.code, message: error.message };
    throw error;
  }
}

export const isOnGraph = (run: Run, graph: Graph): boolean => graph.hash === run.shape && !run.blocked;

/** Puts the run on the deployed graph, or says why it does not fit. `notifies` is whether the app has the hook. */
export function adoptGraph(
  entry: PendingEntry,
  deployed: Deployed,
  past: PastMigrations,
  notifies: boolean,
): RunError | undefined {
  const { run } = entry;
  const candidate = candidateOf(run, past);
  const result = tryAdoption(deployed, candidate);
  if ("code" in result) return result;
  const graph = deployed as Graph;
  const refusal = entry.attempt(() => {
    const tree = isSame(candidate.tree, result.tree) ? undefined : result.tree;
    const signals = result.signals.length > 0 ? result.signals : undefined;
    const migrated = run.ledgers.signals.size > 0 ? migrateKept(run, graph, result.signals, past) : [];
    const values = migrated.length > 0 ? migrated : undefined;
    const move = { from: run.shape, to: graph.hash, migrated: result.migrated, findBy: findByOf(graph) };
    entry.add({ t: "adopt", ...move, tree, signals, values });
    readdress(entry, { graph, past }, run.openInterrupts.values(), notifies);
    for (const cursor of inOrder(run.openInterrupts.values())) countVotes(entry, graph, cursor);
    deliverKept(entry, graph);
  });
  return refusal && { code: refusal.code, message: refusal.message };
}
