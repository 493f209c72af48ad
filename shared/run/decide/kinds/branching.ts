/** The nodes that hold branches. `advance.ts` opens them, and `branches.ts` joins them. */

import { MilepostError, quote } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import type { MapSpec } from "../../../graph/kinds/map.ts";
import type { ParallelSpec } from "../../../graph/kinds/parallel.ts";
import type { Racing } from "../../../graph/kinds/parts.ts";
import type { SubgraphSpec } from "../../../graph/kinds/subgraph.ts";
import type { GraphNode } from "../../../graph/model/graph.ts";
import { valueAt } from "../../model/cursors.ts";
import { graphAt, lanesOf } from "../../model/graph-position.ts";
import type { Cursor, Split } from "../../model/run.ts";
import { enterGroups } from "../border.ts";
import type { Decision } from "../decision.ts";
import { failWith } from "../finish.ts";
import { unreachable } from "../race.ts";
import { checkHeld } from "../size-limits.ts";
import { type Behaviour, resetFields } from "./behaviour.ts";

function split(decision: Decision, cursor: Cursor, node: GraphNode, how: Omit<Split, "lanes">): void {
  const { entry, graph } = decision;
  const { need, winnersInto, failFast } = node.spec as Racing;
  // Before the split, so that a redrive reads the list again.
  if (need !== undefined && need > how.count) {
    failWith(entry, graph, cursor, unreachable(cursor.node, need, how.count));
    return;
  }
  if (winnersInto !== undefined) resetFields(decision, cursor, [winnersInto]);
  const branches = entry.run.cursors.size - 1 + how.count;
  if (how.kind !== "subgraph" && branches > LIMITS.branches) {
    const message = `The run would have ${branches} branches; the limit is ${LIMITS.branches}. Work in batches.`;
    throw new MilepostError("too_large", message);
  }
  const lanes = lanesOf(node, graphAt(graph, cursor));
  entry.add({ t: "split", c: cursor.id, split: { ...how, lanes, need, failFast } });
  if (how.count > 0) enterGroups(entry, graph, cursor);
  checkHeld(entry, cursor);
}

export const subgraph: Behaviour<SubgraphSpec> = {
  start: (decision, cursor, node) => split(decision, cursor, node, { kind: "subgraph", count: 1 }),
};

export const parallel: Behaviour<ParallelSpec> = {
  start: (decision, cursor, node) => split(decision, cursor, node, { kind: "parallel", count: node.children.length }),
};

export const map: Behaviour<MapSpec> = {
  start(decision, cursor, node) {
    const { over, itemInto } = node.spec;
    const items = valueAt(cursor, over);
    if (!Array.isArray(items))
      throw new MilepostError("invalid_state_value", `Field ${quote(over)} must hold a list to map over.`);
    split(decision, cursor, node, { kind: "map", count: items.length, over, itemInto });
  },
};
