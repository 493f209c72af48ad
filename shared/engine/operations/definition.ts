/** An operation is defined once. Its HTTP route, direct invocation, runtime method and client's type follow from that. */
import type * as z from "zod";
import type { Actor } from "../../run/model/public-types.ts";
import type { Context } from "../journal/context.ts";
import type { EndUser } from "./access/end-user.ts";
import type { Wordings } from "./access/refusals.ts";

/** What can get round an approver is admin. */
export const RIGHTS = ["read", "start", "resume", "signal", "cancel", "admin"] as const;
export type Right = (typeof RIGHTS)[number];

type PathOf<Route> = Route extends `${string}{${string}}${infer Rest}` ? [string, ...PathOf<Rest>] : [];
type Perform<Route> = (context: Context, ...args: [...PathOf<Route>, ...never[]]) => unknown;
type WithoutActor<Args> = Args extends [...infer Given, Actor] ? Given : Args;
export type ArgsOf<Fn> = Fn extends (context: Context, ...args: infer Args) => unknown ? Args : [];

/** What a program passes. It names no actor, its options also take `Extra`, and a call with none ends in `Last`. */
export type CallArgs<Args, Extra, Last extends unknown[] = []> =
  WithoutActor<Args> extends [...infer Path, infer Options extends object]
    ? Partial<Options> extends Options
      ? [...Path, options?: Options & Extra]
      : [...Path, options: Options & Extra]
    : [...Extract<WithoutActor<Args>, unknown[]>, ...Last];

/** Each option needs a zod type that agrees with its own. */
type InputFor<Args> =
  WithoutActor<Args> extends [...unknown[], infer Options extends object]
    ? { readonly input: () => { readonly [Key in keyof Options]-?: z.ZodType<Options[Key]> } }
    : { readonly input?: never };

export type Bound<Fn> = Fn extends (...args: never) => infer Result ? (...args: ArgsOf<Fn>) => Result : never;

/** Stands between an end user and an operation. It finds their run, refuses what they may not ask, and cuts the result down. */
export type ForEndUsers<Fn> = (user: EndUser, perform: Bound<Fn>, ...args: ArgsOf<Fn>) => unknown;

/** What a row says about the callers who may not read everything. `access/index.ts` applies it. */
export interface Access<Rule = unknown> {
  /** Without it, end users are refused. With no function, `true` opens a route whose handler uses other operations. */
  readonly endUsers?: Rule;
  /** Refusals that here may quote the run, each with what a caller who lacks the read right is told instead. */
  readonly telling?: Wordings;
}

type AccessTo<Fn> = NoInfer<Access<Fn extends null ? true : ForEndUsers<Fn>>>;

/** An operation that hosts need, and that has no route of its own. */
export const helper = <Fn>(perform: Fn, access?: AccessTo<Fn>): Access & { readonly perform: Fn } => ({
  perform,
  ...access,
});

export interface Operation<Fn = unknown, Reply = string | null> extends Access {
  /** API Gateway's route key. */
  readonly route: string;
  /** A public route's token is its credential. `functions/api/serve.ts` says who answers it. */
  readonly right: Right | "public";
  /** The name of each status's schema. `Written` is the run, as far as the caller may see it. */
  readonly replies: Readonly<Record<number, Reply>>;
  /** The names of the route's parameters. */
  readonly path: readonly string[];
  readonly summary: string;
  /** Another function may ask for it by invoking the trigger function. It must give a run, or nothing. */
  readonly invocable?: true;
  /** The options' types. They are built on first use, so that importing the library does not pay for them. */
  readonly input?: () => z.ZodRawShape;
  /** Takes the route's parameters, the checked options and the actor. With none, the HTTP API answers by itself. */
  readonly perform: Fn;
}

export const operation = <Route extends string, Fn extends Perform<Route> | null, const Reply extends string | null>(
  route: Route,
  right: Operation["right"],
  perform: Fn,
  rest: Pick<Operation<Fn, Reply>, "summary" | "replies" | "invocable"> & NoInfer<InputFor<ArgsOf<Fn>>> & AccessTo<Fn>,
): InputFor<ArgsOf<Fn>> & Operation<Fn, Reply> =>
  ({ route, right, perform, path: route.match(/(?<=\{)\w+/g) ?? [], ...rest }) as never;
