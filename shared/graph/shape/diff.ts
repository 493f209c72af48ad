import { quote } from "../../base/errors.ts";
import { fingerprint, own } from "../../base/json.ts";
import type { Shape } from "../model/graph.ts";
import type { EdgeSpec, GraphSpec, NodeSpec } from "../model/spec.ts";
import { branchNames, childRefs, nodesInside } from "../model/transitions.ts";
import { graphIn, type StoredGraph } from "./shape.ts";

const LONGEST_VALUE = 80;

function nodeParts(node: NodeSpec, words: string): [string, object][] {
  const { name: _, ...keys } = node;
  const names = branchNames(node);
  if (!names) return [[words, keys]];
  const [refs, wordsFor] = [childRefs(node), (name: string): string => `branch ${quote(name)} of ${words}`];
  return [
    [words, { ...keys, branches: names }],
    ...names.flatMap((name, index): [string, object][] =>
      refs[index] ? [[wordsFor(name), { ref: refs[index] }]] : [],
    ),
    ...nodesInside(node).flatMap((inner) => nodeParts(inner, wordsFor(inner.name))),
  ];
}

/** The hash of each subgraph that some nodes run, under the words for its place. */
const placesIn = (graph: StoredGraph, nodes: readonly NodeSpec[], outer = ""): [string, string][] =>
  nodes.flatMap((node) => {
    const [place, names] = [outer + quote(node.name), branchNames(node)];
    const direct = childRefs(node).flatMap((ref, index): [string, string][] => {
      const hash = own(graph.subgraphs, ref);
      return hash ? [[node.kind === "parallel" ? `${place}[${names?.[index] ?? index}]` : place, hash]] : [];
    });
    return [...direct, ...placesIn(graph, nodesInside(node), `${place} > `)];
  });

/** The parts of a spec, each under the words that name it. */
function partsOf(spec: GraphSpec): Map<string, object> {
  const { id, input, editable, key, lookup, onFailure, onCancel, limits, endUsers } = spec;
  const edgeParts = (edge: EdgeSpec): [string, object][] => {
    const from = quote(edge.from);
    if (edge.kind === "fixed") return [[`edge from ${from}`, { to: edge.to }]];
    const routes = edge.routes.map(({ key, target }): [string, object] => [
      `route ${quote(key)} from ${from}`,
      { to: target },
    ]);
    return [[`router after ${from}`, { ref: edge.router }], ...routes];
  };
  return new Map<string, object>([
    ["graph", { id, input, editable, key, lookup, onFailure, onCancel }],
    ...(endUsers ? [["endUsers", endUsers] as const] : []),
    ["limits", limits ?? {}],
    ...spec.schema.map(({ key, ...field }) => [`field ${quote(key)}`, { reducer: "replace", ...field }] as const),
    ...spec.nodes.flatMap((node) => nodeParts(node, `node ${quote(node.name)}`)),
    ...spec.edges.flatMap(edgeParts),
    ...(spec.budgets ?? []).map(({ field, ...budget }) => [`budget on ${quote(field)}`, budget] as const),
    ...(spec.migrations ?? []).map(({ version, ...step }) => [`migration to version ${version}`, step] as const),
  ]);
}

function changesIn(name: string, before: object, after: object): string[] {
  return Object.keys({ ...before, ...after }).flatMap((key) => {
    const values = [before, after].map((part) => own(part as Record<string, unknown>, key));
    if (fingerprint(values[0]) === fingerprint(values[1])) return [];
    const [was, now] = values.map((value) => JSON.stringify(value) ?? "unset") as [string, string];
    const isLong = Math.max(was.length, now.length) > LONGEST_VALUE;
    return `changed ${name}: ${key === "to" ? "target" : key}${isLong ? "" : ` was ${was}, now ${now}`}`;
  });
}

function diffSpecs(before: GraphSpec, after: GraphSpec): string[] {
  const [old, current] = [partsOf(before), partsOf(after)];
  return [...new Set([...old.keys(), ...current.keys()])].flatMap((name) => {
    const [was, now] = [old.get(name), current.get(name)];
    if (was && now) return changesIn(name, was, now);
    const { to } = (was ?? now) as { to?: string };
    return `${was ? "removed" : "added"} ${name}${to === undefined ? "" : ` to ${quote(to)}`}`;
  });
}

/** What changed, a line each. A subgraph that several nodes run is reported once, under the first of them. */
export function diffShapes(before: Shape, after: Shape): string[] {
  const lines: string[] = [];
  const pairs = new Map([[before.root + after.root, { was: before.root, now: after.root, path: "" }]]);
  for (const { was, now, path } of pairs.values()) {
    const [old, current] = [graphIn(before, was), graphIn(after, now)];
    if (was === now) continue;
    for (const line of diffSpecs(old.spec, current.spec)) lines.push(path ? `in ${path}: ${line}` : line);
    const oldChildren = new Map(placesIn(old, old.spec.nodes));
    for (const [step, child] of placesIn(current, current.spec.nodes)) {
      const oldChild = oldChildren.get(step);
      if (oldChild && !pairs.has(oldChild + child))
        pairs.set(oldChild + child, { was: oldChild, now: child, path: path ? `${path} > ${step}` : step });
    }
  }
  return lines.length === 0 && before.root !== after.root ? ["changed only the order or spelling of the spec"] : lines;
}
