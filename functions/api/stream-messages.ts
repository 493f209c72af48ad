/** A run's stream as the text of server-sent events, in a way that a caller who stops reading costs little memory. */
import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { startOf } from "../../shared/engine/operations/position.ts";
import type { ServedStreamOptions } from "../../shared/engine/operations/stream.ts";
import type { StreamOptions, StreamPosition } from "../../shared/engine/ports/operations.ts";
import type { ChunkEvent, RunEvent } from "../../shared/run/model/public-types.ts";
import type { Call } from "./call.ts";
import { abridge } from "./fit.ts";

const PIECE_BYTES = 128 * 1024;
const UNSENT_BYTES = 64 * 1024 * 1024;

/** After `close` it can go on, from its position. */
export class Messages {
  /** Whether the messages ran out because the run has finished. */
  hasFinished = false;
  /** Whether any message so far was a chunk. */
  hasChunks = false;
  readonly #call: Call;
  readonly #runId: string;
  readonly #options: StreamOptions;
  #position: StreamPosition;
  #previous: StreamPosition;
  #source: AsyncIterator<RunEvent | ChunkEvent> | undefined;

  constructor(call: Call, runId: string, options: StreamOptions) {
    this.#call = call;
    this.#runId = runId;
    this.#options = options;
    this.#position = this.#previous = startOf(options);
  }

  async next(): Promise<string | undefined> {
    this.#source ??= this.#open();
    const { done, value: item } = await this.#source.next();
    if (done) return undefined;
    this.hasChunks ||= item.type === "chunk";
    this.#previous = this.#position;
    const { after = 0, afterChunk = 0 } = this.#position;
    const position = item.type === "chunk" ? { after, afterChunk: item.number } : { after: item.sequence, afterChunk };
    this.#position = position;
    const data = JSON.stringify(await abridge<RunEvent | ChunkEvent>(this.#call, this.#runId, item));
    return `id: ${position.after}${position.afterChunk > 0 ? `:${position.afterChunk}` : ""}\ndata: ${data}\n\n`;
  }

  /** Goes back by one message. Call it only when closed. */
  rewind(): void {
    this.#position = this.#previous;
  }

  async close(): Promise<void> {
    const source = this.#source;
    this.#source = undefined;
    await source?.return?.();
  }

  #open(): AsyncIterator<RunEvent | ChunkEvent> {
    const options: ServedStreamOptions = {
      ...this.#options,
      ...this.#position,
      // Each id must carry it, or a caller who began with `after` alone would reconnect to the old chunks.
      onChunksSkipped: (afterChunk) => {
        this.#position = { ...this.#position, afterChunk };
      },
      onFinished: () => {
        this.hasFinished = true;
      },
    };
    return this.#call.operations.stream(this.#runId, options)[Symbol.asyncIterator]();
  }
}

/** The large messages that are partly sent, on all connections. Those of the callers who are slowest to read drop out. */
const unsent = new LRUCache<Pieces, Buffer>({
  maxSize: UNSENT_BYTES,
  sizeCalculation: ({ length }) => Math.min(length, UNSENT_BYTES / 2),
});

const digestOf = (message: Buffer): string => createHash("sha256").update(message).digest("hex");

/** Cuts large messages up. One that has dropped out of memory is read again when its caller wants more. */
export class Pieces {
  readonly #messages: Messages;
  #sent = 0;
  #digest = "";

  constructor(messages: Messages) {
    this.#messages = messages;
  }

  get isInMessage(): boolean {
    return this.#sent > 0;
  }

  /** Nothing once the response should end. */
  async next(): Promise<Buffer | undefined> {
    const message = unsent.get(this) ?? (await this.#read());
    if (!message || message.length <= PIECE_BYTES) return message;
    // A view would keep the whole message alive for as long as the socket holds the piece.
    const piece = Buffer.from(message.subarray(this.#sent, this.#sent + PIECE_BYTES));
    this.#sent = (this.#sent + piece.length) % message.length;
    if (this.isInMessage) unsent.set(this, message);
    else unsent.delete(this);
    return piece;
  }

  close(): Promise<void> {
    unsent.delete(this);
    return this.#messages.close();
  }

  async #read(): Promise<Buffer | undefined> {
    if (this.isInMessage) this.#messages.rewind();
    const message = await this.#messages.next().then((text) => (text ? Buffer.from(text) : undefined));
    if (!message || (message.length <= PIECE_BYTES && !this.isInMessage)) return message;
    await this.#messages.close();
    const digest = digestOf(message);
    // A chunk that was stored late may now come first. The caller drops the half message, and reconnects.
    if (this.isInMessage && digest !== this.#digest) return undefined;
    this.#digest = digest;
    return message;
  }
}
