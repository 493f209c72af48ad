import type { CachedRun } from "../journal/cached-run.ts";
import type { Context } from "../journal/context.ts";
import { Wakeup } from "../ports/clock.ts";
import { observeFault } from "../ports/observer.ts";
import { Courier } from "./courier.ts";
import { DetachedAttempts } from "./detached-attempts.ts";
import { Mailbox } from "./mailbox.ts";
import type { Durations } from "./offers.ts";
import { RunningTasks } from "./running-tasks.ts";

/** How often a waiting dispatcher looks for a cancel, an answer or a takeover. */
export const FOLLOW_MS = 500;
/** How long a result waits for its siblings', to share an entry. */
const LINGER_MS = 10;
const DRAIN_MS = 5000;

/** All that a dispatcher waits for between its turns, and after the last. */
export class Waiting {
  readonly wakeup: Wakeup;
  readonly tasks: RunningTasks;
  readonly detached: DetachedAttempts;
  readonly courier: Courier;
  readonly mailbox: Mailbox;
  /** When the dispatcher has to store its last entry. */
  stopAt: number;
  isStopping = false;
  /** The last entry that the dispatcher has acted on. */
  seen = -1;
  readonly #context: Context;
  readonly #cached: CachedRun;

  constructor(context: Context, cached: CachedRun, durations: Durations, stopAt: number) {
    this.#context = context;
    this.#cached = cached;
    this.stopAt = stopAt;
    this.wakeup = new Wakeup(context.clock);
    this.detached = new DetachedAttempts(context, durations);
    this.courier = new Courier(context, this.wakeup.fire);
    this.mailbox = new Mailbox(context, cached.run.id, this.wakeup.fire);
    this.tasks = new RunningTasks(context, this.detached, this.wakeup.fire);
  }

  /** Whether to give up now would lose a result, or the knowledge that a task never started. */
  get hasWork(): boolean {
    return this.tasks.size + this.tasks.reports.length + this.detached.sent.length > 0;
  }

  readonly runChanged = (): void => void (this.#cached.run.seq !== this.seen && this.wakeup.fire());

  /** Waits for a result, another writer's entry, or that time. */
  async forNews(time: number): Promise<void> {
    const { clock, observer } = this.#context;
    const cached = this.#cached;
    const { tasks, detached, mailbox, wakeup, isStopping } = this;
    const until = (): number => Math.min(time, this.stopAt, this.courier.dueAt);
    // A failed read is no reason to drop the nodes in flight: the next append is still fenced.
    const unread = (error: unknown): void => observeFault(observer, "Journal not read", cached.run.id, error);
    const hasNews = (): boolean => tasks.reports.length > 0 || detached.hasNews || mailbox.hasNews;
    while (!hasNews() && cached.run.seq === this.seen && clock.now() < until()) {
      await wakeup.wait(Math.min(Math.min(until(), detached.lookAt, mailbox.lookAt) - clock.now(), FOLLOW_MS));
      if (this.isStopping !== isStopping) return;
      if (detached.lookAt <= clock.now()) await detached.look().catch(unread);
      if (mailbox.lookAt <= clock.now()) await mailbox.look().catch(unread);
      if (tasks.reports.length > 0 || clock.now() - cached.heardAt < FOLLOW_MS) continue;
      await cached.exclusive(() => cached.refresh()).catch(unread);
    }
    if (tasks.reports.length === 0 || tasks.nodes < 3) return;
    for (const end = clock.now() + LINGER_MS; tasks.nodes > 0 && clock.now() < end; )
      await wakeup.wait(end - clock.now());
  }

  /**
   * Waits until each detached attempt that it sent has started or failed to, since a throttled one may never start. A
   * former owner reads every item once more, because a wake that met it did nothing.
   */
  async forClaims(hasOwned: boolean, sitOut: (error: unknown) => Promise<unknown>): Promise<void> {
    const { clock } = this.#context;
    const { detached } = this;
    for (let all = hasOwned; (all || detached.isUnsettled) && clock.now() < this.stopAt; ) {
      if (!all) await this.wakeup.wait(Math.min(detached.lookAt, this.stopAt) - clock.now());
      try {
        await detached.look(all);
        all = false;
      } catch (error) {
        await sitOut(error);
      }
    }
  }

  /** Gives the tasks that are left a moment to stop. */
  async forTasks(): Promise<void> {
    const { clock } = this.#context;
    const end = Math.min(clock.now() + DRAIN_MS, this.stopAt);
    while (this.tasks.size > 0 && clock.now() < end) await this.wakeup.wait(end - clock.now());
  }
}
