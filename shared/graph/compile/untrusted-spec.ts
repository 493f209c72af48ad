import { quote } from "../../base/errors.ts";
import { Issues } from "../../base/issues.ts";
import { byteSize, isObject, pathText } from "../../base/json.ts";
import { DEFAULTS } from "../../base/limits.ts";
import { itemsOf, nodesOf, type PartialSpec } from "../checks/context.ts";
import type { MapSpec } from "../kinds/map.ts";
import type { Graph, Registry } from "../model/graph.ts";
import { BOUNDS, type Bounds, type NodeSpec } from "../model/spec.ts";
import { walkSchema } from "../schema/validate-schema.ts";
import { compileParsed } from "./compile.ts";
import { parseSpec } from "./parse-spec.ts";

/** What a submitted spec may use, and the highest bounds that it may set. */
export type Allowed = Pick<Registry, "handlers" | "routers" | "subgraphs"> & { readonly limits?: Bounds };

/** Limits for submitted specs only. */
const SUBMITTED_LIMITS = {
  retryAttempts: 10,
  concurrency: DEFAULTS.concurrency,
  /** Entries of one `enum`, `required` or `properties`: each is tried on every value. */
  schemaEntries: 100,
  /** The validator indexes every part of a schema by its whole path, so paths must be short and few. */
  schemaNameLength: 80,
  schemaPathLength: 500,
  /** All the JSON Schemas of one spec. */
  schemaBytes: 64 * 1024,
} as const;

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

const isLongName = (name: string): boolean => name.length > SUBMITTED_LIMITS.schemaNameLength;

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
      } else if (at.length > SUBMITTED_LIMITS.schemaPathLength) {
        refuse(issues, at, "nest a schema this deep. Flatten it.");
      } else if (keyword === "properties" && Object.keys(value ?? {}).some(isLongName)) {
        refuse(issues, at, `name a property with more than ${SUBMITTED_LIMITS.schemaNameLength} characters.`);
      } else continue;
      delete part[keyword];
    }
  });
}

function restrictNode(node: PartialSpec<NodeSpec>, path: string, issues: Issues): void {
  const { inline, function: name, retry, concurrency, pool } = node as PartialSpec<MapSpec>;
  if (node.kind === "child") refuse(issues, `${path}.kind`, "start child runs. Use a subgraph.");
  if (pool) refuse(issues, `${path}.pool`, "use a pool. Remove this.");
  if (inline) refuse(issues, `${path}.inline`, "run a node inline. Remove this.");
  if (name !== undefined) refuse(issues, `${path}.function`, "choose a node's function. Remove this.");
  checkAtMost(issues, `${path}.retry.attempts`, retry?.attempts, SUBMITTED_LIMITS.retryAttempts);
  checkAtMost(issues, `${path}.concurrency`, concurrency, SUBMITTED_LIMITS.concurrency);
}

function restrictSchemas(spec: PartialSpec, issues: Issues): void {
  let bytes = 0;
  for (const [holder, path] of [...itemsOf(spec.schema, "schema"), ...nodesOf(spec)]) {
    for (const [key, schema] of Object.entries(holder)) {
      if (key !== "schema" && key !== "answer") continue;
      bytes += byteSize(schema);
      if (bytes <= SUBMITTED_LIMITS.schemaBytes) restrictSchema(schema, `${path}.${key}`, issues);
      else {
        refuse(
          issues,
          `${path}.${key}`,
          `hold more than ${SUBMITTED_LIMITS.schemaBytes} bytes of JSON Schemas in all.`,
        );
        Reflect.deleteProperty(holder, key);
      }
    }
  }
}

/** Compiles a spec from someone who is not trusted with the whole app, such as a model. */
export function compileSubmitted(input: unknown, allowed: Allowed | undefined): Graph {
  const issues = new Issues();
  const spec = parseSpec(input, issues);
  const limits = { ...spec.limits };
  for (const bound of BOUNDS) {
    const max = allowed?.limits?.[bound] ?? DEFAULTS[bound];
    checkAtMost(issues, `limits.${bound}`, limits[bound], max);
    limits[bound] ??= max;
  }
  if (limits.per === "wait") refuse(issues, "limits.per", "restart its bounds. Remove this.");
  if (spec.migrations) refuse(issues, "migrations", "have migrations: its runs stay on the spec that they began with.");
  if (spec.endUsers) refuse(issues, "endUsers", "be opened to end users. Remove this.");
  restrictSchemas(spec, issues);
  for (const [node, path] of nodesOf(spec)) restrictNode(node, path, issues);
  const { handlers, routers, subgraphs } = allowed ?? {};
  const { migrations: _, ...rest } = spec;
  return compileParsed({ ...rest, limits }, { handlers, routers, subgraphs }, issues);
}
