/** What the main thread and a worker say to each other. */
import type { Blobs, Logs, Observer, Records, Task, TaskResult } from "../../shared/engine/ports.ts";
import { messageOf } from "../../shared/graph/errors.ts";

/** As `workerData`, it tells the bundle that it runs as a node function's worker. */
export const WORKER_MARK = "milepost.worker";

/** An error that no code caught. */
export interface Uncaught {
  readonly name: string;
  readonly message: string;
  readonly stack: string;
}

export function uncaught(error: unknown): Uncaught {
  const { name = "Error", stack = "" } = error instanceof Error ? error : {};
  return { name: String(name), message: messageOf(error).slice(0, 1000), stack: String(stack).slice(0, 4000) };
}

export interface WorkerCalls {
  /** Answers only once the user's code has returned. */
  run(task: Task): Promise<TaskResult>;
  abort(): void;
}

export interface SupervisorCalls {
  readLog: Logs["read"];
  lastSlot: Logs["last"];
  appendChunks: Logs["append"];
  getRecord: Records["get"];
  getBlob: Blobs["get"];
  ready(): void;
  /** The task in flight caused the error. */
  crashed(error: Uncaught): void;
  /** Something else did: a task that has ended, or the app's own background work. */
  stray(error: Uncaught, runId: string | undefined): void;
  log: Observer["log"];
}
