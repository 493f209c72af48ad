import { LETTER_GRACE_MS, ownerOfMailbox } from "../journal/letters.ts";
import { type Clock, Wakeup } from "../ports/clock.ts";
import type { Head, Heads } from "../ports/store.ts";

const LOOK_MS = 250;
/** Every so many looks, one of the runs is checked. Another process may have taken it up, or cancelled it. */
const CHECK_EVERY = 20;

/**
 * The runs that this process has left waiting for a slot. Another process that frees one cannot wake this one, so it
 * looks for their letters. That is the same few reads however many wait, and it keeps the process alive.
 */
export class SlotWatch {
  readonly #runs = new Set<string>();
  readonly #clock: Clock;
  readonly #heads: Heads;
  readonly #drive: (runId: string) => Promise<void>;
  readonly #wakeup: Wakeup;
  #isWatching = false;

  constructor(clock: Clock, heads: Heads, drive: (runId: string) => Promise<void>) {
    this.#clock = clock;
    this.#heads = heads;
    this.#drive = drive;
    this.#wakeup = new Wakeup(clock);
  }

  has(runId: string): boolean {
    return this.#runs.has(runId);
  }

  add(runId: string): void {
    this.#runs.add(runId);
    if (!this.#isWatching) void this.#watch();
  }

  delete(runId: string): void {
    if (this.#runs.delete(runId) && this.#runs.size === 0) this.#wakeup.fire();
  }

  clear(): void {
    this.#runs.clear();
    this.#wakeup.fire();
  }

  async #watch(): Promise<void> {
    this.#isWatching = true;
    for (let looks = 1; this.#runs.size > 0; looks++) {
      await this.#wakeup.wait(LOOK_MS);
      // The sweeper reports a store that is out of reach.
      if (this.#runs.size > 0) await this.#look().catch(() => {});
      if (looks % CHECK_EVERY === 0) await this.#dropStale();
    }
    this.#isWatching = false;
  }

  async #look(): Promise<void> {
    for await (const box of this.#heads.due(this.#clock.now() + LETTER_GRACE_MS)) {
      const runId = ownerOfMailbox(box);
      if (runId !== undefined && this.has(runId)) void this.#drive(runId);
    }
  }

  async #dropStale(): Promise<void> {
    for (const runId of [...this.#runs]) {
      const isRunning = ({ listing }: Partial<Head> = {}): boolean => listing?.status === "running";
      if (await this.#heads.get(runId).then(isRunning, () => true)) return;
      this.#runs.delete(runId);
    }
  }
}
