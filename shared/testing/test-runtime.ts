import { MilepostError } from "../base/errors.ts";
import { type App, defineApp } from "../engine/app/define-app.ts";
import { claimsOf } from "../engine/journal/callback-tokens.ts";
import { givesRun, OPERATION_NAMES } from "../engine/operations/table.ts";
import type { Clock } from "../engine/ports/clock.ts";
import type { Notice } from "../engine/ports/runner.ts";
import { createRuntime, type Runtime, type TypedRun, type Untyped } from "../engine/runtime/create-runtime.ts";
import type { Graph } from "../graph/model/graph.ts";
import type { IdOf } from "../graph/model/infer.ts";
import type { RunView } from "../run/model/public-types.ts";
import { checkNames } from "./mock-handlers.ts";
import { Scheduler, type TestOptions } from "./scheduler.ts";
import type { TypedTestOptions } from "./typed-options.ts";

export interface TestRuntime<G extends Graph = Graph> extends Runtime<G> {
  /** Every call of the `notify` hook so far, also where the app has none. */
  readonly notices: readonly Notice[];
  /** The runtime's time, in epoch milliseconds. */
  now(): number;
  /** Moves time on, and resolves once all that fell due has run. */
  advance(ms: number): Promise<void>;
  /** Skips every sleep and timeout. Returns the run once it has ended, or waits for something with no deadline. */
  finish<Id extends IdOf<G> = IdOf<G>>(runId: string): Promise<TypedRun<G, Id>>;
}

export const TEST_OPTIONS: readonly string[] = ["handlers", "answers", "signals", "now"];
const HOUR_MS = 60 * 60_000;

/** A runtime in memory whose time skips. */
export function createTestRuntime<const Graphs extends readonly Graph[]>(
  app: App<Graphs>,
  options: NoInfer<TypedTestOptions<Graphs[number]>> = {},
): TestRuntime<Graphs[number]> {
  checkNames("createTestRuntime", options, TEST_OPTIONS);
  const scheduler: Scheduler = new Scheduler(defineApp(app), options as TestOptions, () => runtime);
  const { store, clock } = scheduler;
  const runtime = createRuntime({ ...scheduler.app, store, clock, sweepMs: app.retentionMs ? HOUR_MS : Infinity });
  // A stream that polled on the test's clock would have to poll its way through each skipped month.
  const afterWrite: Clock["after"] = (_, callback) => {
    scheduler.readers.add(callback);
    return () => void scheduler.readers.delete(callback);
  };
  const reader = createRuntime({ ...scheduler.app, store, clock: { ...clock, after: afterWrite }, sweepMs: Infinity });

  const thenRest =
    <Args extends unknown[]>(call: (...args: Args) => Promise<RunView>) =>
    async (...args: Args): Promise<RunView> => {
      const { id } = await call(...args);
      await scheduler.rest(id);
      return runtime.get(id);
    };

  const writes = OPERATION_NAMES.filter((name) => name !== "start" && givesRun(name));
  const test: Untyped<TestRuntime> = {
    ...runtime,
    ...Object.fromEntries(writes.map((name) => [name, thenRest(runtime[name as "resume"])])),
    run: thenRest(runtime.start),
    wait: thenRest(runtime.get),
    signal: thenRest(runtime.signal),
    async sendCallback(token, value) {
      await runtime.sendCallback(token, value);
      await scheduler.rest(claimsOf(token).runId);
    },
    delete: (runId) => scheduler.during(runtime.delete(runId)),
    async *stream(runId, request) {
      await runtime.get(runId);
      yield* reader.stream(runId, request);
    },
    notices: scheduler.notices,
    now: clock.now,
    async advance(ms) {
      if (!(Number.isFinite(ms) && ms >= 0))
        throw new MilepostError("invalid_request", "advance takes a number of milliseconds, 0 or more.");
      await scheduler.advance(Math.ceil(ms));
    },
    async finish(runId) {
      await runtime.get(runId);
      await scheduler.finish(runId);
      return runtime.get(runId);
    },
    async close() {
      await Promise.all([runtime.close(), reader.close()]);
      scheduler.close();
    },
  };
  return test as TestRuntime<Graphs[number]>;
}
