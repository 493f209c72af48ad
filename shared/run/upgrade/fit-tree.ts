/** Fits a run's tree of cursors to another graph, or says why it cannot. `milepost check` uses it too. */

import { messageOf, quote } from "../../base/errors.ts";
import { isSame, type Json } from "../../base/json.ts";
import type { MapSpec } from "../../graph/kinds/map.ts";
import type { Field, Graph, GraphNode } from "../../graph/model/graph.ts";
import { renamed } from "../../graph/model/migrations.ts";
import { type Delta, toSet } from "../../graph/model/patch.ts";
import { END, type NodeSpec } from "../../graph/model/spec.ts";
import { checkedAt, entering } from "../decide/border.ts";
import { behaviourOf } from "../decide/kinds/index.ts";
import { outcomeDelta } from "../decide/waits.ts";
import { laneIndex } from "../model/cursors.ts";
import { type Values, withChanges } from "../model/field-values.ts";
import { laneOf, lanesOf } from "../model/graph-position.ts";
import { addressOf, queueOf } from "../model/kept-signals.ts";
import { isInterruptWait, type Lane, type Wait, type WaitOutcome } from "../model/run.ts";
import type { CursorSnapshot, GroupSnapshot } from "../model/snapshot-types.ts";
import { fitLanes, nodeNameIn } from "./fit-lanes.ts";
import { fitValue, incompatible, type Migrating, migrateMessage } from "./migrate.ts";
import { converter, type Outer, rebase } from "./rebase.ts";
import { migrationsTo, type PastMigrations } from "./rollback.ts";

export interface Adoption {
  readonly tree: CursorSnapshot;
  readonly migrated: boolean;
}

/** The kind that the node must still be, once the cursor is part of the way through it. */
function kindInProgress({ phase, group, wait, outcome }: CursorSnapshot): string | undefined {
  if (phase === "running") return "action";
  return phase === "open" ? (group?.split.kind ?? outcome?.kind ?? wait?.of ?? wait?.kind) : undefined;
}

function fitNode(graph: Graph, cursor: CursorSnapshot, name: string): GraphNode | undefined {
  if (name === END) return undefined;
  const node = graph.nodes.get(name);
  if (!node)
    incompatible(graph, `It stands at node ${quote(name)}. Put that node back, or add a migration with renameNodes.`);
  const kind = kindInProgress(cursor);
  if ((kind && node.spec.kind !== kind) || (cursor.phase === "finished" && !node.edge)) {
    incompatible(
      graph,
      `It is part of the way through node ${quote(name)}, which has changed its kind. Keep the old node until its runs have left it.`,
    );
  }
  return node;
}

function fitWait(
  { wait, phase }: CursorSnapshot,
  node: GraphNode | undefined,
  { graph, migrations, convert, values }: Scope,
  nodeName: (name: string) => string,
): Wait {
  const names = isInterruptWait(wait) && {
    node: nodeName(wait.node),
    field: wait.field && renamed(migrations, "renameFields", wait.field),
  };
  const read = (key: string): Json | undefined => convert(values).get(key);
  try {
    return {
      ...wait,
      ...names,
      ...(phase === "open" && node && behaviourOf(node).refit?.(graph, node.spec, read)),
    } as Wait;
  } catch (error) {
    return incompatible(graph, messageOf(error));
  }
}

/** What a child's new types make of the state that it shares. */
function convertedFor(graph: Graph, child: Graph, base: Values): Delta {
  try {
    return entering(checkedAt(graph, child), child, (key) => base.get(key));
  } catch (error) {
    return incompatible(graph, messageOf(error));
  }
}

/** A branch's changes to shared fields, as its parent's new types hold them. Its own must take them too. */
function sharedChangesOf(graph: Graph, cursor: CursorSnapshot, outer: Outer): Delta {
  const shared = cursor.changes.filter(([key]) => outer.oldShared.has(key));
  const changes = rebase(outer, shared, true);
  for (const field of checkedAt(outer.graph, graph)) {
    const [, op, value] = changes.find(([key]) => key === field.key) ?? [];
    if (op) fitValue(graph, field, op === "unset" ? undefined : value);
  }
  return changes;
}

/** For a branch that opened before its map named this field. A value that the branch has put there stays. */
function withItem(graph: Graph, branch: CursorSnapshot, key: string, item: Json | undefined): CursorSnapshot {
  if (branch.changes.some(([changed]) => changed === key)) return branch;
  const value = fitValue(graph, graph.fields.get(key) as Field, item);
  return { ...branch, changes: [...branch.changes, toSet(key, value)] };
}

type Scope = Migrating & Pick<Outer, "graph" | "migrates">;

/** An answer or a signal that the node has not stored yet goes through the migrations as if it had. */
function fitOutcome(node: GraphNode, outcome: WaitOutcome, scope: Scope): WaitOutcome {
  const { into, name }: NodeSpec & { into?: string } = node.spec;
  if (outcome.value === undefined || into === undefined) return outcome;
  const { graph, migrates } = scope;
  const value = migrates ? migrateMessage(scope, into, outcome.value, outcome.field) : outcome.value;
  try {
    outcomeDelta(graph, node, { ...outcome, value });
  } catch (error) {
    incompatible(graph, `Node ${quote(name)} holds an answer that it no longer takes. ${messageOf(error)}`);
  }
  // A branch that loses its race gives the signal back, under the name that it has now.
  const [queue, at] = outcome.kept ?? [];
  const kept = queue && "signal" in node.spec ? queueOf(node.spec.signal, addressOf(queue).cursorId) : undefined;
  return { ...outcome, value, field: into, kept: kept ? [kept, at as number] : undefined };
}

