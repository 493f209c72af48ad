import { deepFreeze, fingerprint, own } from "../../base/json.ts";
import type { ActionOptions } from "../kinds/action.ts";
import type { MapSpec } from "../kinds/map.ts";
import type { Edge, Field, Graph, GraphNode, Migration, Registry, Typings } from "../model/graph.ts";
import type { Router } from "../model/handler.ts";
import { type EdgeSpec, END, type GraphSpec, type NodeSpec, START } from "../model/spec.ts";
import { branchKey, branchNames, childRefs, nodesInside, withNodesInside } from "../model/transitions.ts";
import { guardedFields } from "../model/writers.ts";

function toEdge(edge: EdgeSpec, registry: Registry): Edge {
  if (edge.kind === "fixed") return { to: edge.to };
  const routes = new Map(edge.routes.map(({ key, target }) => [key, target]));
  return { router: own(registry.routers, edge.router) as Router, routes };
}

/** The keys of a map that are about each item's action, and not about the map as a whole. */
function actionOptionsOf(map: MapSpec): ActionOptions {
  const { name: _name, kind: _kind, ref: _ref, over: _over, concurrency: _cap, onError: _onError, ...rest } = map;
  const { need: _need, winnersInto: _winners, failFast: _fails, itemInto: _item, ...options } = rest;
  return options;
}

/** A graph of one node that works on its parent's fields. */
function bodyOf(parent: Graph, node: NodeSpec, join: (body: Graph, edge?: Edge) => GraphNode): Graph {
  const { id, schema, migrations } = parent.spec;
  const { name, kind } = node;
  const edge = kind === "fail" ? undefined : { to: END };
  const edges: EdgeSpec[] = [{ kind: "fixed", from: START, to: name }];
  if (edge) edges.push({ kind: "fixed", from: name, ...edge });
  const nodes = new Map<string, GraphNode>();
  const body: Graph = Object.freeze({
    ...parent,
    spec: deepFreeze({ id, schema, nodes: [node], edges, ...(migrations && { migrations }) }),
    hash: fingerprint([parent.hash, name]),
    nodes,
    first: name,
    isMapBody: true,
  });
  nodes.set(name, join(body, edge));
  return body;
}

/** A map's action options are the defaults of its subgraph's own actions. */
function withDefaults(child: Graph, map: MapSpec): Graph {
  const options = actionOptionsOf(map);
  if (Object.keys(options).length === 0) return child;
  const { inline: _inline, function: _function, ...anywhere } = options;
  const nodes = Array.from(child.nodes, ([name, node]): [string, GraphNode] => {
    const { spec } = node;
    if (spec.kind !== "action") return [name, node];
    const isPlaced = spec.inline !== undefined || spec.function !== undefined;
    return [name, { ...node, spec: { ...(isPlaced ? anywhere : options), ...spec } }];
  });
  return Object.freeze({ ...child, nodes: new Map(nodes) });
}

/** Joins a spec that passed every check to its functions. */
export function assemble(
  spec: GraphSpec,
  registry: Registry,
  fields: ReadonlyMap<string, Field>,
  subgraphs: ReadonlyMap<string, Graph>,
  messages: Typings["messages"] | undefined,
): Graph {
  const edges = new Map(spec.edges.map((edge) => [edge.from, toEdge(edge, registry)]));
  const nodes = new Map<string, GraphNode>();
  const migrations = (spec.migrations ?? []).map(
    (step): Migration => (step.ref === undefined ? step : { ...step, state: own(registry.migrations, step.ref) }),
  );
  const guardedInside = Array.from(subgraphs.values(), ({ guarded }) => guarded);
  // A fingerprint ignores the order of keys, which for named branches decides ties and merges.
  const orders = withNodesInside(spec.nodes).flatMap((node) => branchNames(node) ?? []);
  const graph: Graph = Object.freeze({
    id: spec.id,
    spec: deepFreeze(spec),
    hash: fingerprint([spec, Object.fromEntries([...subgraphs].map(([id, { hash }]) => [id, hash])), ...orders]),
    fields,
    nodes,
    guarded: guardedFields(spec, guardedInside),
    first: (edges.get(START) as { to: string }).to,
    migrations,
  });
  function childrenOf(owner: Graph, node: NodeSpec, key: string): Graph[] {
    const body = (inner: NodeSpec): Graph =>
      bodyOf(owner, inner, (made, edge) => toNode(made, inner, branchKey(key, inner.name), edge));
    const bodies = nodesInside(node).map(body).values();
    return childRefs(node).map((id) => {
      const child = subgraphs.get(id);
      if (node.kind !== "map") return child ?? (bodies.next().value as Graph);
      const { name, ref } = node;
      return child ? withDefaults(child, node) : body({ name, kind: "action", ref, ...actionOptionsOf(node) });
    });
  }
  function toNode(owner: Graph, node: NodeSpec, key: string, edge: Edge | undefined): GraphNode {
    const handler = node.kind === "action" && own(registry.handlers, node.ref);
    const parse = messages?.get(key);
    const children = childrenOf(owner, node, key);
    return { spec: node, children, ...(edge && { edge }), ...(handler && { handler }), ...(parse && { parse }) };
  }
  for (const node of spec.nodes) nodes.set(node.name, toNode(graph, node, node.name, edges.get(node.name)));
  return graph;
}
