import { walkSchema } from "./check-schema.ts";
import { compileDraft } from "./compile.ts";
import { type Draft, itemsOf, readDraft } from "./draft.ts";
import { quote } from "./errors.ts";
import type { Graph, Registry } from "./graph.ts";
import { Issues } from "./issues.ts";
import { isObject, pathText } from "./json.ts";
import { DEFAULTS } from "./limits.ts";
import type { Bounds, MapSpec, NodeSpec } from "./spec.ts";

/** What a submitted spec may use, and the highest bounds that it may set. */
export type Allowed = Pick<Registry, "handlers" | "routers" | "subgraphs"> & { readonly limits?: Bounds };

/** Limits for submitted specs only. */
export const SUBMITTED_LIMITS = {
  retryAttempts: 10,
  concurrency: DEFAULTS.concurrency,
  /** Entries of one `enum`, `required` or `properties`: each is tried on every value. */
  schemaEntries: 100,
} as const;

const BOUNDS = ["maxSteps", "maxVisitsPerNode", "timeLimitMs"] as const;

/** Keywords that check a value in one pass. */
const KEYWORDS = [
  ...["type", "enum", "const", "properties", "required", "additionalProperties", "items"],
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems"],
  ...["title", "description", "default", "examples", "$schema"],
];

const refuse = (issues: Issues, path: string, what: string): void =>
  issues.add("not_allowed", path, `A submitted graph may not ${what}`);

function checkAtMost(issues: Issues, path: string, value: number | undefined, max: number): void {
  if (value !== undefined && value > max) refuse(issues, path, `go above ${max} here, and this is ${value}. Lower it.`);
}

/** Reports the keywords that could be slow, and removes them so that the rest of the compile never runs one. */
function restrictSchema(schema: unknown, root: string, issues: Issues): void {
  walkSchema(schema, root, (part, path) => {
    for (const [keyword, value] of Object.entries(part)) {
      const at = pathText(path, [keyword]);
      const entries =
        ["type", "enum", "required", "properties"].includes(keyword) && typeof value === "object"
          ? Object.keys(value ?? {}).length
          : 0;
      if (!KEYWORDS.includes(keyword)) {
        refuse(issues, at, `use the keyword ${quote(keyword)}.${issues.suggest(keyword, () => KEYWORDS)}`);
      } else if (keyword === "additionalProperties" && isObject(value)) {
        refuse(issues, at, "give a schema here. Use true or false.");
      } else if (entries > SUBMITTED_LIMITS.schemaEntries) {
        refuse(issues, at, `list more than ${SUBMITTED_LIMITS.schemaEntries} entries here.`);
      } else continue;
      delete part[keyword];
    }
  });
}

function restrictNode(node: Draft<NodeSpec>, path: string, issues: Issues): void {
  const { inline, function: name, retry, concurrency } = node as Draft<MapSpec>;
  if (inline) refuse(issues, `${path}.inline`, "run a node inline. Remove this.");
  if (name !== undefined) refuse(issues, `${path}.function`, "choose a node's function. Remove this.");
  checkAtMost(issues, `${path}.retry.attempts`, retry?.attempts, SUBMITTED_LIMITS.retryAttempts);
  checkAtMost(issues, `${path}.concurrency`, concurrency, SUBMITTED_LIMITS.concurrency);
  if (node.kind === "approval") restrictSchema(node.answer, `${path}.answer`, issues);
  if (node.kind === "signal") restrictSchema(node.schema, `${path}.schema`, issues);
}

/** Compiles a spec from someone who is not trusted with the whole app, such as a model. */
export function compileSubmitted(input: unknown, allowed: Allowed | undefined): Graph {
  const issues = new Issues();
  const spec = readDraft(input, issues);
  const limits = { ...spec.limits };
  for (const bound of BOUNDS) {
    const max = allowed?.limits?.[bound] ?? DEFAULTS[bound];
    checkAtMost(issues, `limits.${bound}`, limits[bound], max);
    limits[bound] ??= max;
  }
  if (limits.per === "wait") refuse(issues, "limits.per", "restart its bounds. Remove this.");
  if (spec.migrations) refuse(issues, "migrations", "have migrations: its runs stay on the spec that they began with.");
  for (const [field, path] of itemsOf(spec.schema, "schema")) restrictSchema(field.schema, `${path}.schema`, issues);
  for (const [node, path] of itemsOf(spec.nodes, "nodes")) restrictNode(node, path, issues);
  const { handlers, routers, subgraphs } = allowed ?? {};
  const { migrations: _, ...rest } = spec;
  return compileDraft({ ...rest, limits }, { handlers, routers, subgraphs }, issues);
}
