import { assemble } from "./assemble.ts";
import { checkFieldUse, readFields, type Scope } from "./check-fields.ts";
import { checkMigrations } from "./check-migrations.ts";
import { checkNodes } from "./check-nodes.ts";
import { checkTopology } from "./check-topology.ts";
import { type Draft, itemsOf, readDraft } from "./draft.ts";
import { quote } from "./errors.ts";
import type { Field, Graph, Registry } from "./graph.ts";
import { Issues } from "./issues.ts";
import { isRequired } from "./patch.ts";
import type { GraphSpec } from "./spec.ts";

function checkBudgets(scope: Scope): void {
  const seen = new Set<string>();
  for (const [{ field }, path] of itemsOf(scope.spec.budgets, "budgets")) {
    if (field === undefined) continue;
    checkFieldUse(scope, field, `${path}.field`, "total");
    if (seen.has(field))
      scope.issues.add("duplicate_budget", `${path}.field`, `${quote(field)} has two budgets. Keep one.`);
    seen.add(field);
  }
}

function checkInput(scope: Scope): void {
  const { spec, fields, issues } = scope;
  if (!spec.input) return;
  for (const [key, path] of itemsOf(spec.input, "input")) checkFieldUse(scope, key, path, "shown");
  const listed = new Set(spec.input);
  for (const [key, field] of fields) {
    if (!field || !isRequired(field) || listed.has(key)) continue;
    issues.add(
      "unsuitable_field",
      "input",
      `Field ${quote(key)} has no default, so the input must set it. List it here.`,
    );
  }
}

/** Finishes a compile. `issues` may already hold what the caller found, to be reported with the rest. */
export function compileDraft(spec: Draft, registry: Registry, issues: Issues): Graph {
  const scope: Scope = { spec, registry, issues, fields: readFields(spec, registry, issues) };
  const subgraphs = checkNodes(scope);
  checkTopology(scope);
  checkInput(scope);
  checkBudgets(scope);
  checkMigrations(scope);
  if (issues.found) throw issues.refusal(spec.id);
  // `$schema` is for editors, and must not move the hash.
  const { $schema: _, ...sound } = spec as GraphSpec & { $schema?: string };
  return assemble(sound, registry, scope.fields as ReadonlyMap<string, Field>, subgraphs);
}

/** Turns a JSON spec into a graph, or throws `invalid_graph` with every problem in `issues`. */
export function compileGraph(spec: unknown, registry?: Registry): Graph {
  const issues = new Issues();
  return compileDraft(readDraft(spec, issues), registry ?? {}, issues);
}
