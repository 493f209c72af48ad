/** What each kind of node gives the compiler, and what its builder gives `defineGraph`. */

import type * as z from "zod";
import type { CompileContext, PartialSpec } from "../checks/context.ts";
import type { Interrupt, NodeContext } from "../model/handler.ts";
import type { NodeSpec, UnnamedNode } from "../model/spec.ts";

/** The zod type of each key of a spec. A key that is missing, extra, or wrongly optional does not compile. */
export type KeysOf<Spec> = {
  readonly [Key in keyof Required<Spec>]: undefined extends Spec[Key]
    ? z.ZodOptional<z.ZodType<Exclude<Spec[Key], undefined>>>
    : z.ZodType<Spec[Key]>;
};

export interface NodeKind<Spec> {
  /** A `group` holds branches, and no edge leaves an `end`. */
  readonly role: "work" | "group" | "wait" | "end";
  /** Called on first use, because a function that never compiles a graph should not pay for it at start-up. */
  keys(unnamedNode: z.ZodType<UnnamedNode>): KeysOf<Omit<Spec, "name" | "kind">>;
  /** Reports what the keys' own types cannot, such as an option that names no field. */
  check?(context: CompileContext, node: PartialSpec<Spec>, path: string): void;
}

/** The types of the graph that a helper is called in. */
export interface Host {
  // biome-ignore lint/suspicious/noExplicitAny: a helper called outside a graph knows nothing of its state
  readonly state: any;
  // biome-ignore lint/suspicious/noExplicitAny: as above
  readonly patch: any;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a handler may end with a call that returns void
type HandlerResult<Patch> = Patch | Interrupt<Patch | undefined> | undefined | void;

export type NodeResult<Patch> = HandlerResult<Patch> | PromiseLike<HandlerResult<Patch>>;

/** What a builder hands to `defineGraph`, which puts the functions and graphs in a registry and zod types in the spec. */
export interface NodeParts<Kind extends NodeSpec["kind"] = NodeSpec["kind"]> {
  readonly kind: Kind;
  readonly options: Readonly<Record<string, unknown>>;
  readonly handler?: unknown;
  readonly graph?: unknown;
  readonly branches?: unknown;
  /** The option that is the type of the `into` field, unless it is given. */
  readonly typedByInto?: string;
}

/**
 * A helper's result. It cannot be called: TypeScript puts off a generic call that returns a function type until it has
 * inferred the other arguments, and that is what lets a helper learn the graph's state with no annotation.
 *
 * `Holds` tells the graph's type what is in the node: what a handler `{ asks }`, a `{ graph }`, named `{ branches }`, or a
 * wait's `{ signal?, into, own }`, where `own` is the input of the wait's own zod type, if it has one.
 */
export type NodeDefinition<
  In extends Host,
  Kind extends NodeSpec["kind"],
  Target = never,
  Result = undefined,
  Holds = Kind extends "sleep" | "fail" | "child" ? never : unknown,
> = {
  (this: never, state: In["state"]): Result;
  readonly host?: (types: In) => void;
  readonly target?: Target;
  readonly holds?: () => Holds;
  readonly parts: NodeParts<Kind>;
};

export type HandlerFor<In extends Host, Context> = (state: In["state"], ctx: Context) => NodeResult<In["patch"]>;

export type Key<In extends Host> = keyof In["state"] & string;

/** The fields that can be given a value of this type. */
export type FieldFor<In extends Host, Value> = {
  [Field in Key<In>]: [Value] extends [In["patch"][Field]] ? Field : never;
}[Key<In>];

/** A handler, or a helper's result, which reads the graph's types from `host`. */
export type Runnable<In extends Host, Early = never> = {
  (state: In["state"], ctx: NodeContext): NodeResult<In["patch"] | Early>;
  readonly host?: (types: In) => void;
};

export type TargetOf<Node> = Node extends { parts: unknown; target?: infer Target }
  ? Exclude<Target, undefined>
  : never;

export type ResultOf<Run> = Run extends (this: never, ...args: never[]) => infer Result ? Result : undefined;

type AskedIn<Result, IfEmpty> = unknown extends Result
  ? { answer: unknown }
  : Result extends Interrupt<unknown, infer Answer>
    ? { answer: Answer }
    : Result extends object
      ? [keyof Result] extends [never]
        ? IfEmpty
        : never
      : never;

/**
 * The `{ answer }` of each interrupt that a handler returns. TypeScript types `ok ? {} : interrupt()` as `{}`, so such a
 * result may hide any, unless the handler reads nothing by which to choose.
 */
export type AskedBy<Run> = AskedIn<Awaited<ResultOf<Run>>, Run extends () => unknown ? never : { answer: unknown }>;

export const defineNode = (kind: NodeSpec["kind"], options: object | undefined, more?: Partial<NodeParts>): never =>
  ({ parts: { kind, options: { ...options }, ...more } }) as never;
