import type { Graph } from "../graph/graph.ts";
import { activityOf } from "../run/cursors.ts";
import { decide, type Plan, STAY_MS } from "../run/decide.ts";
import { Draft } from "../run/draft.ts";
import { type BegunRun, exists, liveOwner, nextWork } from "../run/status.ts";
import { Bell, pause } from "./clock.ts";
import type { Context } from "./context.ts";
import { Flights } from "./flights.ts";
import { trySettle } from "./heads.ts";
import { observeEntry, observeFault } from "./observe.ts";
import { RightOfWay } from "./right-of-way.ts";
import type { Session } from "./session.ts";
import { adopt } from "./write.ts";

export interface DispatchRequest {
  readonly runId: string;
  /** A dispatcher takes over at once from one of the same name: an execution's, or a local host's. */
  readonly owner: string;
  /** When this dispatcher will be killed. With none, it holds a short lease and renews it. */
  readonly deadline?: number;
}

/** With `wakeAt`, call again at that time, under the same name. */
export interface DispatchResult {
  readonly wakeAt?: number;
}

const LEASE_MS = 30_000;
/** Between a node's timeout and the deadline: time for a late reply and the last entry. */
const MARGIN_MS = 40_000;
const LAST_ENTRY_MS = 5000;
/** How often a waiting dispatcher looks for a cancel, an answer or a takeover. */
const FOLLOW_MS = 500;
/** How long a result waits for its siblings', to share an entry. */
const LINGER_MS = 10;
const YIELD_MS = 50;
const DRAIN_MS = 5000;
/** A stored result is worth about 25 s of trying. */
const COMMIT_TRIES = 9;

/** Owns one run for one stretch of running. */
export class Dispatcher {
  readonly #context: Context;
  readonly #session: Session;
  readonly #request: DispatchRequest;
  readonly #token: string;
  readonly #bell: Bell;
  readonly #flights: Flights;
  readonly #rightOfWay: RightOfWay;
  #claimed = false;
  #seen = -1;
  #asked = 0;
  #runningSince: number | undefined;
  #stopAt: number;
  #stopping = false;

  constructor(context: Context, session: Session, request: DispatchRequest) {
    this.#context = context;
    this.#session = session;
    this.#request = request;
    this.#token = context.clock.randomId().slice(0, 12);
    this.#bell = new Bell(context.clock);
    this.#flights = new Flights(context, this.#bell.ring);
    this.#rightOfWay = new RightOfWay(context);
    this.#stopAt = (request.deadline ?? Infinity) - LAST_ENTRY_MS;
  }

  /** Starts nothing more, and releases the run once its nodes have ended or `graceMs` has passed. */
  stop(graceMs: number): void {
    this.#stopping = true;
    this.#stopAt = Math.min(this.#stopAt, this.#context.clock.now() + graceMs);
    this.#bell.ring();
  }

