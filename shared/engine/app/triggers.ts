/** Typed triggers: each turns one source's event into a start, a signal or nothing. */
import * as z from "zod";
import { MilepostError } from "../../base/errors.ts";
import type { Graph } from "../../graph/model/graph.ts";
import { doNotRetry } from "../../graph/model/handler.ts";
import type { InputOf } from "../../graph/model/infer.ts";
import type { SignalTo } from "../../graph/model/messages.ts";
import type { SignalOptions, StartOptions } from "../ports/operations.ts";
import type { Trigger } from "./define-app.ts";
import { describedBy } from "./message-body.ts";

export interface BusEvent<Detail = unknown> {
  readonly id: string;
  readonly source: string;
  readonly detailType: string;
  readonly time: string;
  readonly account?: string;
  readonly region?: string;
  readonly resources: readonly string[];
  readonly detail: Detail;
}

/** For a message that came through SNS, `id`, `body` and `attributes` are those that were published. */
export interface QueueMessage<Body = string> {
  readonly id: string;
  readonly queueArn: string;
  readonly body: Body;
  /** The sender's message attributes. Binary ones are in base64. */
  readonly attributes: Readonly<Record<string, string>>;
  readonly groupId?: string;
  /** Present if the message came in SNS's envelope. `envelope` is the text of that. */
  readonly sns?: { readonly topicArn: string; readonly subject?: string; readonly envelope: string };
}

export interface Upload {
  readonly bucket: string;
  /** Decoded, ready for `GetObject`. */
  readonly key: string;
  readonly size?: number;
  readonly eTag?: string;
  readonly versionId?: string;
  readonly time: string;
}

export interface Tick {
  /** When the schedule was due, which is the same on every delivery. */
  readonly time: string;
}

type Start<Input> = Omit<StartOptions, "input"> & { readonly signal?: undefined; readonly key?: undefined } & (Record<
    never,
    never
  > extends Input
    ? { readonly input?: Input }
    : { readonly input: Input });

interface Signal<Input> extends Omit<StartOptions, "input"> {
  /** In place of `runId`: the value of the graph's `key` that the run holds. */
  readonly key?: string | number;
  readonly signal: SignalOptions & { readonly name: string };
  /** Used only if the run is absent. */
  readonly input?: Input;
}

type Addressed =
  { readonly runId: string; readonly key?: undefined } | { readonly key: string | number; readonly runId?: undefined };

// A `const` result keeps "small" from widening to `string`, and makes its lists read-only.
type Frozen<Value> = Value extends readonly (infer Item)[]
  ? Item[] extends Value
    ? readonly Frozen<Item>[]
    : FrozenKeys<Value>
  : FrozenKeys<Value>;
type FrozenKeys<Value> = Value extends object ? { readonly [Key in keyof Value]: Frozen<Value[Key]> } : Value;

// biome-ignore lint/suspicious/noConfusingVoidType: a function may skip an event by returning nothing
type Action<G extends Graph> = Start<Frozen<InputOf<G>>> | (Signal<Frozen<InputOf<G>>> & Addressed) | undefined | void;
type Returned<G extends Graph> = Action<G> | Promise<Action<G>>;

// TypeScript does not look for excess keys in what a function returns.
type Stray<Value, Known> = Value extends object
  ? string extends keyof Value
    ? never
    : Exclude<keyof Value, Known>
  : never;
type StrayIn<Result, Input> =
  | Stray<Result, keyof Signal<Input>>
  | (Result extends { signal?: infer Given } ? Stray<Given, keyof Signal<Input>["signal"]> : never)
  | (Result extends { input?: infer Given } ? Stray<Given, keyof Input> : never);
type Sendable<Each> = Each extends { name: infer Name; value: infer Value }
  ? { name: Name; value?: Frozen<Value> }
  : never;
/** A signal that the graph does not take. One whose name is chosen as the program runs cannot be checked. */
type Unfit<Result, G extends Graph> = Result extends { signal: infer Sent extends { name: string } }
  ? string extends Sent["name"]
    ? never
    : Sent["name"] extends infer Name
      ? Name extends unknown
        ? Omit<Sent, "name"> & { name: Name } extends Sendable<SignalTo<G>>
          ? never
          : Name
        : never
      : never
  : never;
type Handle<G extends Graph, Event, Result> = ((event: Event) => Result) &
  NoInfer<[Unfit<Awaited<Result>, G>] extends [never] ? unknown : { unfitSignal: Unfit<Awaited<Result>, G> }> &
  NoInfer<
    [StrayIn<Awaited<Result>, InputOf<G>>] extends [never]
      ? unknown
      : { unknownField: StrayIn<Awaited<Result>, InputOf<G>> }
  >;

function trigger<Event>(source: Trigger["source"], graph: Graph, handle: (event: Event) => unknown): Trigger {
  if (typeof graph?.id === "string" && typeof handle === "function")
    return { source, graph: graph.id, handle } as Trigger;
  throw new MilepostError("invalid_app", "A trigger takes a graph, then a function from the event to { input }.");
}

const unfit = (message: string): Error => doNotRetry(new MilepostError("invalid_request", message));

async function parse<Value>(type: z.ZodType<Value>, value: unknown, name: string): Promise<Value> {
  const { data, error } = await type.safeParseAsync(value);
  if (error) throw unfit(`The ${name} does not fit the trigger's schema.\n${z.prettifyError(error)}`);
  return data;
}

function bodyIn({ body, sns }: QueueMessage, type: z.ZodType): unknown {
  try {
    return describedBy(type, body, sns?.envelope);
  } catch (error) {
    throw doNotRetry(error);
  }
}

/** For events that match an EventBridge rule. `detail` checks and types the event's detail. */
export function onEvent<G extends Graph, const Result extends Returned<G>, Detail = unknown>(
  graph: G,
  handle: Handle<G, BusEvent<Detail>, Result>,
  { detail }: { readonly detail?: z.ZodType<Detail> } = {},
): Trigger {
  const plain = trigger("eventbridge", graph, handle);
  if (!detail) return plain;
  return trigger("eventbridge", graph, async (event: BusEvent) =>
    handle({ ...event, detail: await parse(detail, event.detail, "event's detail") }),
  );
}

/** For the messages of an SQS queue. With `body`, each is parsed as JSON and checked; without, it is text. */
export function onMessage<G extends Graph, const Result extends Returned<G>, Body = string>(
  graph: G,
  handle: Handle<G, QueueMessage<Body>, Result>,
  { body }: { readonly body?: z.ZodType<Body> } = {},
): Trigger {
  const plain = trigger("sqs", graph, handle);
  if (!body) return plain;
  return trigger("sqs", graph, async (message: QueueMessage) =>
    handle({ ...message, body: await parse(body, bodyIn(message, body), "message's body") }),
  );
}

/** For objects created in an S3 bucket. */
export const onUpload = <G extends Graph, const Result extends Returned<G>>(
  graph: G,
  handle: Handle<G, Upload, Result>,
): Trigger => trigger("s3", graph, handle);

/** For each time that a schedule is due. */
export const onSchedule = <G extends Graph, const Result extends Returned<G>>(
  graph: G,
  handle: Handle<G, Tick, Result>,
): Trigger => trigger("schedule", graph, handle);
