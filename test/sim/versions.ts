/** A program as an app, in each version that a deploy may bring. */
import type { App } from "../../shared/engine/app/define-app.ts";
import { onMessage } from "../../shared/engine/app/triggers.ts";
import { compileGraph } from "../../shared/graph/compile/compile.ts";
import type { GraphLimits } from "../../shared/graph/model/spec.ts";
import {
  type Address,
  addressesIn,
  type Block,
  type Group,
  isOneNode,
  type Program,
  type Step,
  type Wait,
} from "./blocks.ts";
import {
  approversIn,
  type Naming,
  namingOf,
  nodeNamesOf,
  poolSizeIn,
  quorumIn,
  renamesOf,
  TWINS,
  topBlocks,
  type Version,
} from "./names.ts";

export const GRAPH = "flow";
const graphOf = (generation: number): string => (generation === 0 ? GRAPH : `${GRAPH}-${generation}`);
export const SUBMITTED_GRAPH = "sent";
export const TIMEOUT_MS = 30_000;
export const HANG_TIMEOUT_MS = 1500;
/** Beyond the reach of every program. */
export const LIMITS = { maxSteps: 999, maxVisitsPerNode: 100, timeLimitMs: 10 * 60 * 60_000 };

/** What a compiled handler returns. Each process puts the real work in its place. */
export interface Role {
  readonly step: Step;
  readonly naming: Naming;
  readonly counts?: string;
}

const present = (object: object) => JSON.parse(JSON.stringify(object));

function migrationsOf(version: Version, blocks: readonly Block[], isRoot: boolean): object[] | undefined {
  const [logs, twins] = [renamesOf(version, ["log"]), renamesOf(version, isRoot ? TWINS : [])];
  const migrations = renamesOf(version, nodeNamesOf(blocks)).map((renameNodes, index) => ({
    version: index + 2,
    renameNodes,
    renameFields: { ...logs[index], ...twins[index] },
    ref: isRoot && version === "migrating" ? "count" : undefined,
  }));
  return migrations.length > 0 ? migrations : undefined;
}

