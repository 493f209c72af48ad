import { AsyncLocalStorage } from "node:async_hooks";
import { isDeepStrictEqual } from "node:util";
import { MilepostError } from "../base/errors.ts";
import { type App, defineApp } from "../engine/app/define-app.ts";
import type { Operations } from "../engine/operations/index.ts";
import { createLocalEngine, type LocalEngine } from "../engine/runtime/in-process-engine.ts";
import type { Graph } from "../graph/model/graph.ts";
import type { Handler } from "../graph/model/handler.ts";
import type { IdOf, InputOf } from "../graph/model/infer.ts";
import type { RunView } from "../run/model/public-types.ts";
import { crashingPorts, type Fault } from "./crashing-ports.ts";
import { checkNames } from "./mock-handlers.ts";
import { Scheduler } from "./scheduler.ts";
import type { Caller } from "./script.ts";
import { TEST_OPTIONS } from "./test-runtime.ts";
import type { TypedTestOptions } from "./typed-options.ts";

export interface CrashTestOptions<G extends Graph = Graph> extends TypedTestOptions<G> {
  /** Needed where the app has several. */
  readonly graph?: IdOf<G>;
  readonly input?: InputOf<G>;
  /** Called before each run, to reset the test's own fakes. */
  readonly beforeEach?: () => unknown;
}

export interface Differences {
  /** Nodes that ran more often than with no crash. That is harmless unless they have effects. */
  readonly nodesRanTwice: readonly string[];
  /** Effects that happened more often than with no crash. Repeats under one idempotency key count once. */
  readonly effectsRanTwice: readonly string[];
  /** Whether the final state, or the status, differs from that of a run with no crash. */
  readonly stateDiffers: boolean;
}

export interface Crash extends Differences {
  /** Such as `before storing: pay completed, run completed`. */
  readonly at: string;
  readonly run: RunView;
}

/** Its differences are those of all its crashes together. */
export interface CrashReport extends Differences {
  /** The run with no crash. */
  readonly run: RunView;
  readonly crashes: readonly Crash[];
  /** Fields that differ between two runs with no crash, such as a random id. They are not compared. */
  readonly unstableFields: readonly string[];
}

/** By name, what tells one occurrence from another. */
type Tally = Map<string, Set<unknown>>;

const count = (tally: Tally | undefined, name: string, key: unknown = {}): unknown =>
  tally?.set(name, (tally.get(name) ?? new Set()).add(key));

const effectsNow = new AsyncLocalStorage<Tally>();

/** Call it from a handler or a fake where a side effect would happen. Outside `crashTest` it does nothing. */
export function recordEffect(name: string, idempotencyKey?: string): void {
  count(effectsNow.getStore(), name, idempotencyKey);
}

const RUN_ID = "crash-test";

/** One run to its end, on a host that dies where `fault` says and starts again. */
async function trial(app: App, graph: string, options: CrashTestOptions, fault?: Fault) {
  await options.beforeEach?.();
  const nodes: Tally = new Map();
  const effects: Tally = new Map();
  const counted =
    (handler: Handler): Handler =>
    (state, ctx) => {
      count(nodes, ctx.node);
      return effectsNow.run(effects, handler, state, ctx);
    };
  const notify: App["notify"] = (notice, ctx) => effectsNow.run(effects, () => app.notify?.(notice, ctx));
  const scheduler: Scheduler = new Scheduler({ ...app, notify }, options, () => caller, counted);
  const boot = (ports: Pick<Scheduler, "store" | "clock">): LocalEngine =>
    createLocalEngine({ app: scheduler.app, store: ports.store, clock: ports.clock, owner: "host", sweepMs: Infinity });
  const first = crashingPorts(scheduler, fault);
  let engine = boot(first);
  const restarted = first.died.then(() => {
    engine = boot(scheduler);
    return engine.recover();
  });
  /** A caller whose request dies with the host sends it again. */
  const call = <Result>(request: (operations: Operations) => Promise<Result>): Promise<Result> => {
    const host = engine;
    const sent = request(host.operations);
    return Promise.race([sent, restarted.then(() => (host === engine ? sent : request(engine.operations)))]);
  };
  const via = "library";
  const caller: Caller = {
    resume: (runId, { by, ...answer }) => call(({ resume }) => resume(runId, answer, { id: by, via })),
    signal: (runId, name, options) => call(({ signal }) => signal(runId, name, options, { via })),
  };
  try {
    await call(({ start }) => start(graph, { input: options.input, runId: RUN_ID }, { via }));
    // A child that nobody waits for has effects too.
    await scheduler.finish(RUN_ID, () => scheduler.runs.unfinished());
    const waiting = scheduler.runs.holdingUp(RUN_ID);
    return { run: await scheduler.read(RUN_ID), waiting, nodes, effects, writes: first.writes };
  } finally {
    scheduler.close();
  }
}

