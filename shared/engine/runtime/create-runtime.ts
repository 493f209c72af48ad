import { setMaxListeners } from "node:events";
import * as z from "zod";
import { isPassing, MilepostError, messageOf, quote } from "../../base/errors.ts";
import { defined, isObject } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Graph } from "../../graph/model/graph.ts";
import type { IdOf, InputOf, StateOf } from "../../graph/model/infer.ts";
import type { Actor, ChunkEvent, RunEvent, RunView } from "../../run/model/public-types.ts";
import { type App, defineApp } from "../app/define-app.ts";
import { newId } from "../journal/run-ids.ts";
import { operationsFor } from "../operations/access/index.ts";
import { deferred } from "../operations/deferred.ts";
import type { CallArgs } from "../operations/definition.ts";
import { type Operations, type Performed, perform } from "../operations/index.ts";
import { checked, textType } from "../operations/input.ts";
import { givesRun, OPERATION_NAMES, OPERATIONS, type OperationName } from "../operations/table.ts";
import type { Clock } from "../ports/clock.ts";
import type { Observer } from "../ports/observer.ts";
import type { SignalOptions, StartOptions, StreamOptions } from "../ports/operations.ts";
import type { Store } from "../ports/store.ts";
import { createLocalEngine } from "./in-process-engine.ts";
import type { ChosenName, TypedResume, TypedSignal } from "./typed-calls.ts";

export interface RuntimeOptions<Graphs extends readonly Graph[]> extends App<Graphs> {
  readonly store: Store;
  /** Where the HTTP API that serves this store is, for links and callback URLs. @default they are relative */
  readonly publicUrl?: string;
  /** How often to look for runs that another process left. `Infinity` never does. @default 10 seconds */
  readonly sweepMs?: number;
  readonly clock?: Clock;
  readonly observer?: Observer;
}

type Named<G extends Graph, Id> = G extends Graph ? (Id extends IdOf<G> ? G : never) : never;
/** Any id is allowed, since a submitted graph has no type. A known one brings its graph's. */
export type AnyId<G extends Graph> = IdOf<G> | (string & {});
type GraphFor<G extends Graph, Id> = [Named<G, Id>] extends [never] ? Graph : Named<G, Id>;

export type TypedStart<G extends Graph, Id> = Omit<StartOptions, "input"> & {
  readonly input?: InputOf<GraphFor<G, Id>>;
};
export type TypedRun<G extends Graph, Id = IdOf<G>> = RunView<StateOf<GraphFor<G, Id>>>;

interface By {
  /**
   * Who acts, for the history. An approval that names its approvers checks it. With `endUser`, the call may do only what
   * that end user may, and a run that it starts is theirs.
   */
  readonly by?: string | { readonly endUser: string; readonly id?: string };
}

/** The runtime has every operation but these, and those that only HTTP answers. */
const HTTP_ONLY = ["events", "export", "graphs", "graph", "shape", "specSchema"] as const;

type Method<G extends Graph, Fn> = Fn extends (...args: infer Args) => infer Result
  ? Result extends Promise<RunView>
    ? <Id extends AnyId<G> = IdOf<G>>(...args: CallArgs<Args, By>) => Promise<TypedRun<G, Id>>
    : (...args: CallArgs<Args, Args extends [...unknown[], Actor] ? By : unknown>) => Result
  : never;
type Methods<G extends Graph> = {
  [Name in keyof Omit<Performed, (typeof HTTP_ONLY)[number] | "start" | "signal" | "resume" | "delete">]: Method<
    G,
    Performed[Name]
  >;
};

/** Runs graphs in this process. A run that fails is returned; a refusal throws a `MilepostError`. */
export interface Runtime<G extends Graph = Graph> extends Methods<G>, Pick<Operations, "stateAt"> {
  /** Starts a run, and returns it once it is no longer running. */
  run<Id extends AnyId<G>>(graph: Id, options?: TypedStart<G, Id> & By): Promise<TypedRun<G, Id>>;
  /** Starts a run, and returns it once it is stored. */
  start<Id extends AnyId<G>>(graph: Id, options?: TypedStart<G, Id> & By): Promise<TypedRun<G, Id>>;
  /** The run once it is no longer running, as `resume`, `cancel`, `signal`, `redrive` and `fork` return it too. */
  wait<Id extends AnyId<G> = IdOf<G>>(runId: string): Promise<TypedRun<G, Id>>;
  resume<Id extends AnyId<G> = IdOf<G>>(
    runId: string,
    options: NoInfer<TypedResume<G, Id>> & By,
  ): Promise<TypedRun<G, Id>>;
  signal<Id extends AnyId<G> = IdOf<G>, Name extends string = never>(
    runId: string,
    name: ChosenName<G, Name>,
    options?: SignalOptions & By,
  ): Promise<TypedRun<G, Id>>;
  signal<Id extends AnyId<G> = IdOf<G>>(runId: string, ...signal: TypedSignal<G, Id, By>): Promise<TypedRun<G, Id>>;
  delete(runId: string, options?: By): Promise<void>;
  history(runId: string): Promise<RunEvent[]>;
  /** Stored events and chunks, then live ones, until the run has finished or the runtime closes. */
  stream(runId: string, options?: StreamOptions): AsyncIterable<RunEvent | ChunkEvent>;
  /** Aborts the nodes in flight and releases their runs, which the next runtime on this store continues. */
  close(): Promise<void>;
}

/** The state's type exists only for callers. */
export type Untyped<Calls> = {
  [Name in keyof Calls]: Calls[Name] extends (...args: infer Args) => Promise<RunView<unknown>>
    ? (...args: Args) => Promise<RunView>
    : Calls[Name];
};

