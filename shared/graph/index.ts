export type { ErrorCause } from "../base/causes.ts";
export { type ErrorCode, type Issue, MilepostError } from "../base/errors.ts";
export type { Json, JsonObject, JsonSchema } from "../base/json.ts";
export { DEFAULTS, LIMITS } from "../base/limits.ts";
export { defineGraph } from "./builder/define-graph.ts";
export type { GraphDefinition, MigrationDefinition } from "./builder/definition-types.ts";
export { type RouteDefinition, route } from "./builder/route.ts";
export {
  type AppendField,
  append,
  type InputFrom,
  type PatchFrom,
  type StateFrom,
  type StateSchema,
  type SumField,
  sum,
} from "./builder/state-fields.ts";
export { compileGraph } from "./compile/compile.ts";
export { specJsonSchema } from "./compile/spec-schema.ts";
export * from "./kinds/index.ts";
export type { Host, NodeDefinition, NodeResult } from "./kinds/kind.ts";
export type { Graph, Registry, Shape, Validator } from "./model/graph.ts";
export {
  type CutOff,
  doNotRetry,
  type Emitted,
  type Handler,
  type Interrupt,
  type InterruptOptions,
  interrupt,
  type LooseState,
  type NodeContext,
  type Reset,
  type Router,
  type RunError,
  reset,
  retryAfter,
  type StateMigration,
  type Vote,
} from "./model/handler.ts";
export type { GraphTypes, IdOf, InputOf, PatchOf, StateOf } from "./model/infer.ts";
export type {
  Bounds,
  BudgetSpec,
  EdgeSpec,
  FieldSpec,
  FieldType,
  GraphLimits,
  GraphSpec,
  MigrationSpec,
  NodeSpec,
  Reducer,
} from "./model/spec.ts";
export { diffShapes } from "./shape/diff.ts";
export { toMermaid } from "./shape/mermaid.ts";
export { shapeOf } from "./shape/shape.ts";
