import { quote } from "../../base/errors.ts";
import { type CompileContext, itemsOf, nodesOf } from "../checks/context.ts";
import { checkFieldUse } from "../checks/fields.ts";
import type { Graph } from "../model/graph.ts";

/** The options with which a node names a field that it writes. */
const WRITING = ["into", "approverInto", "votesInto", "winnersInto"];

const optionWriting = (node: object, field: string): string | undefined =>
  WRITING.find((option) => (node as Record<string, unknown>)[option] === field);

/** A node that writes the field, in a graph that shares it or in one further in. */
function writerIn(graph: Graph, field: string, seen: Set<Graph>): string | undefined {
  if (seen.has(graph) || !graph.fields.has(field)) return undefined;
  seen.add(graph);
  for (const [name, { spec, children }] of graph.nodes) {
    const writer = optionWriting(spec, field)
      ? `Node ${quote(name)} of graph ${quote(graph.id)}`
      : children.map((child) => writerIn(child, field, seen)).find(Boolean);
    if (writer) return writer;
  }
  return undefined;
}

function checkKeyWriters({ spec, children, issues }: CompileContext, key: string): void {
  const refuse = (path: string, fix: string): void =>
    issues.add("unsuitable_field", path, `Field ${quote(key)} is the graph's key, which only the input sets. ${fix}`);
  const isClaimed = Object.hasOwn(spec.endUsers?.claims ?? {}, key);
  if (spec.input && !spec.input.includes(key) && !isClaimed) refuse("input", "List it here.");
  for (const [field, path] of itemsOf(spec.editable, "editable"))
    if (field === key) refuse(path, "Take it off this list.");
  for (const [node, path] of nodesOf(spec)) {
    const option = optionWriting(node, key);
    if (option) refuse(`${path}.${option}`, "Name another field.");
  }
  const seen = new Set<Graph>();
  for (const { graph, path } of children.values()) {
    const writer = writerIn(graph, key, seen);
    if (writer) refuse(path, `${writer} writes it. Give that node another field.`);
  }
}

/** Checks a graph's `key` and `lookup`. */
export function checkFinding(context: CompileContext): void {
  const { spec, issues } = context;
  checkFieldUse(context, spec.key, "key", "label");
  if (spec.key !== undefined && !issues.at("key", "schema")) checkKeyWriters(context, spec.key);
  for (const [key, path] of itemsOf(spec.lookup, "lookup")) checkFieldUse(context, key, path, "label");
}
