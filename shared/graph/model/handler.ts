import type * as z from "zod";
import type { ErrorCause } from "../../base/causes.ts";
import { messageOf, quote } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { DEFAULTS } from "../../base/limits.ts";
import { isZod } from "../schema/from-zod.ts";

export interface RunError {
  readonly code: string;
  readonly message: string;
  readonly node?: string;
  /** The subgraph or branch that the node is in. */
  readonly path?: string;
  /** What the node threw, where that has more than a message: its name, code, status and causes. */
  readonly cause?: ErrorCause;
  /** With `outcome_unknown`: every `atMostOnce` step that a redrive would run again. */
  readonly cutOff?: readonly CutOff[];
}

export interface NodeContext<Item = unknown, Answer = unknown> {
  readonly runId: string;
  /** The name of the end user whose run it is. */
  readonly owner?: string;
  readonly graph: string;
  readonly node: string;
  /** The subgraph or branch that the node is in, such as `each[3]`. A signal for this branch carries it. */
  readonly path?: string;
  readonly step: number;
  readonly attempt: number;
  /** The answer, in the node that follows an interrupt. */
  readonly resume: Answer;
  /** Aborts on cancel, timeout or takeover. */
  readonly signal: AbortSignal;
  /** The same on every attempt at this step, and different for every other step. */
  readonly idempotencyKey: string;
  /** A W3C trace context, the same for the whole run. It is that of the request that started the run, if that had one. */
  readonly traceparent: string;
  /** The engine's time in epoch milliseconds, which a test can move. */
  now(): number;
  /** Inside a map, the item and index of the nearest branch. */
  readonly item: Item;
  readonly index?: number;
  /** In a node reached by `onError`, and on the undo path after a failure. */
  readonly error?: RunError;
  /** On an error route or the undo path: the steps that may have had their effect, and stored no result. */
  readonly cutOff?: readonly CutOff[];
  /** Streams a JSON value to readers of the run. It does not enter the state or the history. */
  emit(chunk: unknown): void;
  /** Where the run's stream stood when this attempt began. `stream` takes it as `after`. */
  readonly position: string;
  /** What this run's nodes have emitted since an earlier node's `ctx.position`, such as the text of one that was stopped. */
  emitted(since: string): Promise<Emitted[]>;
  /**
   * A public URL that sends this signal to this run and branch, with a POST's JSON or form body as its value. It is the
   * same on every attempt at this step, and answers only the next wait for the signal.
   */
  signalUrl(name: string): Promise<string>;
}

export interface Emitted {
  readonly node: string;
  readonly path?: string;
  readonly step: number;
  readonly attempt: number;
  readonly chunk: Json;
}

export interface CutOff {
  readonly node: string;
  readonly path?: string;
  readonly idempotencyKey: string;
}

/** One approver's part in a quorum. */
export type Vote = {
  /** The name as the approval lists it. */
  readonly by: string;
  readonly value: boolean;
  /** An ISO 8601 time. */
  readonly at: string;
};

// biome-ignore lint/suspicious/noExplicitAny: a JSON spec gives its state no static type
export type LooseState = Readonly<Record<string, any>>;
export type Handler = (state: LooseState, ctx: NodeContext) => unknown;
export type Router = (state: LooseState) => unknown;
/** Takes the whole state and returns the fields to overwrite. */
export type StateMigration = (state: LooseState) => unknown;

const INTERRUPT: unique symbol = Symbol.for("milepost.interrupt");

export interface Interrupt<Patch = unknown, Answer = unknown> {
  readonly [INTERRUPT]: true;
  readonly reason: unknown;
  readonly patch: Patch | undefined;
  readonly answer?: z.ZodType<unknown, Answer>;
}

export interface InterruptOptions<Patch, Answer = unknown> {
  /** The type of the answer. Any other answer is refused, and the forms are made from it. */
  readonly answer: z.ZodType<unknown, Answer>;
  readonly patch?: Patch;
}

/** Return this from a node to store `patch` and pause. The node after it gets the answer as `ctx.resume`. */
export function interrupt<Patch = undefined, Answer = unknown>(
  reason: unknown,
  options: InterruptOptions<Patch, Answer>,
): Interrupt<Patch, NoInfer<Answer>>;
export function interrupt<Patch = undefined>(reason: unknown, patch?: Patch): Interrupt<Patch>;
export function interrupt(reason: unknown, given?: unknown): Interrupt {
  // No state can hold a zod type, so this is never a patch for a field called `answer`.
  if (!isZod((given as InterruptOptions<unknown> | undefined)?.answer))
    return { [INTERRUPT]: true, reason, patch: given };
  const { answer, patch, ...rest } = given as InterruptOptions<unknown>;
  const [stray] = Object.keys(rest);
  if (stray === undefined) return { [INTERRUPT]: true, reason, patch, answer };
  throw doNotRetry(
    `interrupt has no option ${quote(stray)}. Beside an answer type, put the fields to store under patch.`,
  );
}

export const isInterrupt = (value: unknown): value is Interrupt =>
  typeof value === "object" && value !== null && INTERRUPT in value;

export interface Reset<Value = Json> {
  readonly $reset: Value;
}

/** In a patch, replaces an `append` or `sum` field instead of adding to it. */
export const reset = <Value>(value: Value): Reset<Value> => ({ $reset: value });

const RETRY = Symbol.for("milepost.retry");

function advise(cause: unknown, advice: false | number): Error {
  const error = new Error(messageOf(cause), { cause });
  if (cause instanceof Error) error.stack = cause.stack;
  return Object.assign(error, { [RETRY]: advice });
}

/** Throw this to skip a node's remaining attempts. */
export const doNotRetry = (cause: unknown): Error => advise(cause, false);

/** Throw this to set the delay before a node's next attempt. */
export const retryAfter = (ms: number, cause: unknown = "The node asked to be retried later."): Error =>
  advise(cause, Number.isFinite(ms) ? Math.max(0, ms) : DEFAULTS.retryDelayMs);

export const retryAdvice = (error: unknown): false | number | undefined =>
  (error as { [RETRY]?: false | number } | undefined)?.[RETRY];

/** What was passed to `doNotRetry` or `retryAfter`, or else the error itself. */
export const withoutAdvice = (error: unknown): unknown =>
  retryAdvice(error) === undefined ? error : withoutAdvice((error as Error).cause);
