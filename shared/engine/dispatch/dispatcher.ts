import { type Backoff, backoffMs } from "../../base/backoff.ts";
import { isPassing } from "../../base/errors.ts";
import type { Graph } from "../../graph/model/graph.ts";
import { decide, type Plan, STAY_MS } from "../../run/decide/decide.ts";
import type { PendingEntry } from "../../run/fold/pending-entry.ts";
import type { Letter } from "../../run/model/across-runs.ts";
import { activityOf } from "../../run/model/cursors.ts";
import type { Run } from "../../run/model/run.ts";
import { type BegunRun, exists, isLeft, isWorking, liveOwner, nextWork, statusOf } from "../../run/model/status.ts";
import { isDeployed } from "../../run/upgrade/adopt.ts";
import { adopt, heldGraph } from "../journal/adoption.ts";
import type { CachedRun } from "../journal/cached-run.ts";
import type { Context } from "../journal/context.ts";
import { mark, trySettle } from "../journal/heads.ts";
import { placesOf } from "../journal/pools/queue.ts";
import { pause } from "../ports/clock.ts";
import { observeEntry, observeFault } from "../ports/observer.ts";
import type { Wake } from "../ports/waker.ts";
import { ListKeeper } from "./list-keeper.ts";
import type { Durations } from "./offers.ts";
import { Waiting } from "./waiting.ts";
import { WriterFairness } from "./writer-fairness.ts";

export interface DispatchRequest extends Omit<Wake, "at"> {
  /** A dispatcher takes over at once from one of the same name, as a local host does after a restart. */
  readonly owner: string;
  /** When this dispatcher will be killed. */
  readonly deadline?: number;
}

export interface DispatchResult {
  /** When to call again. */
  readonly wakeAt?: number;
  /** The run counts as `running` until then, as in a short backoff. */
  readonly isRunning?: true;
  /** Another should look at once: a detached attempt has ended or a letter has come, and its wake may have met this one as the owner. */
  readonly hasNews?: true;
  /** The run waits for a slot in a pool, and a letter will say when it has one. */
  readonly isQueued?: true;
}

interface Decided {
  readonly graph: Graph;
  readonly plan: Plan;
  /** How many of the reports it was given. */
  readonly reported: number;
}

const LEASE_MS = 30_000;
/** Between a node's timeout and the deadline: time for a late reply and the last entry. */
const MARGIN_MS = 40_000;
const LAST_ENTRY_MS = 5000;
const YIELD_MS = 50;
/** While the store is out of reach. */
const RETRY: Backoff = { firstMs: 100, maxMs: 1000 };

/** Owns one run for one stretch of running. */
export class Dispatcher {
  readonly #context: Context;
  readonly #cached: CachedRun;
  readonly #request: DispatchRequest;
  readonly #token: string;
  readonly #waiting: Waiting;
  readonly #fairness: WriterFairness;
  readonly #lists: ListKeeper;
  #claimed = false;
  /** Whether others have seen it as the owner. An entry that claims and releases at once shows them none. */
  #hasOwned = false;
  #runningSince: number | undefined;
  /** Turns that have failed since the last one that worked. The write of any of them may have been stored. */
  #faults = 0;
  #isDeciding = false;

  constructor(context: Context, cached: CachedRun, request: DispatchRequest, durations: Durations) {
    this.#context = context;
    this.#cached = cached;
    this.#request = request;
    this.#token = context.clock.randomId().slice(0, 12);
    this.#waiting = new Waiting(context, cached, durations, (request.deadline ?? Infinity) - LAST_ENTRY_MS);
    this.#fairness = new WriterFairness(context);
    this.#lists = new ListKeeper(context);
  }

