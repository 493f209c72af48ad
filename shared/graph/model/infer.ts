import type { Graph } from "./graph.ts";
import type { LooseState } from "./handler.ts";

/** What the type checker knows about a graph from `defineGraph`. One that leaves out an optional member takes anything there. */
export interface GraphTypes {
  readonly id: string;
  readonly state: object;
  readonly input: object;
  readonly patch: object;
  /** The value of each signal that it waits for at any depth, by the signal's name. */
  readonly signals?: object;
  /** The answer to each node that asks for one at any depth, by the node's name. */
  readonly answers?: object;
  /** The names under which a test can replace its handlers: `node` and `graph/node`. */
  readonly handlers?: string;
}

type LoosePatch = Readonly<Record<string, unknown>>;

type Known<G, Key extends keyof GraphTypes, Otherwise> =
  G extends Graph<infer Types> ? (Types extends GraphTypes ? Types[Key] : Otherwise) : never;

type Optional<G, Key extends keyof GraphTypes, Otherwise> =
  G extends Graph<infer Types> ? (Types extends Record<Key, infer Member> ? Member : Otherwise) : never;

export type IdOf<G extends Graph> = Known<G, "id", string>;
export type StateOf<G extends Graph> = Known<G, "state", LooseState>;
export type InputOf<G extends Graph> = Known<G, "input", LoosePatch>;
export type PatchOf<G extends Graph> = Known<G, "patch", LoosePatch>;
export type SignalsOf<G extends Graph> = Optional<G, "signals", LoosePatch>;
export type AnswersOf<G extends Graph> = Optional<G, "answers", LoosePatch>;
export type HandlersOf<G extends Graph> = Extract<Optional<G, "handlers", string>, string>;
