import type { Json } from "../../base/json.ts";
import { defined } from "../../base/json.ts";
import type { ChunkEvent } from "../../run/model/public-types.ts";
import type { LogId, Slot } from "../ports/store.ts";
import { batchIn, type ChunkBatch, joinParts, lastNumber } from "./chunk-log.ts";
import { ownCopy } from "./coalesced-reads.ts";
import type { BasicContext } from "./context.ts";
import { LogReader, lastSlotWhere } from "./log-reader.ts";
import { chunksOf } from "./slots.ts";

/** A place in the journal: a slot, and a number of events. */
type Place = Pick<Slot, "seq" | "offset">;

/** Whether a batch was stored before that slot, by a node that had seen no more than those events. */
const isBefore = ({ entry = 0, after }: ChunkBatch, { seq, offset }: Place): boolean => entry < seq && after <= offset;

/** Hands out a run's chunks in order, each once the events that it follows have been handed out. */
export class ChunkReader {
  readonly #context: BasicContext;
  readonly #log: LogId;
  /** The number of the last chunk that is not wanted. */
  #after = 0;
  #reader: LogReader | undefined;
  #more = true;
  /** Both are last first. */
  #slots: Slot[] = [];
  #ready: ChunkEvent[] = [];
  #batch: ChunkBatch | undefined;
  readonly #findKey: () => Promise<string>;
  #runKey: string | undefined;

  /** `findKey` gives what tells the run from an erased one that had its id. */
  constructor(context: BasicContext, runId: string, findKey: () => Promise<string>) {
    this.#findKey = findKey;
    this.#context = context;
    this.#log = chunksOf(runId);
  }

  /** Until it has been told where to start, it hands out nothing. */
  get hasStarted(): boolean {
    return this.#reader !== undefined;
  }

  async startAfterChunk(number: number): Promise<void> {
    const { store, reads } = this.#context;
    const last = number > 0 ? await store.logs.last(this.#log) : undefined;
    const slot = await lastSlotWhere(reads, this.#log, last, ({ offset }) => offset <= number);
    this.#after = number;
    this.#reader = new LogReader(reads, this.#log, slot?.seq ?? 1);
  }

  /** Passes over the chunks that came before an event, which is in slot `seq`. Returns the number of the last. */
  async startAfterEvent(sequence: number, seq: number): Promise<number> {
    const { store, reads } = this.#context;
    const place = { seq, offset: sequence - 1 };
    const last = await store.logs.last(this.#log);
    const runKey = last && (await this.#key());
    const old = await lastSlotWhere(reads, this.#log, last, (slot) => {
      const batch = batchIn(slot);
      // Without `entry`, a branch's batch may lie after those of nodes that started later.
      const isInOrder = batch.entry !== undefined || batch.path === undefined;
      return batch.runKey === runKey && isInOrder && isBefore(batch, place);
    });
    if (old) this.#after = lastNumber(old, batchIn(old));
    this.#reader = new LogReader(reads, this.#log, (old?.seq ?? 0) + 1);
    for (let batch = await this.#peek(); batch && isBefore(batch, place); batch = await this.#peek())
      this.#after = lastNumber(this.#pop(), batch);
    return this.#after;
  }

  /** Call it after reading events: a node's chunks are stored before its result. */
  look(): void {
    this.#more = true;
  }

  /** Whether `take` has a chunk that comes before this place in the journal. */
  async hasBefore(place: Place): Promise<boolean> {
    while (this.#ready.length === 0) {
      const batch = await this.#peek();
      if (!batch || !isBefore(batch, place)) return false;
      await this.#open(this.#pop(), batch);
    }
    return true;
  }

  take(): ChunkEvent {
    return this.#ready.pop() as ChunkEvent;
  }

  async #key(): Promise<string> {
    this.#runKey ??= await this.#findKey();
    return this.#runKey;
  }

  /** The next batch that this run wrote. */
  async #peek(): Promise<ChunkBatch | undefined> {
    while (this.#reader && (this.#slots.length > 0 || this.#more)) {
      const slot = this.#slots.at(-1);
      if (slot) {
        this.#batch ??= batchIn(slot);
        if (this.#batch.runKey === (await this.#key())) return this.#batch;
        this.#pop();
      } else {
        const { slots, more } = await this.#reader.page();
        [this.#slots, this.#more] = [slots.toReversed(), more];
      }
    }
    return undefined;
  }

  #pop(): Slot {
    this.#batch = undefined;
    return this.#slots.pop() as Slot;
  }

  async #open(slot: Slot, batch: ChunkBatch): Promise<void> {
    if (lastNumber(slot, batch) <= this.#after) return;
    const { node, path, step, attempt, chunks = [], parts } = batch;
    this.#ready = (parts ? [await this.#join(slot, parts)] : chunks)
      .map((chunk, index) => ({
        type: "chunk" as const,
        number: slot.offset + index + 1,
        node,
        path,
        step,
        attempt,
        chunk,
      }))
      .filter(({ number }) => number > this.#after)
      .map(defined)
      .reverse();
  }

  async #join({ seq, writer }: Slot, parts: readonly number[]): Promise<Json> {
    const { runId } = this.#log;
    const { chunk } = await this.#context.reads.large(`${runId}/${seq}/${writer}`, async () => {
      const json = await joinParts(this.#context, runId, parts);
      return { chunk: JSON.parse(json.toString()) as Json, bytes: json.length };
    });
    return ownCopy(chunk);
  }
}
