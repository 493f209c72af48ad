/** Moves a test's clock, and cues its script. */
import { memoryStore } from "../adapters/memory/store.ts";
import type { App } from "../engine/app/define-app.ts";
import { createContext, readRun } from "../engine/journal/context.ts";
import type { Clock } from "../engine/ports/clock.ts";
import type { Notice } from "../engine/ports/runner.ts";
import type { Store } from "../engine/ports/store.ts";
import type { Handler } from "../graph/model/handler.ts";
import type { Parent } from "../run/model/across-runs.ts";
import { inOrder, pathOf } from "../run/model/cursors.ts";
import type { RunView } from "../run/model/public-types.ts";
import type { Run } from "../run/model/run.ts";
import type { BegunRun } from "../run/model/status.ts";
import { describe } from "../run/read/run-view.ts";
import { FakeClock, quiet } from "./fake-clock.ts";
import { Families } from "./families.ts";
import { type Handlers, mockHandlers } from "./mock-handlers.ts";
import { type Caller, type Listener, Script, type ScriptOptions } from "./script.ts";

const { setTimeout, clearTimeout } = globalThis;

export interface TestOptions extends ScriptOptions {
  /** Run in place of the app's. Each is named by its node, at any depth, or as `graph/node`. */
  readonly handlers?: Handlers;
  /** Where the clock starts. @default the real time */
  readonly now?: Date | number;
}

/** A handler that never ends. Time skips past it, so its node times out at once. */
export const neverReturns: Handler = () => new Promise(() => {});

const listenersOf = ({ listening }: Run): Listener[] =>
  [...listening.keys()]
    .sort()
    .flatMap((name) => inOrder(listening.get(name)?.values() ?? []).map(({ id }) => ({ name, path: pathOf(id) })));

interface Inspected {
  readonly view: RunView;
  readonly parent?: Parent;
  readonly listeners: readonly Listener[];
}

function inspect(run: BegunRun): Inspected {
  const view = describe(run);
  return { view, parent: run.origin.parent, listeners: view.signals ? listenersOf(run) : [] };
}

interface Waiter {
  isDone(): boolean;
  /** How far time may skip for its sake. */
  skipTo(): number;
  resolve(): void;
  reject(error: unknown): void;
}

/**
 * Time skips only while a run is `running` or a caller asks for it. While the user's code is at work it passes no
 * faster than real time, so real I/O is not timed out.
 */
export class Scheduler {
  readonly app: App;
  readonly store: Store;
  readonly clock: Clock;
  /** It shares no cached run with the runtime, whose calls may hold a run while they wait for this clock. */
  readonly read: (runId: string) => Promise<RunView>;
  readonly notices: Notice[] = [];
  readonly runs: Families = new Families();
  /** Each is called once, after the next write. */
  readonly readers = new Set<() => void>();
  readonly #inspect: (runId: string) => Promise<Inspected>;
  readonly #time: FakeClock;
  readonly #script: Script;
  readonly #caller: () => Caller;
  readonly #running = new Set<string>();
  readonly #changed = new Set<string>();
  readonly #waiters = new Set<Waiter>();
  readonly #working = new Set<{ readonly runId: string }>();
  #failure: { error: unknown } | undefined;
  #turning = false;
  #stirred = false;
  #cancelRealTimer: (() => void) | undefined;

