/** The engine in one long-lived process, with timers in place of Step Functions and the sweeper's schedule. */
import { Bell, systemClock } from "./clock.ts";
import type { EngineOptions } from "./context.ts";
import { createEngine } from "./engine.ts";
import { observeFault } from "./observe.ts";
import type { Operations } from "./operations.ts";
import type { Wake, Waker } from "./ports.ts";
import type { SweepOptions } from "./sweeper.ts";

export interface LocalEngineOptions extends Omit<EngineOptions, "waker">, Pick<SweepOptions, "ownGraphsOnly"> {
  /** A process takes over at once from one of the same name, so two live ones must never share it. */
  readonly owner?: string;
  /** How often to look for runs that another process left, or that are due to be erased. */
  readonly sweepMs: number;
}

export interface LocalEngine {
  readonly operations: Operations;
  /** Continues every unfinished run that this owner left, and sets the timers of those that wait. */
  recover(): Promise<void>;
  /** Continues one run, and resolves when its dispatcher has left. */
  drive(runId: string): Promise<void>;
  /** Moves to another version of the app. Resolves once the old one's nodes have ended, or `graceMs` has passed. */
  replace(change: Pick<EngineOptions, "app" | "runner">, graceMs: number): Promise<void>;
  close(graceMs?: number): Promise<void>;
}

export function createLocalEngine(options: LocalEngineOptions): LocalEngine {
  const { clock = systemClock, observer, sweepMs, ownGraphsOnly } = options;
  const owner = options.owner ?? clock.randomId();
  const drives = new Map<string, { again: boolean; ended: Promise<void> }>();
  const timers = new Map<string, { at: number; cancel(): void }>();
  let closed = false;

  function schedule({ runId, at = 0 }: Omit<Wake, "name">, failures = 0): void {
    if (closed) return;
    if (at <= clock.now()) return void drive(runId, failures);
    if ((timers.get(runId)?.at ?? Infinity) <= at) return;
    timers.get(runId)?.cancel();
    timers.set(runId, { at, cancel: clock.after(at - clock.now(), () => void drive(runId, failures), true) });
  }

  function drive(runId: string, failures = 0): Promise<void> {
    timers.get(runId)?.cancel();
    timers.delete(runId);
    const running = drives.get(runId);
    if (running) {
      running.again = true;
      return running.ended;
    }
    const ended = engine.dispatch({ runId, owner }).then(
      ({ wakeAt }) => leave(wakeAt, 0),
      (error) => {
        observeFault(observer, "Dispatcher failed", runId, error);
        leave(clock.now() + Math.min(100 * 2 ** failures, 30_000), failures + 1);
      },
    );
    const current = { again: false, ended };
    drives.set(runId, current);
    function leave(at: number | undefined, failed: number): void {
      drives.delete(runId);
      if (current.again || at !== undefined) schedule({ runId, at: current.again ? 0 : at }, failed);
    }
    return ended;
  }

  const waker: Waker = { wake: async (wake) => schedule(wake) };
  let engine = createEngine({ ...options, waker });
  const engines = new Set([engine]);

  const bell = new Bell(clock);
  /** This process may be the deploy that they wait for. A named owner calls `recover` instead. */
  async function retryBlocked(cursor?: string): Promise<void> {
    const page = await options.store.heads.list({ statuses: ["blocked"], cursor, limit: 100 });
    for (const { runId, graph } of page.items)
      if (!closed && options.app.graphs.some(({ id }) => id === graph)) await drive(runId);
    if (page.cursor && !closed) await retryBlocked(page.cursor);
  }

  async function keepSweeping(): Promise<void> {
    // The first sweep comes soon, yet late enough that a short script pays for none.
    const report = (error: unknown): void => observeFault(observer, "Sweep failed", "", error);
    await bell.wait(Math.min(sweepMs, 1000), true);
    if (!closed && options.owner === undefined) void retryBlocked().catch(report);
    for (; !closed; await bell.wait(sweepMs, true)) await engine.sweep({ ownGraphsOnly }).catch(report);
  }
  const sweeping = sweepMs < Infinity ? keepSweeping() : undefined;

  return {
    get operations(): Operations {
      return engine.operations;
    },
    async replace(change, graceMs) {
      const old = engine;
      engine = createEngine({ ...options, ...change, waker });
      engines.add(engine);
      await old.stop(graceMs);
      engines.delete(old);
    },
    recover: async () => void (await engine.sweep({ restartedOwner: owner, ownGraphsOnly })),
    drive,
    async close(graceMs = 0) {
      closed = true;
      bell.ring();
      for (const { cancel } of timers.values()) cancel();
      await Promise.all([...Array.from(engines, (each) => each.stop(graceMs)), sweeping]);
    },
  };
}
