import { backoffMs } from "../../base/backoff.ts";
import { quote } from "../../base/errors.ts";
import { textSize } from "../../base/json.ts";
import { heldBytes } from "../../run/decide/size-limits.ts";
import { continues, foldEntry } from "../../run/fold/fold.ts";
import { FORMAT, upgradeSnapshot } from "../../run/fold/formats.ts";
import { PendingEntry } from "../../run/fold/pending-entry.ts";
import { blankRun, restoreRun, snapshotRun } from "../../run/fold/snapshot.ts";
import { bytesOf } from "../../run/model/field-values.ts";
import type { Run } from "../../run/model/run.ts";
import type { RunSnapshot } from "../../run/model/snapshot-types.ts";
import { mayStopAttempts } from "../../run/model/status.ts";
import { type Clock, pause } from "../ports/clock.ts";
import type { Slot, SlotPage, Store } from "../ports/store.ts";
import { remnantOf } from "./remnants.ts";
import { aliasOf } from "./run-ids.ts";
import { appendOnce, damaged, fitsInline, folderOf, isDamage, journalOf, pack, parseEntry, readSlot } from "./slots.ts";
import { Tail } from "./tail.ts";

/** Enough for most runs in one request, and little wasted when a snapshot makes it needless. */
const FIRST_PAGE = 256;
/** What an item costs to read beyond its body, and the least saving that is worth a snapshot. */
const SLOT_BYTES = 200;
const SNAPSHOT_SAVING = 128 * 1024;
const APPEND_TRIES = 3;

interface StoredSnapshot {
  /** Of the last entry that it covers. */
  readonly writer: string;
  readonly run: RunSnapshot;
}

export interface Transaction<Result> {
  readonly result: Result;
  readonly entry: PendingEntry;
  /** With `lost`, another writer took the slot. Only with `stored` has the run changed. */
  readonly outcome: "stored" | "unchanged" | "lost";
}

interface Storing {
  /** Runs once the entry is decided, and before it is stored. */
  readonly before?: (entry: PendingEntry) => Promise<void>;
  /** Stores nothing. */
  readonly isTrial?: boolean;
}

