/** Gathers the signals, answers and handlers of a graph's nodes, at any depth, for `GraphTypes`. */
import type { AskedBy } from "../kinds/kind.ts";
import type { Graph } from "../model/graph.ts";
import type { AnswersOf, HandlersOf, SignalsOf } from "../model/infer.ts";
import type { Given } from "./state-fields.ts";

/** One name of one sort. The name `string` stands for any. */
interface Part<Sort = string, Name = string, Value = unknown> {
  readonly sort: Sort;
  readonly name: Name;
  readonly value: Value;
}

type Listed<Sort, Values> = { [Name in keyof Values]-?: Part<Sort, Name, Values[Name]> }[keyof Values];

/** What a wait takes: the input of its own type if it has one, or else of its field's. */
type Taken<Schema, Into, Own> = [Own] extends [never]
  ? Into extends keyof Schema
    ? Exclude<Given<Schema[Into]>, undefined>
    : unknown
  : Own;

type Handled<Id extends string, Name extends string, Asks> =
  | Part<"handler", Name | `${Id}/${Name}`>
  | (Asks extends { answer: infer Answer } ? Part<"answer", Name, Answer> : never);

type InGraph<G extends Graph> = G extends unknown
  ? Listed<"signal", SignalsOf<G>> | Listed<"answer", AnswersOf<G>> | Part<"handler", HandlersOf<G>>
  : never;

/** `NodeDefinition` says what `Holds` can be. A node whose type was written by hand may hold anything. */
type InHelper<Id extends string, Schema, Name extends string, Holds> = unknown extends Holds
  ? InGraph<Graph>
  : Holds extends { signal: infer Signal; into: infer Into; own: infer Own }
    ? Part<"signal", Signal, Taken<Schema, Into, Own>>
    : Holds extends { into: infer Into; own: infer Own }
      ? Part<"answer", Name, Taken<Schema, Into, Own>>
      : Holds extends { asks: infer Asks }
        ? Handled<Id, Name, Asks>
        : Holds extends { branches: infer Branches }
          ? PartsOf<Id, Schema, Branches>
          : Holds extends { graph: infer G extends Graph }
            ? InGraph<G>
            : never;

type InNode<Id extends string, Schema, Name extends string, Node> = 0 extends 1 & Node
  ? InGraph<Graph>
  : Node extends { parts: unknown; holds?: () => infer Holds }
    ? InHelper<Id, Schema, Name, Holds>
    : Node extends (...args: never[]) => unknown
      ? Handled<Id, Name, AskedBy<Node>>
      : Node extends Graph
        ? InGraph<Node>
        : never;

/** Nodes with computed names could be any. */
export type PartsOf<Id extends string, Schema, Nodes> = string extends keyof Nodes
  ? InGraph<Graph>
  : { [Name in keyof Nodes]-?: InNode<Id, Schema, `${Name & (string | number)}`, Nodes[Name]> }[keyof Nodes];

/** A budget asks for its new cap at whichever node is next. */
export type BudgetPart<OnExceed> = OnExceed extends "pause" ? Part<"answer", string, number> : never;

export type NamesIn<Parts, Sort> = Parts extends Part<Sort, infer Name> ? Name : never;

/** The condition also makes editors and declaration files show the names, not this alias. */
type Keyed<Parts extends Part> = string extends Parts["name"]
  ? Readonly<Record<string, Parts["value"]>>
  : { readonly [Each in Parts as Each["name"]]: Each["value"] };

export type ByName<Parts, Sort extends string> = Keyed<Extract<Parts, Part<Sort>>>;
