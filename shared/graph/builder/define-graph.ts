import { Issues } from "../../base/issues.ts";
import { isObject, own, pathText, toJson } from "../../base/json.ts";
import type { PartialSpec } from "../checks/context.ts";
import { isGraph } from "../checks/registry.ts";
import { compileParsed } from "../compile/compile.ts";
import { parseSpec } from "../compile/parse-spec.ts";
import type { NodeParts } from "../kinds/kind.ts";
import type { Graph, Registry, Typings } from "../model/graph.ts";
import type { BudgetSpec } from "../model/spec.ts";
import { branchKey } from "../model/transitions.ts";
import { isZod, type ReportIssue, toExactSchema } from "../schema/from-zod.ts";
import type { GraphDefinition, MigrationDefinition, NodesFor } from "./definition-types.ts";
import type { BudgetPart, ByName, NamesIn, PartsOf } from "./node-types.ts";
import type { InputFrom, PatchFrom, StateFrom, StateSchema } from "./state-fields.ts";
import { answerFor, parserOf, toFieldSpec } from "./zod-fields.ts";

/** Set in a bundle whose app the construct has loaded. Checking its structure again would take a tenth of a cold start. */
declare const MILEPOST_LOADED_AT_SYNTH: boolean | undefined;

type Section = Record<string, unknown>;

/** A definition being split into a spec and a registry. Nothing is trusted, since JavaScript callers have no types. */
interface Gathered {
  readonly issues: Issues;
  readonly state: Section;
  readonly registry: Record<Exclude<keyof Registry, "validators">, Section>;
  readonly typings: Typings;
}

function reporter({ issues }: Gathered, ...keys: string[]): ReportIssue {
  const path = pathText("", keys);
  return (code, message) => void (issues.at(path) || issues.add(code, path, message));
}

function toField(gathered: Gathered, key: string, field: unknown): unknown {
  const [spec, typing] = toFieldSpec(key, field, reporter(gathered, "state", key));
  if (typing) gathered.typings.fields.set(key, typing);
  return spec;
}

function partsOf(node: unknown): NodeParts {
  if (isGraph(node)) return { kind: "subgraph", options: {}, graph: node };
  return isObject(node) && isObject(node.parts)
    ? (node as { parts: never }).parts
    : { kind: "action", options: {}, handler: node };
}

/** Registers a subgraph under its id, with a number if a handler or another graph has that id. */
function subgraphRef({ registry: { handlers, subgraphs } }: Gathered, graph: unknown): string {
  const id = isGraph(graph) ? graph.id : "subgraph";
  let ref = id;
  for (let count = 2; ref in handlers || (ref in subgraphs && subgraphs[ref] !== graph); count++)
    ref = `${id}#${count}`;
  subgraphs[ref] = graph ?? null;
  return ref;
}

/** What is wrong with an object that stands where a handler should. */
function handlerFault({ kind, handler }: NodeParts): string | undefined {
  if (!isObject(handler)) return undefined;
  if (kind === "action")
    return "A plain object is not a node. To give a handler options, write action(handler, { retry, timeoutMs }).";
  if (!isObject(handler.parts)) return undefined;
  const inner = handler.parts.kind;
  const fix =
    inner === "action"
      ? "Give the handler itself as run, and its options to the map."
      : "Put that node in a graph of its own, give the graph as run, and name its field for the item in itemInto.";
  return `A map runs a handler or a graph, not ${inner}(…). ${fix}`;
}

function addHandlers(gathered: Gathered, name: string, parts: NodeParts): void {
  const fault = handlerFault(parts);
  if (fault) {
    gathered.issues.add("missing_registry_entry", pathText("nodes", [name]), fault);
    // So that the compiler does not report it again.
    gathered.registry.handlers[name] = () => {};
  } else if ("handler" in parts) gathered.registry.handlers[name] = parts.handler ?? null;
  if (!isObject(parts.branches) || isGraph(parts.branches)) return;
  for (const [key, branch] of Object.entries(parts.branches))
    addHandlers(gathered, branchKey(name, key), partsOf(branch));
}