const grown = (before: Tally, after: Tally): string[] =>
  [...after].filter(([name, seen]) => seen.size > Math.max(1, before.get(name)?.size ?? 0)).map(([name]) => name);

const changedFields = ({ state: a }: RunView, { state: b }: RunView): string[] =>
  Object.keys({ ...a, ...b }).filter((key) => !isDeepStrictEqual(a[key], b[key]));

/** Runs a graph once for each moment at which its host could die: before and after each write to the store. */
export async function crashTest<G extends Graph>(
  subject: G | App<readonly G[]>,
  options: NoInfer<CrashTestOptions<G>> = {},
): Promise<CrashReport> {
  checkNames("crashTest", options, [...TEST_OPTIONS, "graph", "input", "beforeEach"]);
  const app = defineApp("graphs" in subject ? subject : { graphs: [subject] });
  const ids = app.graphs.map(({ id }) => id);
  const graph = options.graph ?? (ids.length === 1 ? ids[0] : undefined);
  if (graph === undefined)
    throw new MilepostError("invalid_request", `Name the graph to crash with the graph option: ${ids.join(", ")}.`);
  const same = { ...options, now: options.now ?? Date.now() } as CrashTestOptions;
  const clean = await trial(app, graph, same);
  const { status } = clean.run;
  if (status === "paused" || status === "sleeping") {
    const awaited = clean.waiting.flatMap(({ interrupts, signals = [] }) => [
      ...interrupts.map(({ node }) => ["answers", node] as const),
      ...signals.map((name) => ["signals", name] as const),
    ]);
    // A script that has no more to say, as in a chat, means the run to rest there.
    if (!awaited.some(([kind, name]) => Object.hasOwn(options[kind] ?? {}, name))) {
      const names = new Set(awaited.map((each) => each.join(".")));
      throw new MilepostError("invalid_request", `The run waits for ever. Script ${[...names].join(", ")}.`);
    }
  }
  const unstableFields = changedFields(clean.run, (await trial(app, graph, same, "other ids")).run);
  const crashes: Crash[] = [];
  for (const write of clean.writes.keys()) {
    for (const when of ["before", "after"] as const) {
      // Until its first entry there is no run to lose.
      if (write === 0 && when === "before") continue;
      const { run, nodes, effects, writes } = await trial(app, graph, same, { write, when });
      // Real I/O may order the writes otherwise, so that this run had fewer.
      if (write >= writes.length) continue;
      crashes.push({
        at: `${when} storing: ${writes[write]}`,
        run,
        nodesRanTwice: grown(clean.nodes, nodes),
        effectsRanTwice: grown(clean.effects, effects),
        stateDiffers:
          run.status !== status || changedFields(clean.run, run).some((key) => !unstableFields.includes(key)),
      });
    }
  }
  return {
    run: clean.run,
    crashes,
    unstableFields,
    nodesRanTwice: [...new Set(crashes.flatMap((crash) => crash.nodesRanTwice))],
    effectsRanTwice: [...new Set(crashes.flatMap((crash) => crash.effectsRanTwice))],
    stateDiffers: crashes.some((crash) => crash.stateDiffers),
  };
}
