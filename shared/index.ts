export { type DynamoStoreOptions, dynamoStore } from "./adapters/dynamo/store.ts";
export { memoryStore } from "./adapters/memory/store.ts";
export type { AroundHook } from "./engine/app/around.ts";
export { type App, defineApp, type NotifyHook, type Trigger, type TriggerAction } from "./engine/app/define-app.ts";
export {
  type BusEvent,
  onEvent,
  onMessage,
  onSchedule,
  onUpload,
  type QueueMessage,
  type Tick,
  type Upload,
} from "./engine/app/triggers.ts";
export type { Observer } from "./engine/ports/observer.ts";
export type {
  ForkOptions,
  InboxItem,
  LinkView,
  RedriveOptions,
  ResumeOptions,
  SignalOptions,
  StartOptions,
  StateAtStep,
  StreamOptions,
} from "./engine/ports/operations.ts";
export type { Milestone } from "./engine/ports/publisher.ts";
export type { Notice } from "./engine/ports/runner.ts";
export type { Store } from "./engine/ports/store.ts";
export { createRuntime, type Runtime, type RuntimeOptions } from "./engine/runtime/create-runtime.ts";
export * from "./graph/index.ts";
export type {
  Actor,
  ChunkEvent,
  InterruptView,
  RunEvent,
  RunStatus,
  RunSummary,
  RunView,
} from "./run/model/public-types.ts";
