/** Fits a run's tree of cursors to another graph, or says why it cannot. `milepost check` uses it too. */
import { messageOf, quote } from "../graph/errors.ts";
import type { Field, Graph, GraphNode, Migration } from "../graph/graph.ts";
import { fingerprint, type Json } from "../graph/json.ts";
import type { Change, Delta } from "../graph/patch.ts";
import { END } from "../graph/spec.ts";
import { laneIndex } from "./cursors.ts";
import { misfit, pendingMigrations, renamed } from "./migrate.ts";
import type { Lane, Wait } from "./model.ts";
import { laneOf } from "./places.ts";
import { converter, type Outer, rebase, withChanges } from "./rebase.ts";
import type { CursorSnapshot, GroupSnapshot } from "./snapshot.ts";
import { answerSchemaOf, outcomeDelta, type WaitingSpec } from "./waits.ts";

export interface Adoption {
  readonly tree: CursorSnapshot;
  readonly migrated: boolean;
}

const toSet = (key: string, value: Json | undefined): Change =>
  value === undefined ? [key, "unset", null] : [key, "set", value];

/** The kind that the node must still be, once the cursor is part of the way through it. */
function kindInProgress({ phase, group, wait, outcome }: CursorSnapshot): string | undefined {
  if (phase === "running") return "action";
  return phase === "open" ? (group?.split.kind ?? outcome?.kind ?? wait?.kind) : undefined;
}

function fitNode(graph: Graph, cursor: CursorSnapshot, name: string): GraphNode | undefined {
  if (name === END) return undefined;
  const node = graph.nodes.get(name);
  if (!node)
    misfit(graph, `It stands at node ${quote(name)}. Put that node back, or add a migration with renameNodes.`);
  const kind = kindInProgress(cursor);
  if ((kind && node.spec.kind !== kind) || (cursor.phase === "finished" && !node.edge)) {
    misfit(
      graph,
      `It is part of the way through node ${quote(name)}, which has changed its kind. Keep the old node until its runs have left it.`,
    );
  }
  if (cursor.outcome && !cursor.outcome.timedOut) {
    try {
      outcomeDelta(graph, node.spec as WaitingSpec, cursor.outcome);
    } catch (error) {
      misfit(graph, `Node ${quote(name)} holds an answer that it no longer takes. ${messageOf(error)}`);
    }
  }
  return node;
}

function fitWait(
  graph: Graph,
  wait: Wait | undefined,
  node: GraphNode | undefined,
  migrations: Migration[],
): Wait | undefined {
  if (wait?.kind === "signal" && node?.spec.kind === "signal") return { ...wait, signal: node.spec.signal };
  if (!wait || !("node" in wait)) return wait;
  const field = wait.field && renamed(migrations, "renameFields", wait.field);
  const answer =
    wait.kind === "approval" && node?.spec.kind === "approval" ? answerSchemaOf(graph, node.spec) : wait.answer;
  return { ...wait, node: renamed(migrations, "renameNodes", wait.node), field, answer };
}

export function adoptTree(root: Graph, tree: CursorSnapshot): Adoption {
  let migrated = false;

  function fitGroup(
    graph: Graph,
    node: GraphNode,
    group: GroupSnapshot,
    { convert, migrates }: Pick<Outer, "convert" | "migrates">,
    migrations: Migration[],
  ): GroupSnapshot {
    const { split } = group;
    const lanes = node.children.map((child) => laneOf(child, graph));
    const moved = ({ graph: id }: Lane, index: number): boolean =>
      id !== lanes[index]?.graph && lanes.some((lane) => lane.graph === id);
    if (lanes.length !== split.lanes.length || split.lanes.some(moved)) {
      misfit(
        graph,
        `It is inside node ${quote(node.spec.name)}, whose branches have changed. Keep them until its runs have left it.`,
      );
    }
    const oldBase = withChanges(new Map(), group.base);
    const newBase = convert(oldBase);
    const over = split.over && renamed(migrations, "renameFields", split.over);
    if (over && (newBase.get(over) as Json[] | undefined)?.length !== split.count) {
      misfit(
        graph,
        `It is mapping over the ${split.count} items of field ${quote(over)}. Keep that list until the map has ended.`,
      );
    }
    const outers = split.lanes.map(
      (lane, index): Outer => ({
        graph,
        convert,
        migrates,
        oldBase,
        newBase,
        oldShared: new Set(lane.shared),
        child: node.children[index] as Graph,
      }),
    );
    const outerOf = (index: number): Outer => outers[laneIndex(split, index)] as Outer;
    return {
      split: { ...split, lanes, over },
      base: [...graph.fields.keys()].map((key) => toSet(key, newBase.get(key))),
      branches: group.branches.map((branch) => fitCursor(outerOf(branch.index).child, branch, outerOf(branch.index))),
      results: group.results.map((result) => ({
        ...result,
        changes: rebase(outerOf(result.index), result.changes, false),
      })),
    };
  }

  function fitCursor(graph: Graph, cursor: CursorSnapshot, outer: Outer | undefined): CursorSnapshot {
    const migrations = pendingMigrations(graph, cursor.versions);
    migrated ||= migrations.length > 0;
    const nodeName = (name: string): string => renamed(migrations, "renameNodes", name);
    const node = fitNode(graph, cursor, nodeName(cursor.node));
    const convert = converter(graph, migrations, outer);
    const inherited = new Map([...(outer?.oldBase ?? [])].filter(([key]) => outer?.oldShared.has(key)));
    const migrates = migrations.length > 0 || outer?.migrates === true;
    // Only a migration can make a scope's own fields depend on the ones that it shares.
    const relevant = cursor.changes.filter(([key]) => migrations.length > 0 || !outer?.oldShared.has(key));
    const values = graph.isMapBody ? undefined : convert(withChanges(inherited, relevant));
    const ownFields: Field[] = [...graph.fields.values()].filter(({ key }) => !outer?.graph.fields.has(key));
    const shared: Delta = outer
      ? rebase(
          outer,
          cursor.changes.filter(([key]) => outer.oldShared.has(key)),
          true,
        )
      : [];
    const { version, floor } = laneOf(graph).versions;
    return {
      ...cursor,
      versions: { version, floor: Math.max(floor, cursor.versions.floor) },
      node: nodeName(cursor.node),
      caps: cursor.caps.map(([key, max]) => [renamed(migrations, "renameFields", key), max]),
      question: cursor.question && { ...cursor.question, node: nodeName(cursor.question.node) },
      wait: fitWait(graph, cursor.wait, node, migrations),
      visits: cursor.visits.map(([name, count]) => [nodeName(name), count]),
      changes: [...ownFields.map(({ key }) => toSet(key, values?.get(key))), ...shared],
      group: cursor.group && fitGroup(graph, node as GraphNode, cursor.group, { convert, migrates }, migrations),
    };
  }

  return { tree: fitCursor(root, tree, undefined), migrated };
}

export const isSameTree = (a: CursorSnapshot, b: CursorSnapshot): boolean => fingerprint(a) === fingerprint(b);