  constructor(app: App, options: TestOptions, caller: () => Caller, wrap = (handler: Handler): Handler => handler) {
    const time = new FakeClock(Number(options.now ?? Date.now()));
    const store = memoryStore();
    const tracked = (handler: Handler): Handler =>
      handler === neverReturns
        ? handler
        : wrap((state, ctx) => this.#track(ctx.runId, ctx.signal, handler(state, ctx)));
    const context = createContext({ app, store, clock: time });
    this.read = (runId) => readRun(context, runId, describe);
    this.#inspect = (runId) => readRun(context, runId, inspect);
    this.#time = time;
    this.#caller = caller;
    this.#script = new Script(app, options);
    this.app = {
      ...mockHandlers(app, options.handlers ?? {}, tracked),
      notify: (notice, ctx) => {
        this.notices.push(notice);
        return this.#track(notice.runId, ctx.signal, app.notify?.(notice, ctx));
      },
    };
    const after: Clock["after"] = (ms, callback) => {
      this.#stir();
      return time.after(ms, callback);
    };
    this.clock = { now: time.now, randomId: time.randomId, after };
    const append: Store["logs"]["append"] = (log, slot) => {
      this.#changed.add(log.runId);
      this.#stir();
      return store.logs.append(log, slot);
    };
    this.store = { ...store, logs: { ...store.logs, append } };
  }

  /** Resolves once the run is no longer running, and its script and notices have been played. */
  rest(runId: string): Promise<void> {
    return this.#until(() => this.#rests(runId));
  }

  advance(ms: number): Promise<void> {
    const end = this.#time.now() + ms;
    const isDone = (): boolean => this.#time.now() >= end && this.#working.size === 0;
    return this.#until(isDone, () => end);
  }

  /** Skips to each timer of the run and of those that hold it up, until it has ended or only someone else can move it. */
  finish(runId: string, timed = (): RunView[] => this.runs.holdingUp(runId)): Promise<void> {
    const wakesAt = (): number => {
      const timers = timed().flatMap((run) => Date.parse(run.wakesAt ?? "") || []);
      return timers.length > 0 ? timers.reduce((a, b) => Math.min(a, b)) : 0;
    };
    return this.#until(() => this.#rests(runId) && wakesAt() === 0, wakesAt);
  }

  /** Lets time skip until a call that sets timers of its own has returned. */
  async during(call: Promise<void>): Promise<void> {
    let returned = false;
    const watched = call.finally(() => {
      returned = true;
      this.#stir();
    });
    const hasReturned = (): boolean => returned;
    await Promise.all([watched, this.#until(hasReturned, () => this.#time.nextAt)]);
  }

  close(): void {
    this.#running.clear();
    this.#working.clear();
    this.#changed.clear();
    this.#cancelRealTimer?.();
    for (const waiter of this.#waiters) waiter.resolve();
    this.#waiters.clear();
  }

  #rests(runId: string): boolean {
    const family = new Set(this.runs.movedBy(runId));
    const active = [...this.#running, ...Array.from(this.#working, (work) => work.runId)];
    return !active.some((id) => family.has(id));
  }

  #until(isDone: () => boolean, skipTo = (): number => 0): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiters.add({ isDone, skipTo, resolve, reject });
      this.#stir();
    });
  }

  #track(runId: string, signal: AbortSignal, result: unknown): unknown {
    if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") return result;
    const work = { runId };
    const end = (): void => void (this.#working.delete(work) && this.#stir());
    this.#working.add(work);
    signal.addEventListener("abort", end);
    return Promise.resolve(result).finally(end);
  }

  /** A scripted reply that is refused fails the call that the test is waiting for. */
  readonly #fail = (error: unknown): void => {
    if ((error as { code?: string } | undefined)?.code === "closed") return;
    this.#failure ??= { error };
    this.#stir();
  };

  #stir(): void {
    this.#stirred = true;
    this.#cancelRealTimer?.();
    if (!this.#turning) void this.#turn();
  }

  async #turn(): Promise<void> {
    this.#turning = true;
    while (this.#stirred) {
      await quiet();
      this.#stirred = false;
      if (this.#time.tick(this.#time.now())) this.#stirred = true;
      else if (this.#changed.size > 0) await this.#look().catch(this.#fail);
      else this.#moveOn();
    }
    this.#turning = false;
  }

  async #look(): Promise<void> {
    this.#stirred = true;
    for (const reader of [...this.readers]) reader();
    for (const runId of [...this.#changed]) {
      this.#changed.delete(runId);
      // A deleted run is unknown.
      const run = await this.#inspect(runId).catch(() => undefined);
      this.runs.note(runId, run?.view, run?.parent);
      if (run?.view.status === "running") this.#running.add(runId);
      else this.#running.delete(runId);
      if (run) this.#script.play(this.#caller(), run.view, run.listeners)?.catch(this.#fail);
    }
  }

  #moveOn(): void {
    const failure = this.#waiters.size > 0 ? this.#failure : undefined;
    const ended = [...this.#waiters].filter((waiter) => failure || waiter.isDone());
    if (failure) this.#failure = undefined;
    for (const waiter of ended) {
      this.#waiters.delete(waiter);
      if (failure) waiter.reject(failure.error);
      else waiter.resolve();
    }
    this.#stirred = ended.length > 0;
    if (this.#stirred) return;
    const time = this.#time;
    const wanted = [...this.#waiters].map((waiter) => waiter.skipTo()).filter((at) => at > time.now());
    const isActive = this.#running.size > 0 || this.#working.size > 0;
    const next = isActive || wanted.length > 0 ? Math.min(time.nextAt, ...wanted) : Infinity;
    if (next === Infinity) return;
    const tick = (): void => {
      time.tick(next);
      this.#stir();
    };
    if (this.#working.size === 0) tick();
    else {
      const timer = setTimeout(tick, Math.min(next - time.now(), 2 ** 31 - 1));
      if (this.#waiters.size === 0) timer.unref();
      this.#cancelRealTimer = () => clearTimeout(timer);
    }
  }
}
