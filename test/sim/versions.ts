/** A program as an app, in each version that a deploy may bring. */
import type { App } from "../../shared/engine/app.ts";
import { onMessage } from "../../shared/engine/triggers.ts";
import { compileGraph } from "../../shared/graph/compile.ts";
import { type Block, type Program, type Step, UNDO } from "./program.ts";

/** Each of the first three fits the runs of those before it. The last two fit none. */
export const VERSIONS = ["first", "compatible", "migrating", "blocking", "removed"] as const;
export type Version = (typeof VERSIONS)[number];

export const GRAPH = "flow";
export const SUBMITTED_GRAPH = "sent";
export const TIMEOUT_MS = 30_000;
export const HANG_TIMEOUT_MS = 1500;
const LIMITS = { maxSteps: 1000, maxVisitsPerNode: 100, timeLimitMs: 10 * 60 * 60_000 };

/** A node's name or path as the first version has it. */
export const baseName = (name: string): string => name.replaceAll("_2", "");

/** What a compiled handler returns. Each process puts the real work in its place. */
export interface Role {
  readonly step: Step;
  readonly version: Version;
  readonly counts?: string;
}

const present = (object: object) => JSON.parse(JSON.stringify(object));

function actionOf({ name, retry, atMostOnce, inline, doom }: Step) {
  return { ref: name, retry, atMostOnce, inline, timeoutMs: doom === "hangs" ? HANG_TIMEOUT_MS : TIMEOUT_MS };
}

function build(program: Program, version: Version, id: string, blocks: readonly Block[]) {
  const migrating = version === "migrating";
  const named = (name: string): string => (migrating ? `${name}_2` : name);
  const registry = { handlers: {}, routers: {}, subgraphs: {}, migrations: {} };
  const nodes = [];
  const edges = [];
  const schema = [
    { key: migrating ? "notes" : "log", type: "list", reducer: "append" },
    { key: "cost", type: "integer", reducer: "sum" },
    { key: "items", type: "list", default: program.items },
    { key: "mended", type: "boolean", default: false },
    { key: "padding", type: "string", default: "" },
  ] as object[];

  function handle(step: Step, counts?: string) {
    registry.handlers[step.name] = (): Role => ({ step, version, counts });
    return actionOf(step);
  }

  function child(body: readonly Block[], ref: string): string {
    const built = build(program, version, ref, body);
    registry.subgraphs[ref] = compileGraph(built.spec, built.registry);
    return ref;
  }

  /** Adds a block that leads to `to`, and returns its first node. */
  function add(to: string, block: Block): string {
    const name = named(block.name);
    if (block.kind === "loop") {
      const first = block.body.reduceRight(add, name);
      schema.push({ key: block.name, type: "integer", reducer: "sum" });
      nodes.push({ name, kind: "action", ...handle(program.nodes.get(block.name) as Step, block.name) });
      registry.routers[block.name] = (state) => (state[block.name] < block.times ? "again" : "on");
      const routes = Object.entries({ again: first, on: to }).map(([key, target]) => ({ key, target }));
      edges.push({ kind: "conditional", from: name, router: block.name, routes });
      return first;
    }
    edges.push({ kind: "fixed", from: name, to });
    const { kind } = block;
    const onError = "rescued" in block && block.rescued ? to : undefined;
    if (kind === "step") nodes.push({ name, kind: "action", onError, ...handle(block) });
    else if (kind === "sleep") nodes.push({ name, kind, ms: block.ms });
    else if ("bodies" in block) {
      const step = program.nodes.get(`${block.name}[]`) as Step | undefined;
      const refs = step ? [] : block.bodies.map((body, index) => child(body, `${block.name}-${index}`));
      const runs = step ? handle(step) : kind === "parallel" ? { branches: refs } : { ref: refs[0] };
      nodes.push({
        name,
        kind,
        onError,
        concurrency: block.concurrency,
        over: kind === "map" ? "items" : undefined,
        ...runs,
      });
    } else {
      const { name: into, ms: timeoutMs, approvers, remindEveryMs } = block;
      schema.push({ key: into, type: "string", default: "" });
      const signal = kind === "signal" ? into : undefined;
      nodes.push({ name, kind, into, signal, timeoutMs, onTimeout: timeoutMs && to, approvers, remindEveryMs });
    }
    return name;
  }

  edges.push({ kind: "fixed", from: "start", to: blocks.reduceRight(add, "end") });
  const isRoot = id === GRAPH;
  const undo = isRoot && program.undoes ? add("end", UNDO) : undefined;
  const renameNodes = Object.fromEntries(nodes.map(({ name }) => [baseName(name), name]));
  const migration = { version: 2, renameNodes, renameFields: { log: "notes" }, ref: isRoot ? "count" : undefined };
  registry.migrations = { count: (state) => ({ migrated: (state.migrated ?? 0) + 1 }) };
  if (isRoot && migrating) schema.push({ key: "migrated", type: "integer", default: 0 });
  if (isRoot && version === "blocking") schema.push({ key: "required", type: "string" });
  const root = isRoot && {
    limits: { ...LIMITS, maxSteps: version === "first" ? 1000 : 999, per: program.perWait ? "wait" : "run" },
    budgets: program.budget && [{ field: "cost", ...program.budget }],
    onFailure: undo,
    onCancel: undo,
  };
  return {
    spec: present({ id, schema, nodes, edges, migrations: migrating ? [migration] : undefined, ...root }),
    registry,
  };
}

export interface Releases {
  readonly program: Program;
  /** To be sent to `submitGraph`. */
  readonly spec: object;
  app(version: Version): App;
}

export function releasesOf(program: Program): Releases {
  const first = build(program, "first", GRAPH, program.blocks);
  const { migrations: _, ...allowed } = first.registry;
  const submitted = program.submitted ? { ...allowed, limits: LIMITS } : undefined;
  const apps = new Map<Version, App>([["removed", { graphs: [], submitted }]]);
  function compile(version: Version): App {
    const { spec, registry } = build(program, version, GRAPH, program.blocks);
    const graph = compileGraph(spec, registry);
    return { graphs: [graph], submitted, triggers: { queue: onMessage(graph, ({ body }) => JSON.parse(body)) } };
  }
  return {
    program,
    spec: { ...first.spec, id: SUBMITTED_GRAPH },
    app: (version) => apps.get(version) ?? (apps.set(version, compile(version)).get(version) as App),
  };
}
