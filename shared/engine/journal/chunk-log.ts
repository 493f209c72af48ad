/** How chunks are stored. The node function may write no blobs, so a large chunk is split over slots. */
import { type Backoff, backoffMs } from "../../base/backoff.ts";
import type { Json } from "../../base/json.ts";
import { checkFormat, FORMAT } from "../../run/fold/formats.ts";
import type { ChunkEvent } from "../../run/model/public-types.ts";
import { pause } from "../ports/clock.ts";
import type { LogId, Slot } from "../ports/store.ts";
import type { BasicContext } from "./context.ts";
import { unknownRun } from "./run-ids.ts";
import { appendOnce, chunksOf, INLINE_BYTES, journalOf } from "./slots.ts";

/** The rest of a slot is left for the header. */
export const BATCH_BYTES: number = INLINE_BYTES * 0.75;
/** In base64, a part fills a batch. */
const PART_BYTES = BATCH_BYTES * 0.75;
/** A write that loses its slot is charged in full, so one larger than this waits before it tries again. */
const CHEAP_BYTES = 4096;
const CONTESTED: Backoff = { firstMs: 20, factor: 1.25, maxMs: 300 };

export interface BatchHeader extends Omit<ChunkEvent, "type" | "number" | "chunk"> {
  /** A node of an erased run may still be writing when its id is used again. */
  readonly runKey: string;
  /** The number of events when the node started. Its chunks come after those. */
  readonly after: number;
}

/** A slot has one of `chunks`, `part` and `parts`. */
export interface ChunkBatch extends BatchHeader {
  /** The journal's last slot when the batch was stored. It never falls along the log. Format 1 lacks it. */
  readonly entry?: number;
  readonly chunks?: readonly Json[];
  /** A piece of one chunk's JSON, in base64. It counts for nothing alone, so a writer may die between two. */
  readonly part?: string;
  /** One chunk, whose pieces are in these earlier slots. Other nodes' slots may lie between them. */
  readonly parts?: readonly number[];
}

export function batchIn(slot: Slot): ChunkBatch {
  checkFormat(slot.format);
  return JSON.parse(slot.body);
}

/** The number of the last chunk in this slot or before it. */
export const lastNumber = ({ offset }: Slot, { chunks, parts }: ChunkBatch): number =>
  offset + (parts ? 1 : (chunks?.length ?? 0));

export async function joinParts({ store }: BasicContext, runId: string, parts: readonly number[]): Promise<Buffer> {
  const pieces: Buffer[] = [];
  while (pieces.length < parts.length) {
    const rest = parts.slice(pieces.length);
    const from = rest[0] as number;
    const adjoining = rest.filter((seq, index) => seq === from + index).length;
    const { slots } = await store.logs.read(chunksOf(runId), from, adjoining);
    const found = slots.map((slot, index) => (slot.seq === from + index ? batchIn(slot).part : undefined));
    if (found.length === 0 || found.includes(undefined)) throw unknownRun(runId);
    for (const part of found) pieces.push(Buffer.from(part as string, "base64"));
  }
  return Buffer.concat(pieces);
}

/** Says how long a writer goes on. */
export interface Patience {
  /** After a fault: a pause before the next try, or nothing to give up. */
  retry(tries: number): Promise<void> | undefined;
  /** The store has answered a write. */
  answered(): void;
  /** Throws if there is no time for another write. */
  check(): void;
}

/** One attempt's end of the run's chunk log, where parallel nodes compete for each slot. */
export class ChunkLog {
  readonly #context: BasicContext;
  readonly #runId: string;
  readonly #header: BatchHeader;
  readonly #patience: Patience;
  #entry = 0;
  #next: Pick<Slot, "seq" | "offset"> | undefined;

  constructor(context: BasicContext, runId: string, header: BatchHeader, patience: Patience) {
    this.#context = context;
    this.#runId = runId;
    this.#header = header;
    this.#patience = patience;
  }

  /** Places what is appended next after all the events that are stored now. */
  async catchUp(): Promise<void> {
    this.#entry = Math.max(this.#entry, (await this.#last(journalOf(this.#runId)))?.seq ?? 0);
  }

  /** Stores the JSON texts of chunks that fit one batch, or of one chunk of any size. */
  async append(chunks: readonly string[]): Promise<void> {
    const json = chunks.join();
    if (Buffer.byteLength(json) <= BATCH_BYTES) await this.#put(`"chunks":[${json}]`, chunks.length);
    else await this.#put(`"parts":[${await this.#putParts(Buffer.from(json))}]`, 1);
    await this.#context.cache.use(this.#runId, async (cached) => cached.announce());
  }

  async #putParts(bytes: Buffer): Promise<number[]> {
    const parts: number[] = [];
    for (let at = 0; at < bytes.length; at += PART_BYTES)
      parts.push(await this.#put(`"part":"${bytes.toString("base64", at, at + PART_BYTES)}"`, 0));
    return parts;
  }

  /** `member` is JSON text, which follows the header. Returns the slot that it got. */
  async #put(member: string, count: number): Promise<number> {
    const { store, clock } = this.#context;
    const spreadMs = (this.#header.step % 16) * 5;
    for (let losses = 0; ; losses++) {
      if (losses > 1 && member.length > CHEAP_BYTES) await pause(clock, backoffMs(CONTESTED, losses - 1) + spreadMs);
      this.#patience.check();
      const { seq, offset } = this.#next ?? (await this.#end());
      this.#next = undefined;
      const body = `${JSON.stringify({ ...this.#header, entry: this.#entry }).slice(0, -1)},${member}}`;
      const slot = { seq, offset, format: FORMAT, writer: clock.randomId(), body };
      const isStored = await appendOnce(store.logs, chunksOf(this.#runId), slot, this.#patience.retry);
      this.#patience.answered();
      if (!isStored) continue;
      this.#next = { seq: seq + 1, offset: offset + count };
      return seq;
    }
  }

  async #end(): Promise<Pick<Slot, "seq" | "offset">> {
    const last = await this.#last(chunksOf(this.#runId));
    if (!last) return { seq: 1, offset: 0 };
    const batch = batchIn(last);
    if (batch.runKey === this.#header.runKey) this.#entry = Math.max(this.#entry, batch.entry ?? 0);
    return { seq: last.seq + 1, offset: lastNumber(last, batch) };
  }

  async #last(log: LogId): Promise<Slot | undefined> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.#context.store.logs.last(log);
      } catch (error) {
        await (this.#patience.retry(tries) ?? Promise.reject(error));
      }
    }
  }
}