/** A generation's whole graph, or a part of it. */
function build(
  program: Program,
  naming: Naming,
  generation: number,
  id = graphOf(generation),
  blocks = program.blocks,
  limits?: GraphLimits,
) {
  const { version, named } = naming;
  const migrations = { count: (state) => ({ migrated: (state.migrated ?? 0) + 1 }) };
  const registry = { handlers: {}, routers: {}, subgraphs: {}, migrations };
  const nodes = [];
  const edges = [];
  const schema = [
    { key: named("log"), type: "list", reducer: "append" },
    { key: "cost", type: "integer", reducer: "sum" },
    { key: "edits", type: "integer", reducer: "sum" },
    { key: "pick", type: "string", default: "" },
    { key: "items", type: "list", default: program.items },
    { key: "mended", type: "boolean", default: false },
    { key: "tenant", type: "string", default: "" },
    { key: "padding", type: "string", default: "" },
  ] as object[];

  function handle(step: Step, counts?: string) {
    const { name: ref, retry, atMostOnce, inline, doom } = step;
    registry.handlers[ref] = (): Role => ({ step, naming, counts });
    const pool = step.pooled
      ? { ...program.pool, name: "pool", size: poolSizeIn(version, program.pool.size) }
      : undefined;
    return { ref, retry, atMostOnce, inline, pool, timeoutMs: doom === "hangs" ? HANG_TIMEOUT_MS : TIMEOUT_MS };
  }

  function branch(from: string, test: (state) => boolean, yes: string, no: string): void {
    registry.routers[from] = (state) => (test(state) ? "yes" : "no");
    const routes = Object.entries({ yes, no }).map(([key, target]) => ({ key, target }));
    edges.push({ kind: "conditional", from: named(from), router: from, routes });
  }

  /** It works on this graph's fields, and has no name or edge here. */
  function oneNode(block: Block): object {
    add("end", block);
    edges.pop();
    return { ...nodes.pop(), name: undefined };
  }

  function groupOptions(group: Group): object {
    const { kind, name, bodies, names, need, concurrency, limits } = group;
    const child = (body: readonly Block[], index: number): string | object => {
      if (isOneNode(group, index)) return oneNode(body[0]);
      const ref = `${name}-${index}`;
      const built = build(program, naming, generation, ref, body, limits);
      registry.subgraphs[ref] = compileGraph(built.spec, built.registry);
      return ref;
    };
    const step = program.nodes.get(`${name}[]`) as Step | undefined;
    const refs = step ? [] : bodies.map(child);
    const branches = names ? Object.fromEntries(names.map((each, index) => [each, refs[index]])) : refs;
    const runs = step ? handle(step) : kind === "parallel" ? { branches } : { ref: refs[0] };
    if (need) schema.push({ key: name, type: "list", default: [] });
    return { concurrency, need, winnersInto: need && name, over: kind === "map" ? "items" : undefined, ...runs };
  }

  function childOptions({ name, ms, leavesChild }: Wait) {
    if (generation + 1 === program.generations) return { kind: "sleep", ms, onError: undefined };
    schema.push({ key: name, type: "any", default: 0 });
    return { graph: graphOf(generation + 1), input: ["mended", "tenant"], into: name, wait: !leavesChild };
  }

  function waitOptions(wait: Wait, to: string) {
    const { kind, name, ms, until, strict, namesApprovers, remindEveryMs, anyBranch, keep } = wait;
    if (until) schema.push({ key: until, type: "any", default: 0 });
    if (kind === "sleep") return { ms, until };
    const quorum = quorumIn(version, wait);
    const votesInto = quorum && `${name}_votes`;
    schema.push({ key: name, ...(quorum ? { type: "boolean", default: false } : { type: "string", default: "" }) });
    if (votesInto) schema.push({ key: votesInto, type: "list", default: [] });
    const approvers = namesApprovers ? approversIn(version, quorum) : undefined;
    // One name is listed twice, and must count once.
    if (quorum) approvers?.push(approvers[1].toUpperCase());
    const own = kind === "signal" ? { signal: name, anyBranch, keep } : { approvers, remindEveryMs, quorum, votesInto };
    return { into: name, timeoutMs: ms, until, onTimeout: (ms || until) && !strict ? to : undefined, ...own };
  }

  /** Adds a block that leads to `to`, and returns its first node. */
  function add(to: string, block: Block): string {
    const name = named(block.name);
    if (block.kind === "loop") {
      const first = block.body.reduceRight(add, name);
      schema.push({ key: block.name, type: "integer", reducer: "sum" });
      nodes.push({ name, kind: "action", ...handle(program.nodes.get(block.name) as Step, block.name) });
      branch(block.name, (state) => state[block.name] < block.times, first, to);
      return first;
    }
    const { kind, fails } = block as Step;
    if (fails) {
      schema.push({ key: fails, type: "boolean", default: false });
      nodes.push({ name: named(fails), kind: "fail", code: `stopped_${fails}` });
      branch(block.name, (state) => state[fails], named(fails), to);
    } else edges.push({ kind: "fixed", from: name, to });
    const onError = "rescued" in block && block.rescued ? to : undefined;
    if (block.kind === "step") nodes.push({ name, kind: "action", onError, ...handle(block) });
    else if (block.kind === "child") nodes.push({ name, kind, onError, ...childOptions(block) });
    else nodes.push({ name, kind, onError, ...("bodies" in block ? groupOptions(block) : waitOptions(block, to)) });
    return name;
  }

  edges.push({ kind: "fixed", from: "start", to: blocks.reduceRight(add, "end") });
  const spec = { id, schema, nodes, edges, limits };
  if (id !== graphOf(generation))
    return { spec: present({ ...spec, migrations: migrationsOf(version, blocks, false) }), registry };

  const undo = program.undo && add("end", program.undo);
  for (const twin of TWINS) schema.push({ key: named(twin), type: "string", default: twin });
  if (version === "migrating") schema.push({ key: "migrated", type: "integer", default: 0 });
  if (version === "blocking") schema.push({ key: "required", type: "string" });
  if (version === "compatible") schema[0] = { ...schema[0], default: [] };
  const root = {
    limits: { ...LIMITS, per: program.perWait ? "wait" : "run" },
    budgets: program.budget && [{ field: "cost", ...program.budget }],
    editable: program.editable ? ["edits"] : undefined,
    key: program.keyed ? "tenant" : undefined,
    onFailure: undo,
    onCancel: undo,
    migrations: migrationsOf(version, topBlocks(program), true),
  };
  return { spec: present({ ...spec, ...root }), registry };
}

export interface Releases {
  readonly program: Program;
  readonly addresses: readonly Address[];
  /** To be sent to `submitGraph`. */
  readonly spec: object;
  app(version: Version): App;
  /** By the hash of a graph. A submitted one is the first version. */
  naming(shape: string): Naming;
}

export function releasesOf(program: Program): Releases {
  const firstNaming = namingOf(program, "first");
  const first = build(program, firstNaming, 0);
  const { migrations: _, ...allowed } = first.registry;
  const submitted = program.submitted ? { ...allowed, limits: LIMITS } : undefined;
  const apps = new Map<Version, App>([["removed", { graphs: [], submitted }]]);
  const namings = new Map<string, Naming>();
  function compile(version: Version): App {
    const naming = namingOf(program, version);
    const graphs = Array.from({ length: program.generations }, (_, generation) => {
      const { spec, registry } = build(program, naming, generation);
      return compileGraph(spec, registry);
    });
    for (const { hash } of graphs) namings.set(hash, naming);
    return { graphs, submitted, triggers: { queue: onMessage(graphs[0], ({ body }) => JSON.parse(body)) } };
  }
  return {
    program,
    addresses: addressesIn(program),
    spec: { ...first.spec, id: SUBMITTED_GRAPH },
    app: (version) => apps.get(version) ?? (apps.set(version, compile(version)).get(version) as App),
    naming: (shape) => namings.get(shape) ?? firstNaming,
  };
}