  /** Starts nothing more, and releases the run once its nodes have ended or `graceMs` has passed. */
  stop(graceMs: number): void {
    const waiting = this.#waiting;
    waiting.isStopping = true;
    waiting.stopAt = Math.min(waiting.stopAt, this.#context.clock.now() + graceMs);
    waiting.wakeup.fire();
  }

  async run(): Promise<DispatchResult> {
    const { clock } = this.#context;
    const [cached, waiting] = [this.#cached, this.#waiting];
    cached.listeners.add(waiting.runChanged);
    try {
      for (let yieldedAt = clock.now(); ; ) {
        const next = await cached.exclusive(() => this.#turn()).catch(this.#sitOut);
        if (typeof next !== "number") return await this.#seeOff(next ?? (await this.#deliverAndLeave()));
        await waiting.forNews(Math.min(next, waiting.courier.isBusy ? next : this.#lists.dueAt));
        if (this.#fairness.isDue) await this.#fairness.give(cached.run.id, cached.run.seq);
        // On the memory store, quick nodes would otherwise keep the event loop from ever seeing a cancel.
        if (clock.now() - yieldedAt > YIELD_MS) yieldedAt = await pause(clock, 0).then(clock.now);
      }
    } finally {
      cached.listeners.delete(waiting.runChanged);
      waiting.detached.hangUp();
      waiting.tasks.abortUnwanted(cached.run, true);
      // A slot whose letter is lost here is sent again by its pool's audit.
      if (waiting.mailbox.isInUse) await waiting.mailbox.close().catch(() => {});
      if (waiting.courier.isBusy) await waiting.courier.ended();
      // Lambda freezes whatever is still going when the dispatcher returns. A long-lived process need not wait.
      if (this.#request.deadline !== undefined) await waiting.forTasks();
    }
  }

  /**
   * Giving up would drop the results in hand, and their nodes would run again. So a dispatcher with work waits for the
   * store for as long as it lives. Returns when to take the next turn.
   */
  readonly #sitOut = async (error: unknown): Promise<number> => {
    const { clock, observer } = this.#context;
    const waiting = this.#waiting;
    if (!waiting.hasWork || this.#isDeciding || !isPassing(error) || clock.now() >= waiting.stopAt) throw error;
    if (this.#faults === 0) observeFault(observer, "Journal not written", this.#cached.run.id, error);
    waiting.seen = -1;
    await waiting.wakeup.wait(backoffMs(RETRY, ++this.#faults));
    // The time without a store is not the run's.
    this.#runningSince &&= clock.now();
    return clock.now();
  };

  /** Others may use the run while its deliveries are under way, which for a map of children takes seconds. */
  async #deliverAndLeave(): Promise<DispatchResult> {
    const [cached, { courier }] = [this.#cached, this.#waiting];
    for (;;) {
      await courier.ended();
      const result = await cached.exclusive(async () => {
        const { run } = cached;
        if (exists(run)) await courier.send(run);
        return courier.isBusy ? undefined : exists(run) ? this.#leave(run) : {};
      });
      if (result) return result;
    }
  }

  async #seeOff(result: DispatchResult): Promise<DispatchResult> {
    const { detached, mailbox } = this.#waiting;
    // It can store nothing. What its attempts have to say keeps until a deploy frees it.
    if (this.#cached.run.blocked) return result;
    if (detached.size > 0) await this.#waiting.forClaims(this.#hasOwned, this.#sitOut);
    const hasLetters = mailbox.isInUse && (await mailbox.lookAgain(this.#cached.run));
    if ((hasLetters || detached.hasNews) && !this.#waiting.isStopping) return { hasNews: true };
    return result.wakeAt !== undefined && detached.hasAlarm(result.wakeAt) ? {} : result;
  }

  #isAnothers(run: BegunRun, now: number): boolean {
    if (this.#claimed) return run.owner?.token !== this.#token;
    return (liveOwner(run, now)?.name ?? this.#request.owner) !== this.#request.owner;
  }

  /** Returns when to take the next turn, or the result if this was the last. That has to wait if deliveries are under way. */
  async #turn(): Promise<number | DispatchResult | undefined> {
    const cached = this.#cached;
    const { tasks, detached, mailbox } = this.#waiting;
    if (this.#faults > 0) await cached.refresh();
    for (let hasLooked = this.#claimed; ; await cached.refresh()) {
      // The run may have begun to wait since this process last read it.
      if (!hasLooked && this.#mayHaveLetters(cached.run)) {
        await mailbox.open(cached);
        hasLooked = true;
      }
      const { run } = cached;
      const now = this.#context.clock.now();
      if (!exists(run)) {
        detached.hangUp();
        return {};
      }
      const isAnothers = this.#isAnothers(run, now);
      if (!isAnothers || detached.size > 0) tasks.follow(run, this.#faults === 0);
      // With no owner, it may be this dispatcher's own release that was stored without its knowing.
      if (isAnothers) return this.#faults > 0 && !run.owner ? this.#leave(run) : {};
      if (!this.#claimed && detached.size > 0 && !run.blocked) {
        await detached.look();
        // Whether an attempt is alive decides how much running time has passed, so the second look comes first.
        if (this.#faults === 0 && detached.isAnyMissing && !this.#waiting.isStopping) return { hasNews: true };
      }
      const letters = mailbox.take(run);
      const hasNews = detached.hasNews || letters.length > 0;
      if (!run.blocked && !hasNews && nextWork(run, now) > now + STAY_MS) return this.#leave(run);
      if (!this.#claimed) this.#lists.begin(run);
      if (run.seq !== this.#waiting.seen) this.#fairness.lost(run.seq);
      if (this.#faults > 0) tasks.reportUnlaunched(run);
      const hadOwner = run.owner !== undefined;
      // A run that waits for a letter is not due, and has to be before that letter is deleted.
      const before = letters.length > 0 && !hadOwner && !isLeft(run) ? this.#mark : undefined;
      const { result, entry, outcome } = await cached.transact((next) => this.#entry(next, letters), { before });
      if (outcome === "stored") this.#committed(entry, hadOwner);
      if (outcome !== "lost") return this.#carryOut(run, result, outcome === "stored");
      this.#waiting.seen = -1;
    }
  }

  #mayHaveLetters(run: Run): boolean {
    const isInvolved = run.awaiting.size + run.ledgers.freed.size > 0;
    return isInvolved && exists(run) && !this.#isAnothers(run, this.#context.clock.now());
  }

  readonly #mark = ({ run, at }: PendingEntry): Promise<void> => mark(this.#context, run, at);

  /** Nothing if the run is blocked. */
  async #entry(entry: PendingEntry, letters: readonly Letter[]): Promise<Decided | undefined> {
    const run = entry.run as BegunRun;
    const held = run.ledgers.tickets.size > 0 ? await heldGraph(this.#context, run) : undefined;
    const graph = held ?? (await adopt(this.#context, entry));
    this.#isDeciding = true;
    const decided = isDeployed(graph) ? this.#decide(entry, graph, graph === held, letters) : undefined;
    this.#isDeciding = false;
    this.#waiting.seen = entry.run.seq + (entry.isEmpty ? 0 : 1);
    return decided;
  }

  #decide(entry: PendingEntry, graph: Graph, isHeld: boolean, letters: readonly Letter[]): Decided {
    const { owner: name, deadline } = this.#request;
    const { at } = entry;
    const { tasks, detached, isStopping, stopAt } = this.#waiting;
    const { reports } = tasks;
    const nothingRan = reports.length > 0 && reports.every(({ result }) => result.kind === "not_started");
    const plan = decide(entry, {
      graph,
      notifies: this.#context.app.notify !== undefined,
      owner: { name, token: this.#token, until: at + LEASE_MS },
      renewBeforeMs: (LEASE_MS * 2) / 3,
      timeLeftMs: isStopping ? -1 : (deadline ?? Infinity) - MARGIN_MS - at,
      spentMs: nothingRan ? 0 : at - (this.#runningSince ?? at),
      reports: detached.size > 0 ? [...reports, ...detached.reports] : reports,
      letters,
      nextPlace: placesOf(this.#context.clock),
      inFlight: tasks.attempts,
      newLinkHash: tasks.newLinkHash,
      toDetach:
        this.#context.runner?.canDetach &&
        ((started) => detached.plan(entry.run as BegunRun, graph, started, tasks.nodes)),
      ranMs: detached.ranMs,
      isHeld,
    });
    if (entry.run.owner && at >= stopAt && plan.unread.length === 0) entry.add({ t: "release" });
    return { graph, plan, reported: reports.length };
  }

  /** Once the entry is stored. With no decision, the run is blocked. */
  async #carryOut(
    run: BegunRun,
    decided: Decided | undefined,
    isStored: boolean,
  ): Promise<number | DispatchResult | undefined> {
    const { tasks, courier, mailbox } = this.#waiting;
    const goesOn = decided && (run.owner || isLeft(run));
    if (decided) tasks.reports.splice(0, decided.reported, ...decided.plan.unread.filter(({ ticket }) => !ticket));
    tasks.abortUnwanted(run);
    if (goesOn) tasks.launch(decided.graph, run, this.#cached.tail, decided.plan);
    tasks.follow(run, true);
    // The mailbox first, so that a slot which is free reaches this run in memory.
    const tidying = isStored ? mailbox.follow(run)?.catch(this.#untidied) : undefined;
    const sending = courier.send(run);
    if (tidying || sending) await Promise.all([tidying, sending]);
    const keeping = goesOn && !courier.isBusy && this.#lists.keep(run);
    if (keeping) await keeping;
    if (this.#cached.wantsSnapshot) {
      const unstored = (error: unknown) => observeFault(this.#context.observer, "Snapshot not stored", run.id, error);
      await this.#cached.snapshot().catch(unstored);
    }
    if (decided && run.owner) return decided.plan.nextAt;
    return courier.isBusy ? undefined : this.#leave(run);
  }

  readonly #untidied = (error: unknown): void =>
    observeFault(this.#context.observer, "Letters not deleted", this.#cached.run.id, error);

  #committed(entry: PendingEntry, hadOwner: boolean): void {
    const { observer } = this.#context;
    const { run } = entry;
    if (hadOwner && !this.#claimed) {
      observer?.metric("Takeovers", 1);
      observer?.log("warn", "Run taken over", { runId: run.id, step: run.steps });
    }
    this.#claimed = true;
    this.#hasOwned ||= run.owner !== undefined || this.#faults > 0;
    this.#faults = 0;
    this.#runningSince = activityOf(run.root) === "ready" || isWorking(run) ? entry.at : undefined;
    observeEntry(observer, run.id, entry);
  }

  async #leave(run: BegunRun): Promise<DispatchResult> {
    // A process that is closing will wake no successor. A run with detached attempts stays due as it is.
    if (!isLeft(run)) await trySettle(this.#context, run, this.#waiting.isStopping ? 0 : undefined);
    const wakeAt = nextWork(run, this.#context.clock.now());
    const isRunning = statusOf(run) === "running" && !isLeft(run);
    const queued = isRunning && run.awaiting.size > 0 ? { isQueued: true as const } : {};
    if (wakeAt === Infinity) return queued;
    return isRunning ? { ...queued, wakeAt, isRunning } : { wakeAt };
  }
}
