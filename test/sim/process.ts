/** One process's view of the world. Every call out of it takes time and may fail; once dead, it does nothing. */
import type { Clock } from "../../shared/engine/ports/clock.ts";
import type { Observer } from "../../shared/engine/ports/observer.ts";
import type { Publisher } from "../../shared/engine/ports/publisher.ts";
import type { LogId, Store } from "../../shared/engine/ports/store.ts";
import { intercept, WRITES } from "../../shared/testing/intercept.ts";
import { InjectedError, SKEW_MS, type World } from "./world.ts";

const LATE_MS = 5000;
const STALL_MS = 45_000;
/** Refusals that the engine may meet and log while it works in the background. */
const EXPECTED_CODES = ["unavailable", "unknown_run"];
/** A child's start or cancel stays owed while a deploy that does not fit it is out. */
const OWED_CODES = ["unknown_graph", "incompatible_graph"];
const OUTBOX_FAULTS = ["Outbox not delivered", "Head not settled", "Run not swept"];
/** The outbox stops waiting for a slow publisher. */
const EXPECTED_ERRORS = ["InjectedError", "TimeoutError"];

export class Process {
  readonly name: string;
  readonly clock: Clock;
  readonly store: Store;
  readonly publisher: Publisher;
  readonly observer: Observer;
  readonly onDeath = new Set<() => void>();
  dead = false;
  diedAt = Infinity;
  /** During this tick its calls are instant and sound, so that a checker can look at what it has cached. */
  auditedAt = -1;
  readonly #world: World;

  constructor(world: World, role: string, store: Store) {
    const { clock, dice } = world;
    const skew = world.strikes("skew") ? dice.between(-SKEW_MS, SKEW_MS) : 0;
    world.count("processes");
    this.#world = world;
    this.name = `${role}#${world.counts.processes}`;
    this.clock = {
      now: () => clock.now() + skew,
      randomId: clock.randomId,
      after: (ms, callback) => clock.after(ms, () => this.dead || callback()),
    };
    this.store = intercept(this.#lagging(store), (name, call, args) => this.call(name, call, args));
    this.publisher = {
      publish: (milestones) => this.call("publish", async () => void world.emit("milestones", milestones), milestones),
    };
    this.observer = {
      metric: (name) => world.count(`metric ${name}`),
      log: (_, message, { error, code, runId }) => {
        if (message === "Journal not written" || message === "Attempt not written") world.emit("sitting out", runId);
        const isOwed = world.counts.deployed && OUTBOX_FAULTS.includes(message) && OWED_CODES.includes(code as string);
        const isExpected =
          !error || isOwed || EXPECTED_ERRORS.includes(error as string) || EXPECTED_CODES.includes(code as string);
        world.require(isExpected, "no surprise", () => `${this.name} logged ${message} for ${runId}: ${error} ${code}`);
      },
    };
  }

  crash(): void {
    if (this.dead) return;
    this.dead = true;
    this.diedAt = this.#world.now;
    this.#world.note(this.name, "dies");
    for (const listener of this.onDeath) listener();
  }

  /** Rejects if the process dies first. */
  run<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const died = (): void => reject(new InjectedError("The process died."));
      if (this.dead) return died();
      this.onDeath.add(died);
      work()
        .then(resolve, reject)
        .finally(() => this.onDeath.delete(died));
    });
  }

  call<Result>(name: string, effect: () => Promise<Result>, args?: unknown): Promise<Result> {
    const world = this.#world;
    if (this.auditedAt === world.ticks) return effect();
    return new Promise((resolve, reject) => {
      if (this.dead) return;
      const isStore = name !== "wake" && name !== "publish";
      const writes = WRITES.has(name) || !isStore;
      const fail = (): void => void (this.dead || reject(new InjectedError(`${name} failed.`)));
      const land = (): Promise<Result> => {
        world.note(this.name, name, () => args);
        return effect();
      };
      const reply = (result: Result): void => {
        if (world.strikes("crashAfter")) this.crash();
        else if (writes && world.strikes("lostReply")) fail();
        else if (world.strikes("slow")) this.clock.after(world.dice.span(3000), () => resolve(result));
        else if (!this.dead) resolve(result);
      };
      world.clock.after(this.#latency(), () => {
        if (this.dead) return;
        if (isStore && world.now < world.storeBackAt) fail();
        else if (world.strikes("crashBefore")) this.crash();
        else if (world.strikes("error")) fail();
        else if (writes && world.strikes("lateWrite")) {
          world.spawn(world.dice.span(LATE_MS), land);
          if (world.strikes("crashAfter")) this.crash();
          fail();
        } else if (writes && world.strikes("resent")) {
          void land().then(() => this.clock.after(world.dice.span(500), () => land().then(reply, reject)));
        } else land().then(reply, reject);
      });
    });
  }

  #latency(): number {
    const world = this.#world;
    if (world.strikes("stall")) return world.dice.between(10_000, STALL_MS);
    return world.strikes("slow") ? world.dice.span(3000) : world.dice.between(...world.latencyMs);
  }

  /** Pages may be cut short, and the index of due times may be behind in either direction. */
  #lagging(store: Store): Store {
    const world = this.#world;
    const read = (log: LogId, from: number, limit = Infinity) =>
      store.logs.read(log, from, world.strikes("shortPage") ? Math.min(limit, world.dice.between(1, 6)) : limit);
    let before: string[] = [];
    const dueNow = async (time: number): Promise<string[]> => {
      const stale = before;
      before = [];
      for await (const runId of store.heads.due(time)) before.push(runId);
      return world.strikes("staleIndex") ? stale : before;
    };
    const call = this.call.bind(this);
    async function* due(time: number): AsyncGenerator<string> {
      yield* await call("heads.due", () => dueNow(time));
    }
    return { ...store, logs: { ...store.logs, read }, heads: { ...store.heads, due } };
  }
}
