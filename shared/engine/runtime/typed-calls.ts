/** The arguments of the runtime and the client that are checked against the graphs of the app. */
import type { Graph } from "../../graph/model/graph.ts";
import type { Addressed, AnswerTo, NameOf, SignalTo } from "../../graph/model/messages.ts";
import type { ResumeOptions, SignalOptions } from "../ports/operations.ts";

export type TypedResume<G extends Graph, Id> = Omit<ResumeOptions, "value"> & {
  readonly value?: AnswerTo<Addressed<G, Id>>;
};

type ArgsFor<Signal, Extra> = Signal extends { name: infer Name; value: infer Value }
  ? [name: Name, options?: Omit<SignalOptions, "value"> & { readonly value?: Value } & Extra]
  : never;

/** A signal's name and options. They are one union, since a call that names its graph has no other type inferred. */
export type TypedSignal<G extends Graph, Id, Extra> = ArgsFor<SignalTo<Addressed<G, Id>>, Extra>;

type IfSeveral<Name, All = Name> = Name extends unknown ? ([All] extends [Name] ? never : unknown) : never;

/** A name that is chosen as the program runs: any `string`, or one of several signals. Its value cannot be checked. */
export type ChosenName<G extends Graph, Name> = Name &
  NoInfer<string extends Name ? unknown : [Name] extends [NameOf<SignalTo<G>>] ? IfSeveral<Name> : never>;