function toNode(gathered: Gathered, name: string, parts: NodeParts): Section {
  const { kind, options, branches, typedByInto } = parts;
  const node: Section = { ...options, kind };
  if ("handler" in parts) node.ref = name;
  if ("graph" in parts) node.ref = subgraphRef(gathered, parts.graph);
  if (Array.isArray(branches)) node.branches = branches.map((graph) => subgraphRef(gathered, graph));
  else if (isObject(branches) && !isGraph(branches)) {
    const toBranch = ([key, branch]: [string, unknown]): unknown[] => [
      key,
      isGraph(branch) ? subgraphRef(gathered, branch) : toNode(gathered, branchKey(name, key), partsOf(branch)),
    ];
    node.branches = Object.fromEntries(Object.entries(branches).map(toBranch));
  }
  for (const [key, type] of Object.entries(options)) {
    if (!isZod(type)) continue;
    node[key] = toExactSchema(type, reporter(gathered, "nodes", name, key));
    gathered.typings.messages.set(name, parserOf(type));
  }
  const into = own(gathered.state, String(options.into));
  if (typedByInto && node[typedByInto] === undefined && isZod(into)) {
    const [schema, parse] = answerFor(into);
    node[typedByInto] = schema;
    gathered.typings.messages.set(name, parse);
  }
  return node;
}

function toEdge({ registry }: Gathered, from: string, edge: unknown): unknown {
  if (!isObject(edge)) return { kind: "fixed", from, to: edge };
  registry.routers[from] = edge.router;
  const routes = Object.entries(edge.routes ?? {}).map(([key, target]) => ({ key, target }));
  return { kind: "conditional", from, router: from, routes };
}

function toMigration({ registry }: Gathered, migration: unknown): unknown {
  if (!isObject(migration) || migration.state === undefined) return migration;
  const { state, ...rest } = migration as unknown as MigrationDefinition;
  const ref = `v${rest.version}`;
  registry.migrations[ref] = state;
  return { ...rest, ref };
}

function compileDefinition(id: string, definition: unknown): Graph {
  const { state, nodes, edges, migrations, ...rest } = isObject(definition) ? definition : ({} as Section);
  const issues = new Issues({ hasPassed: typeof MILEPOST_LOADED_AT_SYNTH === "boolean" });
  const section = (): Section => Object.create(null);
  const registry = {
    handlers: section(),
    routers: section(),
    subgraphs: section(),
    migrations: section(),
  };
  const typings: Typings = { fields: new Map(), messages: new Map() };
  const gathered: Gathered = { issues, registry, typings, state: isObject(state) ? state : {} };
  const entries = (value: unknown, key: string): [string, unknown][] => {
    if (isObject(value) && !isZod(value)) return Object.entries(value);
    issues.add("invalid_spec", key, `${key} must be a plain object, keyed by name.`);
    return [];
  };
  const parts = entries(nodes, "nodes").map(([name, node]) => [name, partsOf(node)] as const);
  for (const [name, node] of parts) addHandlers(gathered, name, node);
  const spec = {
    ...rest,
    id,
    schema: entries(state, "state").map(([key, field]) => toField(gathered, key, field)),
    nodes: parts.map(([name, node]) => ({ name, ...toNode(gathered, name, node) })),
    edges: entries(edges, "edges").map(([from, edge]) => toEdge(gathered, from, edge)),
    migrations: Array.isArray(migrations) ? migrations.map((step) => toMigration(gathered, step)) : migrations,
  };
  const parsed = issues.hasPassed ? (toJson(spec, "spec") as PartialSpec) : parseSpec(spec, issues);
  return compileParsed(parsed, registry as Registry, issues, { typings });
}

/** Builds a graph whose state, patches and node names are checked by TypeScript. It throws as `compileGraph` does. */
export function defineGraph<
  const Id extends string,
  Schema extends StateSchema,
  Nodes extends NodesFor<Schema>,
  Input extends keyof Schema = keyof Schema,
  Claimed extends keyof Schema = never,
  OnExceed extends BudgetSpec["onExceed"] = never,
>(
  id: Id,
  definition: GraphDefinition<Schema, Nodes, Input, Claimed, OnExceed>,
): Graph<{
  id: Id;
  state: StateFrom<Schema>;
  input: InputFrom<Pick<Schema, Input>> & Partial<InputFrom<Pick<Schema, Claimed>>>;
  patch: PatchFrom<Schema>;
  signals: ByName<PartsOf<Id, Schema, Nodes>, "signal">;
  answers: ByName<PartsOf<Id, Schema, Nodes> | BudgetPart<OnExceed>, "answer">;
  handlers: NamesIn<PartsOf<Id, Schema, Nodes>, "handler">;
}> {
  return compileDefinition(id, definition) as Graph<never>;
}
