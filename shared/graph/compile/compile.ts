import { quote } from "../../base/errors.ts";
import { Issues } from "../../base/issues.ts";
import { type CompileContext, itemsOf, nodesOf, type PartialSpec } from "../checks/context.ts";
import { checkFieldUse, readFields } from "../checks/fields.ts";
import { checkChild } from "../checks/registry.ts";
import KINDS from "../kinds/index.ts";
import type { Field, Graph, Registry, Typings } from "../model/graph.ts";
import { isRequired } from "../model/patch.ts";
import type { GraphSpec } from "../model/spec.ts";
import { assemble } from "./assemble.ts";
import { checkEndUsers } from "./check-end-users.ts";
import { checkFinding } from "./check-finding.ts";
import { checkMigrations } from "./check-migrations.ts";
import { checkOutcomes } from "./check-outcomes.ts";
import { checkTopology } from "./check-topology.ts";
import { parseSpec } from "./parse-spec.ts";

/** Checks each node's options, and returns the subgraphs that the nodes use, by id. */
function checkNodes(context: CompileContext): Map<string, Graph> {
  for (const [node, path] of nodesOf(context.spec)) {
    if (node.kind) KINDS[node.kind].check?.(context, node as never, path);
  }
  const checked = new Set<Graph>();
  for (const { graph, path } of context.children.values()) {
    if (!checked.has(graph)) checkChild(context, graph, path);
    checked.add(graph);
  }
  return new Map(Array.from(context.children, ([id, { graph }]) => [id, graph]));
}

function checkBudgets(context: CompileContext): void {
  const seen = new Set<string>();
  for (const [{ field }, path] of itemsOf(context.spec.budgets, "budgets")) {
    if (field === undefined) continue;
    checkFieldUse(context, field, `${path}.field`, "total");
    if (seen.has(field))
      context.issues.add("duplicate_budget", `${path}.field`, `${quote(field)} has two budgets. Keep one.`);
    seen.add(field);
  }
}

function checkWriters(context: CompileContext): void {
  const { spec, fields, issues } = context;
  for (const list of ["input", "editable"] as const) {
    for (const [key, path] of itemsOf(spec[list], list)) checkFieldUse(context, key, path, "shown");
  }
  if (!spec.input) return;
  const listed = new Set([...spec.input, ...Object.keys(spec.endUsers?.claims ?? {})]);
  for (const [key, field] of fields) {
    if (!field || !isRequired(field) || listed.has(key)) continue;
    issues.add(
      "unsuitable_field",
      "input",
      `Field ${quote(key)} has no default, so the input must set it. List it here.`,
    );
  }
}

function checkStartable({ spec, fields, guarded }: Graph, issues: Issues): void {
  for (const [key, reason] of spec.input ? [] : guarded) {
    if (!isRequired(fields.get(key) as Field)) continue;
    const message = `Field ${quote(key)} has no default, but it ${reason}, so a start may set it only if the graph lists it. Add it to input, or give it a default and set it in a node.`;
    issues.add("unsuitable_field", "input", message);
  }
}

interface Source {
  readonly typings?: Typings;
  /** The spec of a run that exists. It has been started, so it need not be one that could be started today. */
  readonly isStored?: boolean;
}

/** Finishes a compile. `issues` may already hold what the caller found, to be reported with the rest. */
export function compileParsed(spec: PartialSpec, registry: Registry, issues: Issues, source: Source = {}): Graph {
  const context: CompileContext = {
    spec,
    registry,
    issues,
    children: new Map(),
    fields: readFields(spec, registry, issues, source.typings?.fields),
  };
  const subgraphs = checkNodes(context);
  checkTopology(context);
  checkWriters(context);
  checkBudgets(context);
  checkFinding(context);
  checkEndUsers(context);
  checkMigrations(context);
  if (issues.found) throw issues.refusal(spec.id);
  // `$schema` is for editors, and must not move the hash.
  const { $schema: _, ...sound } = spec as GraphSpec & { $schema?: string };
  const fields = context.fields as ReadonlyMap<string, Field>;
  const graph = assemble(sound, registry, fields, subgraphs, source.typings?.messages);
  if (!source.isStored) checkStartable(graph, issues);
  if (!source.isStored && !issues.hasPassed) checkOutcomes(graph, issues);
  if (issues.found) throw issues.refusal(spec.id);
  return graph;
}

/** Turns a JSON spec into a graph, or throws `invalid_graph` with every problem in `issues`. */
export const compileGraph = (spec: unknown, registry?: Registry): Graph => compileSpec(spec, registry ?? {});

export function compileSpec(spec: unknown, registry: Registry, source?: Source): Graph {
  const issues = new Issues();
  return compileParsed(parseSpec(spec, issues), registry, issues, source);
}
