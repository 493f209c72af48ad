import type { Letter } from "../../run/model/across-runs.ts";
import type { Run } from "../../run/model/run.ts";
import type { CachedRun } from "../journal/cached-run.ts";
import type { Context } from "../journal/context.ts";
import { type Reader, readersIn, storeLetter } from "../journal/letters.ts";
import { type Delivered, discard, isWanted, readLetters } from "../journal/read-letters.ts";

/** How often an owner looks, since the wake that a letter brings does nothing while the run has one. */
const LOOK_MS = 500;

/** The letters that one dispatcher has read. */
export class Mailbox implements Reader {
  lookAt = Infinity;
  /** Whether there are letters that no decision has seen. */
  hasNews = false;
  readonly #context: Context;
  readonly #runId: string;
  readonly #onNews: () => void;
  readonly #read = new Map<string, Delivered>();
  #mustLookAgain = false;

  constructor(context: Context, runId: string, onNews: () => void) {
    this.#context = context;
    this.#runId = runId;
    this.#onNews = onNews;
  }

  hand(letter: Letter): void {
    this.#read.set(letter.about, { letter });
    this.hasNews = true;
    this.#onNews();
  }

  ring(): void {
    this.lookAt = 0;
    this.#onNews();
  }

  async look(): Promise<void> {
    this.lookAt = this.#context.clock.now() + LOOK_MS;
    for (const each of await readLetters(this.#context, this.#runId, (key) => this.#read.has(key))) {
      this.#read.set(each.row?.key as string, each);
      this.hasNews = true;
    }
  }

  /** For a dispatcher that has just come, and holds the run. */
  async open(cached: CachedRun): Promise<void> {
    await this.look();
    if ([...this.#read.values()].every((each) => isWanted(cached.run, each))) return;
    await cached.refresh();
    await this.#tidy(cached.run);
  }

  /** The letters that the run waits for. */
  take(run: Run): Letter[] {
    this.hasNews = false;
    if (this.#read.size === 0 || run.ended) return [];
    return [...this.#read.values()].flatMap((each) => (isWanted(run, each) ? (each.letter as Letter) : []));
  }

  /** Once the dispatcher has stored an entry. */
  follow(run: Run): Promise<void> | undefined {
    const { cache, clock } = this.#context;
    const isExpecting = run.awaiting.size > 0;
    if (isExpecting && run.owner) readersIn(cache).set(run.id, this);
    this.#mustLookAgain ||= isExpecting;
    this.lookAt = isExpecting ? Math.min(this.lookAt, clock.now() + LOOK_MS) : Infinity;
    return this.#read.size > 0 ? this.#tidy(run) : undefined;
  }

  async #tidy(run: Run): Promise<void> {
    const spent = new Map([...this.#read].filter(([, each]) => !isWanted(run, each)));
    await discard(this.#context, run, [...spent.values()]);
    for (const key of spent.keys()) this.#read.delete(key);
    this.#mustLookAgain ||= spent.size > 0;
  }

  /** Stops taking letters in memory, and stores those that are left. */
  async close(): Promise<void> {
    const readers = readersIn(this.#context.cache);
    if (readers.get(this.#runId) === this) readers.delete(this.#runId);
    for (const [key, { row, letter }] of [...this.#read]) {
      if (row) continue;
      this.#read.delete(key);
      await storeLetter(this.#context, this.#runId, letter as Letter);
      this.hasNews = true;
    }
  }

  /** Once the run is released. A letter's wake may have met this dispatcher as the owner, or been left to another's. */
  async lookAgain({ awaiting, ended, blocked }: Run): Promise<boolean> {
    await this.close();
    if (this.#mustLookAgain && !this.hasNews && awaiting.size > 0 && !ended && !blocked) await this.look();
    return this.hasNews;
  }

  get isInUse(): boolean {
    return this.#mustLookAgain;
  }
}
