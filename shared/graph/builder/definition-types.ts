import type { Runnable, TargetOf } from "../kinds/kind.ts";
import type { Graph } from "../model/graph.ts";
import type { Interrupt, LooseState, Reset } from "../model/handler.ts";
import type { BudgetSpec, EndUsersSpec, GraphLimits, MigrationSpec } from "../model/spec.ts";
import type { RouteDefinition } from "./route.ts";
import type { PatchFrom, StateFrom, SumKey } from "./state-fields.ts";

type Literal = "" | 0 | boolean | readonly Literal[] | Reset<Literal> | { readonly [key: string]: Literal };

/**
 * TypeScript types a handler with no parameters before it has inferred the state, and would widen `"done"` to `string`.
 * Until then this keeps literals as they are written; afterwards it is `never`.
 */
type Hint<Schema> = string extends keyof Schema ? Readonly<Record<string, Literal>> : never;

export type NodesFor<Schema> = Readonly<
  Record<
    string,
    Runnable<{ readonly state: StateFrom<Schema>; readonly patch: PatchFrom<Schema> }, Hint<Schema>> | Graph
  >
>;

type Name<Nodes> = keyof Nodes & string;
type FailName<Nodes> = {
  [Key in keyof Nodes]: Nodes[Key] extends { parts: { kind: "fail" } } ? Key : never;
}[keyof Nodes];

// TypeScript does not look for excess keys in what a function returns, so these do, in each branch of a union.
type KeysOf<Result> = 0 extends 1 & Result
  ? never
  : Result extends Interrupt<infer Patch>
    ? KeysOf<Patch>
    : Result extends object
      ? string extends keyof Result
        ? never
        : keyof Result
      : never;
type Written<Node> = Node extends (this: never, ...args: never[]) => infer Result ? KeysOf<Awaited<Result>> : never;
type Refuse<Label extends string, Stray> = [Stray] extends [never] ? unknown : Record<Label, Stray>;

type Checked<Schema, Nodes> = {
  [Key in keyof Nodes]: Refuse<"unknownField", Exclude<Written<Nodes[Key]>, keyof Schema>> &
    Refuse<"unknownNode", Exclude<TargetOf<Nodes[Key]>, keyof Nodes | "end">> &
    Refuse<"reservedName", Extract<Key, "start" | "end">>;
};

type Edges<State, Names, Sources extends string> = { readonly start: Names } & {
  readonly [From in Sources]: Names | "end" | RouteDefinition<State, Names | "end">;
};

export interface MigrationDefinition extends Omit<MigrationSpec, "ref"> {
  /** Takes the state after the renames, and returns the fields to overwrite. It must be pure. */
  readonly state?: (state: LooseState) => Readonly<Record<string, unknown>>;
}

export interface GraphDefinition<
  Schema,
  Nodes,
  Input extends keyof Schema = keyof Schema,
  Claimed extends keyof Schema = never,
  OnExceed extends BudgetSpec["onExceed"] = BudgetSpec["onExceed"],
> {
  /** Zod types, `append(type)` and `sum()`, by field. */
  readonly state: Schema;
  readonly nodes: Nodes & NoInfer<Checked<Schema, Nodes>>;
  /** From `start` and from each node: the next node, `"end"`, or a `route`. */
  readonly edges: NoInfer<Edges<StateFrom<Schema>, Name<Nodes>, Exclude<Name<Nodes>, FailName<Nodes>>>>;
  /**
   * The fields that a start may set.
   * @default all but those that name approvers, receive an approval's outcome or have a budget, at any depth
   */
  readonly input?: readonly Input[];
  /**
   * The fields that the `patch` of a resume may set.
   * @default any, unless the graph has an `input` list, an approval or a budget at any depth: then none
   */
  readonly editable?: readonly NoInfer<keyof Schema>[];
  /** A field that the input sets and nothing changes. The graph has at most one unfinished run for each value. */
  readonly key?: NoInfer<keyof Schema>;
  /** The fields by whose present value a run can be found. */
  readonly lookup?: readonly NoInfer<keyof Schema>[];
  /** Lets end users start this graph. It needs an `input` list. */
  readonly endUsers?: EndUsersSpec<NoInfer<keyof Schema>, Claimed>;
  readonly limits?: GraphLimits;
  readonly budgets?: readonly (BudgetSpec & {
    readonly field: NoInfer<SumKey<Schema>>;
    readonly onExceed?: OnExceed;
  })[];
  /** The first node of the undo path after a failure. */
  readonly onFailure?: NoInfer<Name<Nodes>>;
  readonly onCancel?: NoInfer<Name<Nodes>>;
  readonly migrations?: readonly MigrationDefinition[];
}
