/** What the type checker lets a caller send to a run of one of these graphs. */
import type { Graph } from "./graph.ts";
import type { AnswersOf, IdOf, SignalsOf } from "./infer.ts";

type WithId<G extends Graph, Id> = G extends Graph
  ? string extends IdOf<G>
    ? never
    : IdOf<G> extends Id
      ? G
      : never
  : never;

/** The graphs that a run may be of. An id that no typed graph has is a spec's. */
export type Addressed<G extends Graph, Id> = string extends Id
  ? Graph
  : [IdOf<G>] extends [Id]
    ? G
    : [WithId<G, Id>] extends [never]
      ? Graph
      : WithId<G, Id>;

type EachOf<Values> = Values extends unknown
  ? { [Name in keyof Values]-?: { readonly name: Name; readonly value: Values[Name] } }[keyof Values]
  : never;

/** A `{ name, value }` for each signal. */
export type SignalTo<G extends Graph> = EachOf<SignalsOf<G>>;
/** A `{ name, value }` for each node that asks. */
export type QuestionOf<G extends Graph> = EachOf<AnswersOf<G>>;

export type NameOf<Each> = Each extends { name: infer Name } ? Name : never;

/** A graph that is not known to ask anything has nothing to hold an answer against. */
export type AnswerTo<G extends Graph> = [QuestionOf<G>] extends [never]
  ? unknown
  : QuestionOf<G> extends { value: infer Value }
    ? Value
    : never;