  async run(): Promise<DispatchResult> {
    const { clock } = this.#context;
    const session = this.#session;
    const changed = (): void => void (session.run.seq !== this.#seen && this.#bell.ring());
    session.listeners.add(changed);
    try {
      await session.exclusive(() => (this.#wasJustWoken() ? undefined : session.refresh()));
      for (let yieldedAt = clock.now(); ; ) {
        const next = await session.exclusive(() => this.#turn());
        if (typeof next !== "number") return next;
        await this.#idle(Math.min(next, this.#stopAt));
        if (this.#rightOfWay.isDue) await this.#rightOfWay.give(session.run.id, session.run.seq);
        // On the memory store, quick nodes would otherwise keep the event loop from ever seeing a cancel.
        if (clock.now() - yieldedAt > YIELD_MS) yieldedAt = await pause(clock, 0).then(clock.now);
      }
    } finally {
      session.listeners.delete(changed);
      await this.#drain();
    }
  }

  /** By this very process. There is then no need to read before the claim, which is conditional anyway. */
  #wasJustWoken(): boolean {
    const { run, heardAt } = this.#session;
    const now = this.#context.clock.now();
    return now - heardAt < FOLLOW_MS && !run.owner && nextWork(run, now) <= now;
  }

  /** Waits for a result, another writer's entry, or `until`. */
  async #idle(until: number): Promise<void> {
    const { clock, observer } = this.#context;
    const session = this.#session;
    const flights = this.#flights;
    const wasStopping = this.#stopping;
    while (flights.reports.length === 0 && session.run.seq === this.#seen && clock.now() < until) {
      await this.#bell.wait(Math.min(until - clock.now(), FOLLOW_MS));
      if (this.#stopping !== wasStopping) return;
      if (flights.reports.length > 0 || clock.now() - session.heardAt < FOLLOW_MS) continue;
      // A failed read is no reason to drop the nodes in flight: the next append is still fenced.
      await session
        .exclusive(() => session.refresh())
        .catch((error) => observeFault(observer, "Journal not read", session.run.id, error));
    }
    if (flights.reports.length === 0 || flights.nodes < 3) return;
    for (const end = clock.now() + LINGER_MS; flights.nodes > 0 && clock.now() < end; )
      await this.#bell.wait(end - clock.now());
  }

  /** Lambda freezes whatever is still going when the dispatcher returns. A long-lived process need not wait. */
  async #drain(): Promise<void> {
    const { clock } = this.#context;
    this.#flights.abortUnwanted();
    if (this.#request.deadline === undefined) return;
    const end = clock.now() + DRAIN_MS;
    while (this.#flights.size > 0 && clock.now() < Math.min(end, this.#stopAt)) {
      await this.#bell.wait(Math.min(end, this.#stopAt) - clock.now());
    }
  }

  #isAnothers(run: BegunRun, now: number): boolean {
    if (this.#claimed) return run.owner?.token !== this.#token;
    return (liveOwner(run, now)?.name ?? this.#request.owner) !== this.#request.owner;
  }

  /** Returns when to take the next turn, or the result if this was the last. */
  async #turn(): Promise<number | DispatchResult> {
    const context = this.#context;
    const session = this.#session;
    for (; ; await session.refresh()) {
      const { run } = session;
      const now = context.clock.now();
      if (!exists(run) || this.#isAnothers(run, now)) return {};
      if (!run.blocked && nextWork(run, now) > now + STAY_MS) return this.#leave(run);
      if (run.seq !== this.#seen) this.#rightOfWay.lost(run.seq);
      const { owner } = run;
      const reported = this.#flights.reports.length;
      const draft = new Draft(run, now);
      let graph: Graph | undefined;
      let plan: Plan | undefined;
      try {
        graph = await adopt(context, draft);
        plan = graph && this.#decide(draft, graph, reported);
      } catch (error) {
        draft.discard();
        throw error;
      }
      this.#seen = run.seq + (draft.isEmpty ? 0 : 1);
      if (draft.isEmpty) draft.discard();
      else if (await session.commit(draft, COMMIT_TRIES)) await this.#committed(draft, owner !== undefined);
      else {
        this.#seen = -1;
        continue;
      }
      this.#flights.reports.splice(0, reported);
      this.#flights.abortUnwanted(run);
      if (!graph || !plan || !run.owner) return this.#leave(run);
      this.#flights.launch(graph, run, session.tail, plan);
      // An interrupt belongs in the inbox even while other branches keep the run going.
      if (run.asked > this.#asked && run.asking.size > 0) await trySettle(context, run);
      this.#asked = run.asked;
      return plan.nextAt;
    }
  }

  #decide(draft: Draft, graph: Graph, reported: number): Plan {
    const { owner: name, deadline } = this.#request;
    const { at } = draft;
    const reports = this.#flights.reports.slice(0, reported);
    const nothingRan = reports.length > 0 && reports.every(({ result }) => result.kind === "not_started");
    const plan = decide(draft, {
      graph,
      notifies: this.#context.app.notify !== undefined,
      owner: { name, token: this.#token, until: deadline ?? at + LEASE_MS },
      renewBeforeMs: deadline === undefined ? (LEASE_MS * 2) / 3 : -Infinity,
      timeLeftMs: this.#stopping ? -1 : (deadline ?? Infinity) - MARGIN_MS - at,
      spentMs: nothingRan ? 0 : at - (this.#runningSince ?? at),
      reports,
      nodesInFlight: this.#flights.nodes + this.#flights.reports.length - reported,
      newLinkHash: this.#flights.newLinkHash,
    });
    if (draft.run.owner && at >= this.#stopAt) draft.add({ t: "release" });
    return plan;
  }

  async #committed(draft: Draft, hadOwner: boolean): Promise<void> {
    const { observer } = this.#context;
    const { run } = draft;
    if (hadOwner && !this.#claimed) {
      observer?.metric("Takeovers", 1);
      observer?.log("warn", "Run taken over", { runId: run.id, step: run.steps });
    }
    this.#claimed = true;
    this.#runningSince = activityOf(run.root) === "idle" ? undefined : draft.at;
    observeEntry(observer, run.id, draft);
    if (!this.#session.wantsSnapshot) return;
    await this.#session.snapshot().catch((error) => observeFault(observer, "Snapshot not stored", run.id, error));
  }

  async #leave(run: BegunRun): Promise<DispatchResult> {
    // A process that is closing will wake no successor.
    await trySettle(this.#context, run, this.#stopping ? 0 : undefined);
    const wakeAt = nextWork(run, this.#context.clock.now());
    return wakeAt < Infinity ? { wakeAt } : {};
  }
}
