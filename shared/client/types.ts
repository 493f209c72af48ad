import type { RunReply } from "../api/replies.ts";
import type { JsonObject } from "../base/json.ts";
import type { CallArgs } from "../engine/operations/definition.ts";
import type { Performed } from "../engine/operations/index.ts";
import type {
  InboxItem,
  PageOptions,
  ListOptions as RunFilters,
  SignalOptions,
  StateAtStep,
  StreamOptions,
} from "../engine/ports/operations.ts";
import type { AnyId, TypedRun, TypedStart } from "../engine/runtime/create-runtime.ts";
import type { ChosenName, TypedResume, TypedSignal } from "../engine/runtime/typed-calls.ts";
import type { Graph, Shape } from "../graph/model/graph.ts";
import type { IdOf } from "../graph/model/infer.ts";
import type { ChunkEvent, RunEvent, RunSummary, RunView } from "../run/model/public-types.ts";

export interface ClientOptions {
  /** Where the API is, such as `http://127.0.0.1:4000`. */
  readonly url: string;
  /** For requests to `url`'s origin only, so it may sign them. @default the global fetch */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** A bearer token, or a function that is asked for one before each request. */
  readonly token?: string | (() => string | Promise<string>);
  /** Narrows a backend to this end user. Each call then does and sees only what they may. */
  readonly endUser?: string;
  /** Sent with each request to `url`'s origin. */
  readonly headers?: Readonly<Record<string, string>>;
  /** How often a request that is safe to repeat is repeated. @default 3 */
  readonly retries?: number;
}

export interface Abortable {
  /** Stops the request or the waiting. The run goes on. */
  readonly signal?: AbortSignal;
}

export interface Waiting extends Abortable {
  /** With `false`, the run is returned once the change is stored. @default true */
  readonly wait?: boolean;
}

export type ListOptions = RunFilters & Abortable;
export type InboxOptions = PageOptions & Abortable & { readonly approver?: string };

export type ClientRun<G extends Graph = Graph, Id = IdOf<G>> = TypedRun<G, Id> &
  Pick<RunReply, "interruptsOmitted"> & {
    /**
     * Set when a caller without the read right changes a run that they did not start. There is then only `id`, `graph`,
     * `status`, `position`, `createdAt` and `updatedAt`, and `interrupts` is empty.
     */
    readonly withheld?: true;
  };

type Method<G extends Graph, Fn> = Fn extends (...args: infer Args) => infer Result
  ? Result extends Promise<RunView>
    ? <Id extends IdOf<G> = IdOf<G>>(...args: CallArgs<Args, Waiting, [options?: Waiting]>) => Promise<ClientRun<G, Id>>
    : (...args: CallArgs<Args, Abortable, [options?: Abortable]>) => Promise<Awaited<Result>>
  : never;

/** Every operation is a method. These take or give something else than the operation does, so `Client` spells them out. */
type Spelt = "start" | "get" | "signal" | "resume" | "events" | "graphs" | "graph" | "shape";
type Methods<G extends Graph> = { [Name in keyof Omit<Performed, Spelt>]: Method<G, Performed[Name]> };

/** A run that fails is returned; a refusal throws a `MilepostError`. */
export interface Client<G extends Graph = Graph> extends Methods<G> {
  /** Starts a run, and returns it once it is no longer running. */
  run<Id extends AnyId<G>>(graph: Id, options?: TypedStart<G, Id> & Abortable): Promise<ClientRun<G, Id>>;
  /** Starts a run, and returns it once it is stored. */
  start<Id extends AnyId<G>>(graph: Id, options?: TypedStart<G, Id> & Abortable): Promise<ClientRun<G, Id>>;
  /** Name the graph to type the state, here and wherever a run is given by its id: `get<"refund">(id)`. */
  get<Id extends IdOf<G> = IdOf<G>>(runId: string, options?: Abortable): Promise<ClientRun<G, Id>>;
  /** The run once it is no longer running, as `resume`, `cancel`, `redrive` and `fork` return it too. */
  wait<Id extends IdOf<G> = IdOf<G>>(runId: string, options?: Abortable): Promise<ClientRun<G, Id>>;
  resume<Id extends IdOf<G> = IdOf<G>>(
    runId: string,
    options: NoInfer<TypedResume<G, Id>> & Waiting,
  ): Promise<ClientRun<G, Id>>;
  /** For a name that is not known until the program runs. */
  signal<_Id extends IdOf<G> = IdOf<G>, Name extends string = never>(
    runId: string,
    name: ChosenName<G, Name>,
    options?: SignalOptions & Abortable,
  ): Promise<{ position: string }>;
  /** Returns once the signal is stored. It returns no run, since a sender need not have the right to read one. */
  signal<Id extends IdOf<G> = IdOf<G>>(
    runId: string,
    ...signal: TypedSignal<G, Id, Abortable>
  ): Promise<{ position: string }>;
  state<Id extends IdOf<G> = IdOf<G>>(runId: string, options?: Abortable): Promise<ClientRun<G, Id>["state"]>;
  stateAt(runId: string, step: number, options?: Abortable): Promise<StateAtStep>;

  /** One page. `next` is the `after` of the next. */
  events(runId: string, after?: number, options?: Abortable): Promise<{ events: RunEvent[]; next?: number }>;
  allEvents(runId: string, after?: number, options?: Abortable): AsyncIterable<RunEvent>;
  history(runId: string, options?: Abortable): Promise<RunEvent[]>;
  /** Stored events and chunks, then live ones, until the run has finished or `signal` aborts. It reconnects. */
  stream(runId: string, options?: StreamOptions): AsyncIterable<RunEvent | ChunkEvent>;
  allRuns(options?: ListOptions): AsyncIterable<RunSummary>;
  allInbox(options?: InboxOptions): AsyncIterable<InboxItem>;

  /** The deployed graphs, each with the hash of its shape. */
  graphs(options?: Abortable): Promise<{ id: string; shape: string }[]>;
  shape(ref: { readonly hash: string } | { readonly graph: string }, options?: Abortable): Promise<Shape>;
  openApi(options?: Abortable): Promise<JsonObject>;
}
