import { checkRef } from "../checks/registry.ts";
import type { Graph } from "../model/graph.ts";
import { defineNode, type Host, type NodeDefinition, type NodeKind } from "./kind.ts";
import { type Catching, catchingKeys, type Named, refType } from "./parts.ts";

export interface SubgraphSpec extends Named, Catching {
  readonly kind: "subgraph";
  readonly ref: string;
}

export const SUBGRAPH: NodeKind<SubgraphSpec> = {
  role: "group",
  keys: () => ({ ref: refType(), ...catchingKeys() }),
  check: (context, node, path) => checkRef(context, node.ref, `${path}.ref`, "subgraphs"),
};

/** A child graph with options. One that needs none can be a node by itself. */
export const subgraph = <In extends Host, const Target extends string = never, Child extends Graph = Graph>(
  graph: Child,
  options?: Catching<Target>,
): NodeDefinition<In, "subgraph", NoInfer<Target>, undefined, { graph: NoInfer<Child> }> =>
  defineNode("subgraph", options, { graph });
