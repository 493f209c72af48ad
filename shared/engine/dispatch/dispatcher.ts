import { type Backoff, backoffMs } from "../../base/backoff.ts";
import { isPassing } from "../../base/errors.ts";
import { STAY_MS } from "../../run/decide/decide.ts";
import type { PendingEntry } from "../../run/fold/pending-entry.ts";
import type { Run } from "../../run/model/run.ts";
import { type BegunRun, exists, isLeft, liveOwner, nextWork } from "../../run/model/status.ts";
import type { CachedRun } from "../journal/cached-run.ts";
import type { Context } from "../journal/context.ts";
import { mark } from "../journal/heads.ts";
import { pause } from "../ports/clock.ts";
import { observeEntry, observeFault } from "../ports/observer.ts";
import { type Decided, Decider } from "./decider.ts";
import { deliverAndLeave, leave, seeOff } from "./leaving.ts";
import { ListKeeper } from "./list-keeper.ts";
import type { Durations } from "./offers.ts";
import type { DispatchRequest, DispatchResult } from "./request.ts";
import { Waiting } from "./waiting.ts";
import { WriterFairness } from "./writer-fairness.ts";

const LAST_ENTRY_MS = 5000;
const YIELD_MS = 50;
/** While the store is out of reach. */
const RETRY: Backoff = { firstMs: 100, maxMs: 1000 };

/** Owns one run for one stretch of running. */
export class Dispatcher {
  readonly #context: Context;
  readonly #cached: CachedRun;
  readonly #request: DispatchRequest;
  readonly #decider: Decider;
  readonly #waiting: Waiting;
  readonly #fairness: WriterFairness;
  readonly #lists: ListKeeper;
  #claimed = false;
  /** Whether others have seen it as the owner. An entry that claims and releases at once shows them none. */
  #hasOwned = false;
  /** Turns that have failed since the last one that worked. The write of any of them may have been stored. */
  #faults = 0;

  constructor(context: Context, cached: CachedRun, request: DispatchRequest, durations: Durations) {
    this.#context = context;
    this.#cached = cached;
    this.#request = request;
    this.#waiting = new Waiting(context, cached, durations, (request.deadline ?? Infinity) - LAST_ENTRY_MS);
    this.#decider = new Decider(context, request, this.#waiting);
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
        if (typeof next !== "number") {
          const result = next ?? (await deliverAndLeave(this.#context, cached, waiting));
          return await seeOff(cached, waiting, result, () => waiting.forClaims(this.#hasOwned, this.#sitOut));
        }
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
      // Starting children adds no entry, and a caller who waits for that on a test's clock would never look again.
      if (cached.run.awaiting.size > 0) for (const listener of cached.listeners) listener();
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
    if (!waiting.hasWork || this.#decider.isDeciding || !isPassing(error) || clock.now() >= waiting.stopAt) throw error;
    if (this.#faults === 0) observeFault(observer, "Journal not written", this.#cached.run.id, error);
    waiting.seen = -1;
    await waiting.wakeup.wait(backoffMs(RETRY, ++this.#faults));
    // The time without a store is not the run's.
    this.#decider.forgetTime();
    return clock.now();
  };

  #isAnothers(run: BegunRun, now: number): boolean {
    if (this.#claimed) return run.owner?.token !== this.#decider.token;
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
      if (isAnothers) return this.#faults > 0 && !run.owner ? leave(this.#context, run, this.#waiting) : {};
      if (!this.#claimed && detached.size > 0 && !run.blocked) {
        await detached.look();
        // Whether an attempt is alive decides how much running time has passed, so the second look comes first.
        if (this.#faults === 0 && detached.isAnyMissing && !this.#waiting.isStopping) return { hasNews: true };
      }
      const letters = mailbox.take(run);
      const hasNews = detached.hasNews || letters.length > 0;
      if (!run.blocked && !hasNews && nextWork(run, now) > now + STAY_MS)
        return leave(this.#context, run, this.#waiting);
      if (!this.#claimed) this.#lists.begin(run);
      if (run.seq !== this.#waiting.seen) this.#fairness.lost(run.seq);
      if (this.#faults > 0) tasks.reportUnlaunched(run);
      const hadOwner = run.owner !== undefined;
      // A run that waits for a letter is not due, and has to be before that letter is deleted.
      const before = letters.length > 0 && !hadOwner && !isLeft(run) ? this.#mark : undefined;
      const { result, entry, outcome } = await cached.transact((next) => this.#decider.decide(next, letters), {
        before,
      });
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
    return courier.isBusy ? undefined : leave(this.#context, run, this.#waiting);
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
    this.#decider.stored(entry);
    observeEntry(observer, run.id, entry);
  }
}
