/** The engine in one long-lived process, with timers in place of wakes and the sweeper's schedule. */
import { backoffMs } from "../../base/backoff.ts";
import { hasCode, isPassing } from "../../base/errors.ts";
import type { EngineOptions } from "../journal/context.ts";
import type { Operations } from "../operations/index.ts";
import { systemClock, Wakeup } from "../ports/clock.ts";
import { observeFault } from "../ports/observer.ts";
import type { Wake, Waker } from "../ports/waker.ts";
import { createEngine, type Engine } from "./engine.ts";
import { SlotWatch } from "./slot-watch.ts";

/** How long a runtime that closes soon after it opened waits for the overdue runs that it took up. */
const OPENING_GRACE_MS = 2000;
/** After the store has been out of reach, the time that a live owner gets to renew its lease. */
const RECOVERY_MS = 3000;
const OTHERS_GRACE_MS = 1000;

export interface LocalEngineOptions extends Omit<EngineOptions, "waker"> {
  /** A process takes over at once from one of the same name, so two live ones must never share it. */
  readonly owner?: string;
  /** How often to look for runs that another process left, or that are due to be erased. */
  readonly sweepMs: number;
}

export interface LocalEngine extends Pick<Engine, "announce"> {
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
  const { clock = systemClock, observer, sweepMs } = options;
  const owner = options.owner ?? clock.randomId();
  const drives = new Map<string, { again: boolean; ended: Promise<void> }>();
  const timers = new Map<string, { at: number; cancel(): void }>();
  const queued = new SlotWatch(clock, options.store.heads, drive);
  let closed = false;

  /** A run that is `running` keeps the process alive. One that waits for a person or for days does not. */
  function schedule({ runId, at = 0 }: Wake, failures = 0, isRunning = false): void {
    if (closed) return;
    if (at <= clock.now()) return void drive(runId, failures);
    if ((timers.get(runId)?.at ?? Infinity) <= at) return;
    timers.get(runId)?.cancel();
    timers.set(runId, { at, cancel: clock.after(at - clock.now(), () => void drive(runId, failures), !isRunning) });
  }

  function drive(runId: string, failures = 0): Promise<void> {
    timers.get(runId)?.cancel();
    timers.delete(runId);
    queued.delete(runId);
    const running = drives.get(runId);
    if (running) {
      running.again = true;
      return running.ended;
    }
    const ended = engine.dispatch({ runId, owner }).then(
      ({ wakeAt, isRunning, isQueued }) => {
        if (isQueued && !closed) queued.add(runId);
        leave(wakeAt, 0, isRunning);
      },
      (error) => {
        // A child has woken its parent, which only another runtime can move. That one's sweeper finds the letter.
        if (options.ownGraphsOnly && hasCode(error, "unknown_graph")) return leave(undefined, 0);
        observeFault(observer, "Dispatcher failed", runId, error);
        leave(clock.now() + backoffMs({ firstMs: 100, maxMs: 30_000 }, failures + 1), failures + 1, isPassing(error));
      },
    );
    const current = { again: false, ended };
    drives.set(runId, current);
    function leave(at: number | undefined, failed: number, isRunning?: boolean): void {
      drives.delete(runId);
      if (current.again || at !== undefined) schedule({ runId, at: current.again ? 0 : at }, failed, isRunning);
    }
    return ended;
  }

  /** A script may be about to end, so it leaves another's run to that process, unless that seems to be gone. */
  const isAnothers = ({ runId, isForSlot }: Wake): boolean =>
    isForSlot === true && options.owner === undefined && !queued.has(runId) && !drives.has(runId);
  const waker: Waker = {
    wake: async (wake) => schedule(isAnothers(wake) ? { ...wake, at: clock.now() + OTHERS_GRACE_MS } : wake),
  };
  let engine = createEngine({ ...options, waker });
  const engines = new Set([engine]);

  const wakeup = new Wakeup(clock);
  /** This process may be the deploy that they wait for. A named owner calls `recover` instead. */
  async function retryBlocked(cursor?: string): Promise<void> {
    const page = await options.store.heads.list({ statuses: ["blocked"], cursor, limit: 100 });
    for (const { runId, graph } of page.items)
      if (!closed && options.app.graphs.some(({ id }) => id === graph)) await drive(runId);
    if (page.cursor && !closed) await retryBlocked(page.cursor);
  }

  let hasFailed = false;
  let graceEndsAt = 0;
  function report(error: unknown): void {
    hasFailed = true;
    observeFault(observer, "Sweep failed", "", error);
  }

  async function sweep(): Promise<void> {
    if (hasFailed) {
      // Every lease has run out by now. This sweep only finds out whether the store is back.
      await engine.sweep({ deadline: 0 });
      hasFailed = false;
      await wakeup.wait(RECOVERY_MS, true);
    }
    if (!closed) await engine.sweep();
  }

  /** A script may live for only a moment, so it looks for overdue runs at once. Returns those that it took up. */
  async function open(): Promise<Promise<void>[]> {
    const { woken = 0 } = (await engine.sweep().catch(report)) ?? {};
    graceEndsAt = clock.now() + OPENING_GRACE_MS;
    void retryBlocked().catch(report);
    return woken > 0 ? Array.from(drives.values(), ({ ended }) => ended) : [];
  }

  async function keepSweeping(): Promise<void> {
    await opening;
    for (await wakeup.wait(sweepMs, true); !closed; await wakeup.wait(sweepMs, true)) await sweep().catch(report);
  }
  const opening = sweepMs < Infinity && options.owner === undefined ? open() : undefined;
  const sweeping = sweepMs < Infinity ? keepSweeping() : undefined;

  /** Cutting off their nodes at each short life would use up their tries. */
  async function finishOpening(): Promise<void> {
    const taken = (await opening) ?? [];
    const waited = new Wakeup(clock);
    void Promise.all(taken).then(waited.fire);
    if (taken.length > 0) await waited.wait(graceEndsAt - clock.now());
  }

  return {
    get operations(): Operations {
      return engine.operations;
    },
    async replace(change, graceMs) {
      const old = engine;
      engine = createEngine({ ...options, ...change, waker });
      engines.add(engine);
      await Promise.all([old.stop(graceMs), engine.sweep({ poolsOnly: true }).catch(report)]);
      engines.delete(old);
    },
    recover: async () => void (await engine.sweep({ restartedOwner: owner })),
    drive,
    announce: (runId) => engine.announce(runId),
    async close(graceMs = 0) {
      if (opening) await finishOpening();
      closed = true;
      queued.clear();
      wakeup.fire();
      for (const { cancel } of timers.values()) cancel();
      await Promise.all([...Array.from(engines, (each) => each.stop(graceMs)), sweeping]);
    },
  };
}