/** One process's copy of one run. Use it only inside `exclusive`: outside, it may hold facts that are not stored. */
export class CachedRun {
  run: Run;
  /** When the run was last known to be up to date. */
  heardAt = Number.NEGATIVE_INFINITY;
  /** What a cold load would read. */
  loadBytes = 0;
  /** Called after each change, while the run is as stored. */
  readonly listeners = new Set<() => void>();
  readonly #store: Store;
  readonly #clock: Clock;
  #writer = "";
  #tail = new Tail();
  #lastStop: number | undefined;
  #snapshotOverhead = 0;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(runId: string, store: Store, clock: Clock) {
    this.run = blankRun(runId);
    this.#store = store;
    this.#clock = clock;
  }

  get tail(): Tail {
    return this.#tail;
  }

  exclusive<Result>(work: () => Promise<Result> | Result): Promise<Result> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  async refresh(): Promise<void> {
    const [writer, now] = [this.#writer, this.#clock.now()];
    const follows =
      this.run.seq > 0 && (await this.#follow().catch((error) => (isDamage(error) ? false : Promise.reject(error))));
    if (!follows) await this.#load();
    this.heardAt = now;
    if (this.#writer !== writer) this.announce();
  }

  /** Catches up from slots at hand if they join on, and otherwise from the store. */
  async catchUp(slots: readonly Slot[]): Promise<void> {
    const known = slots.findIndex((slot) => slot.writer === this.#writer);
    const joins = known >= 0 || (this.run.seq === 0 && slots[0]?.seq === 1);
    if (!(joins && (await this.#fold(slots.slice(known + 1))))) await this.refresh();
  }

  /**
   * The one way to change a run. What `change` adds is either stored as the next entry or taken back, whatever throws
   * on the way, so the run in memory is always one that the journal holds.
   */
  async transact<Result>(
    change: (entry: PendingEntry) => Promise<Result> | Result,
    { before, isTrial }: Storing = {},
  ): Promise<Transaction<Result>> {
    const entry = new PendingEntry(this.run, this.#clock.now());
    let stored: { slot: Slot; json: string } | undefined;
    let result: Result;
    try {
      result = await change(entry);
      if (isTrial || entry.isEmpty) return { result, entry, outcome: "unchanged" };
      if (before) await before(entry);
      // After a throw the write may have landed, so the next reader has to look.
      this.heardAt = Number.NEGATIVE_INFINITY;
      stored = await this.#append(entry);
    } finally {
      if (!stored) entry.discard();
    }
    if (!stored) return { result, entry, outcome: "lost" };
    const { slot, json } = stored;
    this.#apply(slot, json, () => entry.seal());
    this.heardAt = entry.at;
    this.announce();
    return { result, entry, outcome: "stored" };
  }

  async #append({ json, facts }: PendingEntry): Promise<{ slot: Slot; json: string } | undefined> {
    const { id, seq, events } = this.run;
    const { logs, blobs } = this.#store;
    const stop = facts.some(mayStopAttempts) ? seq + 1 : this.#lastStop;
    const body = fitsInline(json) ? json : await pack(blobs, folderOf(id), json);
    const [first] = facts;
    const slot: Slot = {
      seq: seq + 1,
      format: FORMAT,
      writer: this.#clock.randomId(),
      offset: events,
      stop,
      body,
      ...(first?.t === "begin" && {
        begins: { graph: first.origin.graph, at: first.origin.createdAt, alias: aliasOf(id) },
      }),
    };
    const retry = (tried: number) =>
      tried < APPEND_TRIES ? pause(this.#clock, backoffMs({ firstMs: 100 }, tried)) : undefined;
    return (await appendOnce(logs, journalOf(id), slot, retry)) ? { slot, json } : undefined;
  }

  announce(): void {
    for (const listener of this.listeners) listener();
  }

  get wantsSnapshot(): boolean {
    const saves = (): boolean =>
      this.loadBytes > 2 * (bytesOf(this.run.root.changes) + this.#snapshotOverhead) + SNAPSHOT_SAVING;
    if (this.loadBytes <= SNAPSHOT_SAVING || !saves()) return false;
    // A journal that has grown by what its branches still hold is no longer than a snapshot would be.
    this.#snapshotOverhead = Math.max(this.#snapshotOverhead, heldBytes(this.run));
    return saves();
  }

  async snapshot(): Promise<void> {
    const { run } = this;
    const json = JSON.stringify({ writer: this.#writer, run: snapshotRun(run) } satisfies StoredSnapshot);
    this.#countSnapshot(json);
    const body = await pack(this.#store.blobs, folderOf(run.id), json);
    await this.#store.logs.overwrite(journalOf(run.id), {
      seq: 0,
      format: FORMAT,
      writer: this.#writer,
      offset: 0,
      body,
    });
  }

  /** Forgets the run. With `last`, it goes on from that slot, knowing only `known`. */
  reset(last?: Slot, known?: Partial<Run>): void {
    this.run = { ...blankRun(this.run.id), seq: last?.seq ?? 0, ...known };
    this.#writer = last?.writer ?? "";
    this.#tail = new Tail();
    this.#lastStop = undefined;
    this.loadBytes = 0;
    this.heardAt = Number.NEGATIVE_INFINITY;
  }

  #countSnapshot(json: string): void {
    this.loadBytes = json.length;
    this.#snapshotOverhead = Math.max(0, json.length - bytesOf(this.run.root.changes));
  }

  /** Moves past a stored entry. A fold that stops half way leaves no run to trust. */
  #apply(slot: Slot, json: string, fold: () => void): void {
    try {
      fold();
    } catch (error) {
      this.reset();
      throw damaged(`Entry ${slot.seq} of run ${quote(this.run.id)} does not follow from those before it.`, error);
    }
    this.#writer = slot.writer;
    this.#tail.add(slot);
    this.#lastStop = slot.stop;
    this.loadBytes += json.length + SLOT_BYTES;
  }

  /** False if the slots do not continue the run, which happens when it is erased. */
  async #fold(slots: readonly Slot[]): Promise<boolean> {
    for (const slot of slots) {
      const json = slot.seq === this.run.seq + 1 ? await readSlot(this.#store.blobs, slot) : undefined;
      if (json === undefined) return false;
      const entry = parseEntry(slot, json);
      if (!continues(this.run, entry)) return false;
      this.#apply(slot, json, () => foldEntry(this.run, entry, textSize(json)));
    }
    return true;
  }

  async #foldRest(page: SlotPage): Promise<boolean> {
    for (let { slots, more } = page; await this.#fold(slots); ) {
      if (!more) return true;
      ({ slots, more } = await this.#store.logs.read(journalOf(this.run.id), this.run.seq + 1));
    }
    return false;
  }

  /** It reads its own last slot again, since the run may have been erased and its id used anew. */
  async #follow(atHand?: SlotPage): Promise<boolean> {
    const from = atHand?.slots.findIndex(({ seq }) => seq === this.run.seq) ?? -1;
    const { slots, more } =
      atHand && from >= 0
        ? { ...atHand, slots: atHand.slots.slice(from) }
        : await this.#store.logs.read(journalOf(this.run.id), this.run.seq);
    this.#lastStop = slots[0]?.stop;
    return slots[0]?.writer === this.#writer && this.#foldRest({ slots: slots.slice(1), more });
  }

  /** False if the snapshot is of no use, which costs only time: the entries say it all. */
  async #restore(slot: Slot, page: SlotPage): Promise<boolean> {
    const json = await readSlot(this.#store.blobs, slot);
    if (json === undefined) return false;
    try {
      const { writer, run }: StoredSnapshot = JSON.parse(json);
      this.run = restoreRun(this.run.id, upgradeSnapshot(slot.format, run));
      this.#writer = writer;
    } catch {
      return false;
    }
    this.#countSnapshot(json);
    return this.#follow(page);
  }

  async #replay(): Promise<boolean> {
    const { slots, more } = await this.#store.logs.read(journalOf(this.run.id), 0, FIRST_PAGE);
    const snapshot = slots[0]?.seq === 0 ? slots[0] : undefined;
    this.reset();
    if (snapshot && (await this.#restore(snapshot, { slots, more }))) return true;
    this.reset();
    return this.#foldRest({ slots: snapshot ? slots.slice(1) : slots, more });
  }

  async #load(): Promise<void> {
    // An erasure that ends between two reads leaves neither a whole run nor a remnant, so it takes a second look.
    for (let looks = 1; ; looks++) {
      const read = await this.#replay().catch((error) => (isDamage(error) ? error : Promise.reject(error)));
      if (read === true) return;
      const { id, seq } = this.run;
      this.reset();
      const remnant = await remnantOf(this.#store, id);
      if (remnant) return this.reset(remnant, { erasingUntil: remnant.until });
      if (read) throw read;
      if (looks === 2) {
        throw damaged(
          `Entry ${seq + 1} of run ${quote(id)}, or its blob, is missing. Check that this is the run's table and bucket.`,
        );
      }
    }
  }
}
