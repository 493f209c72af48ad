/** Runs in a worker thread, bundled with the app. It holds no AWS client: the store is the main thread's. */
import { setImmediate as nextTurn } from "node:timers/promises";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";
import { type App, defineApp } from "../../shared/engine/app/define-app.ts";
import { createNodeHost } from "../../shared/engine/node/node-host.ts";
import type { Store } from "../../shared/engine/ports/store.ts";
import { type SupervisorCalls, uncaught, WORKER_MARK, type WorkerCalls } from "./protocol.ts";
import { traceAll } from "./traced-app.ts";
import { catchUncaught } from "./uncaught.ts";

type Supervisor = BirpcReturn<SupervisorCalls, WorkerCalls>;

/** The part of the store that a node host uses. */
const storeThrough = (main: Supervisor): Store =>
  ({
    logs: { read: main.readLog, last: main.lastSlot, append: main.appendChunks },
    records: { get: main.getRecord },
    blobs: { get: main.getBlob },
  }) as unknown as Store;

/** A worker's output goes through the main thread, which Lambda freezes once it has the result. */
async function flushOutput(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength > 0) await new Promise((resolve) => stream.write("", resolve));
  }
}

export function serveTasks(app: App): void {
  if (workerData !== WORKER_MARK) return;
  const port = parentPort as MessagePort;
  let abort: AbortController | undefined;
  /** A node and the hook around it. Each resolves when its code returns, however late, and is then taken out. */
  const running = new Set<Promise<unknown>>();
  function follow(code: Promise<unknown>): void {
    const ended: Promise<unknown> = Promise.allSettled([code]).then(() => running.delete(ended));
    running.add(ended);
  }

  const calls: WorkerCalls = {
    async run(task) {
      abort = new AbortController();
      const result = await host.run(task, abort.signal);
      // After an uncaught error, code that heeds its signal gets one turn to unwind. The rest ends with the thread.
      if (running.size > 0) await (result.kind === "timed_out" ? Promise.all(running) : nextTurn());
      abort = undefined;
      await flushOutput();
      return { result, isStillRunning: running.size > 0 };
    },
    abort: () => abort?.abort(),
  };
  const main: Supervisor = createBirpc<SupervisorCalls, WorkerCalls>(calls, {
    post: (message) => port.postMessage(message),
    on: (listener) => port.on("message", listener),
    eventNames: ["ready", "stray", "log"],
    timeout: -1,
  });
  const observer = { log: main.log, metric(): void {} };
  const host = createNodeHost({ app: traceAll(defineApp(app), follow), store: storeThrough(main), observer });
  catchUncaught({ onStray: (error, runId) => void main.stray(uncaught(error), runId) });
  void main.ready();
}