export function adoptTree(root: Graph, tree: CursorSnapshot, past: PastMigrations): Adoption {
  let migrated = false;
  const signalName = (name: string): string =>
    renamed(migrationsTo(root, root.id, tree.versions, past), "renameSignals", name);

  function fitGroup(node: GraphNode, group: GroupSnapshot, scope: Scope): GroupSnapshot {
    const { graph, convert, migrates, migrations } = scope;
    const { split } = group;
    const lanes = lanesOf(node, graph);
    const moves = fitLanes(graph, node, lanes, group, migrations);
    const count = split.kind === "parallel" ? lanes.length : split.count;
    const indexOf = (index: number): number => (split.kind === "parallel" ? (moves[index] as number) : index);
    const oldBase = withChanges(scope.values, group.pinned ?? []);
    const newBase = convert(oldBase);
    const over = split.over && renamed(migrations, "renameFields", split.over);
    if (over && (newBase.get(over) as Json[] | undefined)?.length !== split.count) {
      incompatible(
        graph,
        `It is mapping over the ${split.count} items of field ${quote(over)}. Keep that list until the map has ended.`,
      );
    }
    const outers = split.lanes.map((lane, index): Outer => {
      const child = node.children[moves[index] as number] as Graph;
      return { graph, convert, migrates, oldBase, newBase, oldShared: new Set(lane.shared), child };
    });
    const outerOf = (index: number): Outer => outers[laneIndex(split, index)] as Outer;
    const now = group.pinned && convert(scope.values);
    const converted = node.children.map((child) => convertedFor(graph, child, newBase));
    const { need, failFast, itemInto } = node.spec as MapSpec;
    const fitBranch = (branch: CursorSnapshot): CursorSnapshot => {
      const outer = outerOf(branch.index);
      const fitted = fitCursor(branch, outer, split.lanes[laneIndex(split, branch.index)]);
      if (itemInto === undefined || itemInto === split.itemInto) return fitted;
      return withItem(outer.child, fitted, itemInto, (newBase.get(over as string) as Json[])[branch.index]);
    };
    return {
      split: { ...split, count, lanes, over, itemInto, need, failFast },
      pinned:
        now &&
        [...graph.fields.keys()].flatMap((key) =>
          isSame(now.get(key), newBase.get(key)) ? [] : [toSet(key, newBase.get(key))],
        ),
      converted: converted.some((delta) => delta.length > 0) ? converted : undefined,
      branches: group.branches.map((branch) => ({ ...fitBranch(branch), index: indexOf(branch.index) })),
      results: group.results.map((result) => ({
        ...result,
        index: indexOf(result.index),
        changes: rebase(outerOf(result.index), result.changes, false),
      })),
    };
  }

  function fitCursor(cursor: CursorSnapshot, outer?: Outer, lane?: Lane): CursorSnapshot {
    const graph = outer?.child ?? root;
    const migrations = migrationsTo(graph, lane?.graph ?? root.id, cursor.versions, past);
    migrated ||= migrations.length > 0;
    const nodeName = (name: string): string => nodeNameIn(graph, lane, migrations, name);
    const node = fitNode(graph, cursor, nodeName(cursor.node));
    const convert = converter(graph, migrations, outer);
    const inherited = new Map([...(outer?.oldBase ?? [])].filter(([key]) => outer?.oldShared.has(key)));
    const start = withChanges(inherited, lane?.defaults ?? []);
    const migrates = migrations.length > 0 || outer?.migrates === true;
    // Only a migration can make a scope's own fields depend on the ones that it shares.
    const relevant = cursor.changes.filter(([key]) => migrations.length > 0 || !outer?.oldShared.has(key));
    const values = graph.isMapBody ? undefined : convert(withChanges(start, relevant));
    const isStored = (field: Field): boolean =>
      !outer || !(outer.graph.fields.has(field.key) || isSame(values?.get(field.key), field.default));
    const ownChanges = [...graph.fields.values()].filter(isStored).map(({ key }) => toSet(key, values?.get(key)));
    const { version, floor } = laneOf(graph).versions;
    // An older graph would take a dropped field for one that still holds its default.
    const droppedAt = migrations.findLast(({ dropFields }) => dropFields?.length)?.version ?? 1;
    const scope = (): Scope => ({ graph, convert, migrates, migrations, values: withChanges(start, cursor.changes) });
    return {
      ...cursor,
      versions: { version, floor: Math.max(floor, cursor.versions.floor, droppedAt) },
      node: nodeName(cursor.node),
      heard: cursor.heard?.map((each) => ({ ...each, signal: signalName(each.signal) })),
      caps: cursor.caps.map(([key, max]) => [renamed(migrations, "renameFields", key), max]),
      question: cursor.question && { ...cursor.question, node: nodeName(cursor.question.node) },
      wait: cursor.wait && fitWait(cursor, node, scope(), nodeName),
      outcome: cursor.outcome && fitOutcome(node as GraphNode, cursor.outcome, scope()),
      visits: cursor.visits.map(([name, count]) => [nodeName(name), count]),
      changes: [...ownChanges, ...(outer ? sharedChangesOf(graph, cursor, outer) : [])],
      group: cursor.group && fitGroup(node as GraphNode, cursor.group, scope()),
    };
  }

  return { tree: fitCursor(tree), migrated };
}