/** The name stays as given, since an end user's is compared exactly. */
function actorOf(by: By["by"]): Actor {
  if (!isObject(by)) return by === undefined ? { via: "library" } : { id: String(by), via: "library" };
  const { id, endUser } = checked(z.object({ id: textType().optional(), endUser: nameType() }), by, "by option");
  return defined({ id, endUser, via: "library" as const });
}

const nameType = (): z.ZodString => z.string().min(1).max(LIMITS.approverLength);

/** An end user's rules apply, but whoever holds the store sees all of the run, under the id that is unique in it. */
async function forEndUser(
  all: Operations,
  name: OperationName,
  path: unknown[],
  given: unknown,
  by: Actor,
): Promise<unknown> {
  const result = await perform(operationsFor(all, by, true), name, path, given, by);
  if (!givesRun(name)) return result;
  const outcome = result as RunView | { run: RunView };
  const { id } = await all.endUser(by).run(("run" in outcome ? outcome.run : outcome).id);
  return "run" in outcome ? { run: await all.get(id) } : all.get(id);
}

export function createRuntime<const Graphs extends readonly Graph[]>(
  options: RuntimeOptions<Graphs> & { readonly submitted: object },
): Runtime<Graphs[number] | Graph<Record<"id" | "state" | "input" | "patch", never>>>;
export function createRuntime<const Graphs extends readonly Graph[]>(
  options: RuntimeOptions<Graphs>,
): Runtime<Graphs[number]>;
export function createRuntime(options: RuntimeOptions<readonly Graph[]>): Runtime {
  const { store, publicUrl = "", sweepMs = 10_000, clock, observer, ...rest } = options;
  if (!store?.logs)
    throw new MilepostError("invalid_app", "createRuntime needs a store: memoryStore() or dynamoStore().");
  const app = defineApp(rest);
  const base = publicUrl.replace(/\/$/, "");
  const engine = createLocalEngine({
    app,
    store,
    clock,
    observer,
    sweepMs,
    ownGraphsOnly: true,
    publicUrl: () => base,
  });
  const closing = new AbortController();
  // Any number of calls may wait at once.
  setMaxListeners(0, closing.signal);
  // A caller may follow or cancel a run in the same tick as it starts it.
  const starting = new Map<string | undefined, Promise<unknown>>();
  let closed = false;

  function open(): Operations {
    if (closed) throw new MilepostError("closed", "This runtime is closed. Create another.");
    return engine.operations;
  }

  async function on(runId: string): Promise<Operations> {
    await starting.get(runId);
    return open();
  }

  async function call(name: OperationName, ...args: unknown[]): Promise<unknown> {
    const { path, input } = OPERATIONS[name];
    const given = input && args[path.length] === undefined ? {} : args[path.length];
    const { by, runId } = ((input || name === "delete" ? given : undefined) ?? {}) as By & StartOptions;
    // HTTP calls a run id of another type `invalid_request`, and the library `invalid_run_id`.
    if (runId !== undefined && typeof runId !== "string") newId(runId);
    const actor = actorOf(by);
    const started = path[0] === "id" && starting.get(args[0] as string);
    if (started) await started;
    const ids = path.map((_, index) => args[index]);
    return (actor.endUser === undefined ? perform : forEndUser)(open(), name, ids, given, actor);
  }

  async function start(graph: string, request?: StartOptions): Promise<RunView> {
    const started = call("start", graph, request) as ReturnType<Operations["start"]>;
    starting.set(request?.runId, Promise.allSettled([started]));
    return (await started.finally(() => starting.delete(request?.runId))).run;
  }

  async function wait(runId: string): Promise<RunView> {
    try {
      return await (await on(runId)).wait(runId, closing.signal);
    } catch (cause) {
      // Whoever hears only that the call failed would start the run again.
      const code = cause instanceof MilepostError ? cause.code : "unavailable";
      const advice = isPassing(cause)
        ? ` Run ${quote(runId)} may be going on: wait for it, and do not start another.`
        : "";
      throw new MilepostError(code, messageOf(cause) + advice, { cause, runId });
    }
  }

  const stopped = (run: RunView): RunView | Promise<RunView> => (run.status === "running" ? wait(run.id) : run);

  const names = OPERATION_NAMES.filter((name) => OPERATIONS[name].perform && !HTTP_ONLY.includes(name as never));
  const methods = names.map((name) => {
    const method = (...args: unknown[]): Promise<unknown> => call(name, ...args);
    return [name, givesRun(name) ? async (...args: unknown[]) => stopped((await method(...args)) as RunView) : method];
  });

  const runtime: Untyped<Runtime> = {
    ...(Object.fromEntries(methods) as Untyped<Methods<Graph> & Pick<Runtime, "resume" | "delete">>),
    start,
    run: (graph, request) => start(graph, request).then(stopped),
    wait,
    async signal(runId, name, request) {
      await call("signal", runId, name, request);
      const by = actorOf(request?.by);
      return wait(by.endUser === undefined ? runId : (await open().endUser(by).run(runId)).id);
    },
    async history(runId) {
      const operations = await on(runId);
      const pages = [await operations.events(runId)];
      for (let next = pages[0]?.next; next !== undefined; next = pages.at(-1)?.next)
        pages.push(await operations.events(runId, next));
      return pages.flatMap(({ events }) => events);
    },
    stream: (runId, request = {}) =>
      deferred(async () =>
        (await on(runId)).stream(runId, {
          ...request,
          signal: request.signal ? AbortSignal.any([request.signal, closing.signal]) : closing.signal,
        }),
      ),
    stateAt: async (runId, step) => open().stateAt(runId, step),
    async close() {
      closed = true;
      await engine.close();
      closing.abort();
    },
  };
  return runtime as Runtime;
}
