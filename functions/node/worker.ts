/** Runs in a worker thread, bundled with the app. It holds no AWS client: the store is the main thread's. */
import { AsyncLocalStorage } from "node:async_hooks";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";
import { type App, defineApp } from "../../shared/engine/app.ts";
import { systemClock } from "../../shared/engine/clock.ts";
import { createNodeHost } from "../../shared/engine/node-host.ts";
import type { Clock, Store, Task } from "../../shared/engine/ports.ts";
import { type SupervisorCalls, uncaught, WORKER_MARK, type WorkerCalls } from "./protocol.ts";

type Supervisor = BirpcReturn<SupervisorCalls, WorkerCalls>;

/** The part of the store that a node host uses. */
const storeThrough = (main: Supervisor): Store =>
  ({
    logs: { read: main.readLog, last: main.lastSlot, append: main.appendChunks },
    records: { get: main.getRecord },
    blobs: { get: main.getBlob },
  }) as unknown as Store;

/** A task's timeout is the host's only background timer, and is cancelled when the user's code returns, however late. */
function codeWatch(): { clock: Clock; stopped(): Promise<void> | undefined } {
  let stopped: Promise<void> | undefined;
  const after: Clock["after"] = (ms, callback, background) => {
    const cancel = systemClock.after(ms, callback, background);
    if (!background) return cancel;
    let stop: () => void;
    stopped = new Promise((resolve) => {
      stop = resolve;
    });
    return () => {
      cancel();
      stop();
    };
  };
  return { clock: { ...systemClock, after }, stopped: () => stopped };
}

/** A worker's output goes through the main thread, which Lambda freezes once it has the result. */
async function flushOutput(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength > 0) await new Promise((resolve) => stream.write("", resolve));
  }
}

export function serveTasks(app: App): void {
  if (workerData !== WORKER_MARK) return;
  const port = parentPort as MessagePort;
  const { clock, stopped } = codeWatch();
  const origin = new AsyncLocalStorage<Task>();
  let current: { task: Task; abort: AbortController } | undefined;

  const calls: WorkerCalls = {
    async run(task) {
      const abort = new AbortController();
      current = { task, abort };
      try {
        const result = await origin.run(task, () => host.run(task, abort.signal));
        if (result.kind === "timed_out") await stopped();
        return result;
      } finally {
        current = undefined;
        await flushOutput();
      }
    },
    abort() {
      if (current) origin.run(current.task, () => current?.abort.abort());
    },
  };
  const main: Supervisor = createBirpc<SupervisorCalls, WorkerCalls>(calls, {
    post: (message) => port.postMessage(message),
    on: (listener) => port.on("message", listener),
    eventNames: ["ready", "crashed", "stray", "log"],
    timeout: -1,
  });
  const observer = { log: main.log, metric(): void {} };
  const host = createNodeHost({ app: defineApp(app), store: storeThrough(main), clock, observer });

  function report(error: unknown, task: Task | undefined): void {
    if (task && task === current?.task) void main.crashed(uncaught(error));
    else void main.stray(uncaught(error), task && (task.kind === "node" ? task.runId : task.notice.runId));
  }
  process.on("unhandledRejection", (error) => report(error, origin.getStore()));
  // A throw of no known origin may have cut off a callback that the task is waiting for.
  process.on("uncaughtException", (error) => report(error, origin.getStore() ?? current?.task));
  void main.ready();
}
