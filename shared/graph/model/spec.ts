import type { Json, JsonSchema } from "../../base/json.ts";
import type { NodeSpecs } from "../kinds/index.ts";

export const START = "start";
export const END = "end";

export const FIELD_TYPES = ["any", "atom", "string", "integer", "number", "boolean", "list", "dict"] as const;
export const REDUCERS = ["replace", "append", "sum"] as const;
export type FieldType = (typeof FIELD_TYPES)[number];
export type Reducer = (typeof REDUCERS)[number];

/** Each type as a JSON Schema, such as a form needs. */
export const TYPE_SCHEMAS: Readonly<Record<FieldType, JsonSchema>> = {
  any: {},
  atom: { type: "string", minLength: 1 },
  string: { type: "string" },
  integer: { type: "integer" },
  number: { type: "number" },
  boolean: { type: "boolean" },
  list: { type: "array" },
  dict: { type: "object" },
};

export interface FieldSpec {
  readonly key: string;
  readonly type: FieldType;
  /** @default "replace" */
  readonly reducer?: Reducer;
  /** With none, `append` starts empty, `sum` at 0, and a `replace` field must be in the input unless `optional`. */
  readonly default?: Json;
  readonly optional?: boolean;
  /** Narrows `type`. For an `append` field it describes one item. */
  readonly schema?: JsonSchema;
}

export type NodeSpec = NodeSpecs[keyof NodeSpecs];

/** A node that is a branch of a `parallel`, whose name it takes. */
export type UnnamedNode = { [Kind in keyof NodeSpecs]: Omit<NodeSpecs[Kind], "name"> }[keyof NodeSpecs];

export type EdgeSpec =
  | { readonly kind: "fixed"; readonly from: string; readonly to: string }
  | {
      readonly kind: "conditional";
      readonly from: string;
      readonly router: string;
      readonly routes: readonly { readonly key: string; readonly target: string }[];
    };

export interface Bounds {
  readonly maxSteps?: number;
  readonly maxVisitsPerNode?: number;
  readonly timeLimitMs?: number;
}

export const BOUNDS = ["maxSteps", "maxVisitsPerNode", "timeLimitMs"] as const;

export interface GraphLimits extends Bounds {
  /** With "wait", the bounds restart after each answer or signal. @default "run" */
  readonly per?: "run" | "wait";
}

export interface BudgetSpec {
  /** A `sum` field. No node starts while it is above `max`. */
  readonly field: string;
  readonly max: number;
  /** @default "fail" */
  readonly onExceed?: "fail" | "pause";
}

/** Brings a run from `version - 1` to `version`: renames, then the `ref` function, then drops. */
export interface MigrationSpec {
  /** Consecutive and rising. A graph with no migrations is at version 1, so the first migration has 2. */
  readonly version: number;
  /** It also renames the named branches of a `parallel`. */
  readonly renameNodes?: Readonly<Record<string, string>>;
  readonly renameFields?: Readonly<Record<string, string>>;
  readonly dropFields?: readonly string[];
  /** For signals that a run keeps and has not used. Only on a top-level graph. */
  readonly renameSignals?: Readonly<Record<string, string>>;
  readonly dropSignals?: readonly string[];
  /** An id in the registry's `migrations`. */
  readonly ref?: string;
}

export const END_USER_ACTS = ["answer", "cancel", "delete"] as const;

/** What the end user who owns a run may see and do. All else is closed to them. */
export interface EndUsersSpec<Field = string, Claimed extends PropertyKey = string> {
  /** The fields that they see. */
  readonly read?: readonly Field[];
  readonly signals?: readonly string[];
  /** "answer" covers plain interrupts, and never an approval or a budget. */
  readonly may?: readonly (typeof END_USER_ACTS)[number][];
  /** By field, the claim of their token that sets it at the start. A backend gives these fields in the input. */
  readonly claims?: { readonly [Key in Claimed]: string };
}

export interface GraphSpec {
  readonly id: string;
  readonly schema: readonly FieldSpec[];
  readonly nodes: readonly NodeSpec[];
  readonly edges: readonly EdgeSpec[];
  /**
   * The fields that a start may set.
   * @default all but those that name approvers, receive an approval's outcome or have a budget, at any depth
   */
  readonly input?: readonly string[];
  /**
   * The fields that the `patch` of a resume may set.
   * @default any, unless the graph has an `input` list, an approval or a budget at any depth: then none
   */
  readonly editable?: readonly string[];
  /** A field that the input sets and nothing changes. The graph has at most one unfinished run for each value. */
  readonly key?: string;
  /** The fields by whose present value a run can be found. */
  readonly lookup?: readonly string[];
  /** Lets end users start this graph. It needs an `input` list. */
  readonly endUsers?: EndUsersSpec;
  readonly limits?: GraphLimits;
  readonly budgets?: readonly BudgetSpec[];
  /** The first node of the undo path after a failure. Only on a top-level graph. */
  readonly onFailure?: string;
  readonly onCancel?: string;
  readonly migrations?: readonly MigrationSpec[];
}
