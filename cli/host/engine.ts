import { Pool } from "../../functions/node/pool.ts";
import { traceInline } from "../../functions/node/traced-app.ts";
import { LIMITS } from "../../shared/base/limits.ts";
import type { App } from "../../shared/engine/app/define-app.ts";
import type { Operations } from "../../shared/engine/operations/index.ts";
import type { NodeRunner } from "../../shared/engine/ports/runner.ts";
import type { Store } from "../../shared/engine/ports/store.ts";
import { createLocalEngine } from "../../shared/engine/runtime/in-process-engine.ts";
import { driveSuspects } from "./crash-isolation.ts";
import { type FactListener, withListeners } from "./facts.ts";
import { faultReporter, reportFact, reportLinks, reportStray } from "./report.ts";
import { routesOf } from "./routes.ts";
import type { Version } from "./watch-app.ts";
import { offerResume } from "./welcome.ts";

const SWEEP_MS = 10_000;
const CLOSE_GRACE_MS = 3000;
const POOL = { warmWorkers: 2, maxWorkers: 128 };

/** A version of the app with the workers that run it. */
interface LoadedApp {
  readonly app: App;
  readonly runner: NodeRunner;
  warm(): Promise<void>;
  close(): Promise<void>;
}

/** Streams then send a worker's chunks at once, and not at their next poll. */
function announcing(store: Store, announce: (runId: string) => void): Store {
  const append: Store["logs"]["append"] = async (log, slot) => {
    const stored = await store.logs.append(log, slot);
    if (stored) announce(log.runId);
    return stored;
  };
  return { ...store, logs: { ...store.logs, append } };
}

function createLoadedApp({ app, workerFile, discard }: Version, store: Store): LoadedApp {
  const nodes = new Pool({
    ...POOL,
    workerFile,
    store,
    observer: faultReporter,
    onStray: reportStray,
  });
  const run: NodeRunner["run"] = async (task, signal) => {
    if (task.kind === "node" || app.notify) return nodes.run(task, signal);
    reportLinks(task.notice);
    return { kind: "done" };
  };
  return {
    app: { ...traceInline(app), notify: app.notify ?? reportLinks },
    runner: { run },
    warm: () => nodes.warm(),
    close: () => nodes.close().then(discard),
  };
}

export interface HostEngine {
  readonly app: App;
  readonly operations: Operations;
  fetch(request: Request): Response | Promise<Response>;
  /** Continues what an earlier process left. */
  recover(): Promise<void>;
  /** New steps get this version at once. It resolves when the nodes of the one before have ended. */
  reload(version: Version): Promise<void>;
  close(): Promise<void>;
}

export function createHostEngine(first: Version, plain: Store, owner: string, url: string): HostEngine {
  const listeners = new Set<FactListener>([reportFact, offerResume(url)]);
  const store = withListeners(plain, listeners);
  const workersStore = announcing(store, (runId) => engine.announce(runId));
  let loaded = createLoadedApp(first, workersStore);
  const versions = new Set<LoadedApp>([loaded]);
  let sweeps = false;
  let isClosed = false;
  const held = new Set<string>();
  /** A sweep must not start other runs beside a suspect. */
  async function* due(time: number): AsyncGenerator<string> {
    if (!sweeps) return;
    for await (const runId of store.heads.due(time)) if (!held.has(runId)) yield runId;
  }
  const engine = createLocalEngine({
    app: loaded.app,
    runner: loaded.runner,
    store: { ...store, heads: { ...store.heads, due } },
    observer: faultReporter,
    owner,
    sweepMs: SWEEP_MS,
    // Requests here cross no network, so a delete can wait this out and leave nothing behind.
    erasureFenceMs: 250,
    publicUrl: () => url,
  });
  let routes = routesOf(loaded.app, engine.operations);

  return {
    get app(): App {
      return loaded.app;
    },
    get operations(): Operations {
      return engine.operations;
    },
    fetch: (request) => routes.fetch(request),
    async recover() {
      const drive = async (runId: string): Promise<void> => (isClosed ? undefined : engine.drive(runId));
      await driveSuspects({ store, listeners, held, warm: loaded.warm, drive });
      sweeps = true;
      await engine.recover();
    },
    async reload(version) {
      const old = loaded;
      loaded = createLoadedApp(version, workersStore);
      versions.add(loaded);
      const drained = engine.replace({ app: loaded.app, runner: loaded.runner }, LIMITS.nodeTimeoutMs);
      routes = routesOf(loaded.app, engine.operations);
      // A blocked run may fit the new graph.
      await Promise.all([engine.recover(), drained]);
      versions.delete(old);
      await old.close();
    },
    async close() {
      isClosed = true;
      await engine.close(CLOSE_GRACE_MS);
      await Promise.all([...versions].map((each) => each.close()));
    },
  };
}
