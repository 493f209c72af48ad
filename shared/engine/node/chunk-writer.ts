/** Live output is not worth failing a node for. Nothing here throws: what cannot be sent leaves a note in its place. */
import { backoffMs } from "../../base/backoff.ts";
import { MilepostError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { BATCH_BYTES, type BatchHeader, ChunkLog } from "../journal/chunk-log.ts";
import type { BasicContext } from "../journal/context.ts";
import { pause, Wakeup } from "../ports/clock.ts";
import { observeFault } from "../ports/observer.ts";
import { chunkJson, type DropReason, dropped } from "./chunk-value.ts";

const BATCH_MS = 100;
/** A chunk that ends a silence waits only for those that come with it. */
const LEAD_MS = 5;
/** How long a fault is sat out: while the node works, and once its result is being held up. */
const WORKING_PATIENCE_MS = 60_000;
const ENDED_PATIENCE_MS = 10_000;
const LEAST_RETRIES = 3;
/** Time for one more write. Two fit in the second that a worker is given after its node's timeout. */
const GRACE_MS = 400;

/** A fault that lasts must not hold up every node in turn, or their runs would reach their time limits. */
const gaveUpAt = new WeakMap<BasicContext, number>();

interface Batch {
  readonly chunks: string[];
  bytes: number;
}

/** Gathers one attempt's chunks, and stores them in batches. */
export class ChunkWriter {
  readonly #context: BasicContext;
  readonly #runId: string;
  readonly #header: BatchHeader;
  readonly #log: ChunkLog;
  readonly #logged = new Set<DropReason>();
  #batches: Batch[] = [];
  #bytes = 0;
  #cancelTimer: (() => void) | undefined;
  #writing: Promise<void> = Promise.resolve();
  #sentAt = -Infinity;
  #answeredAt = 0;
  #ending: { at: number; patienceMs: number; isLastTry?: true } | undefined;

  constructor(context: BasicContext, runId: string, header: BatchHeader) {
    const { clock } = context;
    this.#context = context;
    this.#runId = runId;
    this.#header = header;
    this.#log = new ChunkLog(context, runId, header, {
      retry: (tries) => {
        const leftMs = Math.max(0, this.#timeLeft());
        const delayMs = backoffMs({ firstMs: 100, maxMs: Math.min(GRACE_MS, leftMs) }, tries);
        // One call that stalls can use up all the patience, and proves little.
        return leftMs > 0 || tries <= LEAST_RETRIES ? pause(clock, delayMs) : undefined;
      },
      answered: () => {
        gaveUpAt.delete(context);
        this.#answeredAt = clock.now();
      },
      check: () => {
        if (clock.now() >= (this.#ending?.at ?? Infinity))
          throw new MilepostError("unavailable", "The store is too slow.");
      },
    });
  }

  add(value: unknown): void {
    if (this.#bytes > LIMITS.streamBytes) return;
    const json = chunkJson(value, (reason) => this.#report(reason));
    this.#bytes += Buffer.byteLength(json) + 1;
    const isFull = this.#bytes > LIMITS.streamBytes;
    if (isFull) this.#report("stream_full");
    this.#queue(isFull ? JSON.stringify(dropped("stream_full")) : json);
    if (this.#cancelTimer) return;
    const { clock } = this.#context;
    const delayMs = Math.min(BATCH_MS, Math.max(LEAD_MS, this.#sentAt + BATCH_MS - clock.now()));
    this.#cancelTimer = clock.after(delayMs, () => void this.#write());
  }

  /** Call it once the node has ended. It returns less than a second after `withinMs`, however the store behaves. */
  async flush(withinMs: number = Number.POSITIVE_INFINITY): Promise<void> {
    const { clock } = this.#context;
    const wakeup = new Wakeup(clock);
    const endsAt = clock.now() + Math.max(0, withinMs) + GRACE_MS;
    const isFailing = clock.now() < (gaveUpAt.get(this.#context) ?? -Infinity) + WORKING_PATIENCE_MS;
    this.#ending = { at: endsAt, patienceMs: isFailing ? GRACE_MS : ENDED_PATIENCE_MS };
    this.#answeredAt = clock.now();
    let isDone = false;
    void this.#write();
    // The second write stores the note of what the first gave up.
    void this.#write().then(() => {
      isDone = true;
      wakeup.fire();
    });
    const waitMs = (): number => Math.min(this.#timeLeft(), endsAt - clock.now()) + GRACE_MS;
    while (!isDone && waitMs() > 0) await wakeup.wait(waitMs());
    if (isDone) return;
    this.#report("not_stored");
    gaveUpAt.set(this.#context, clock.now());
  }

  #timeLeft(): number {
    const { at = Infinity, patienceMs = WORKING_PATIENCE_MS } = this.#ending ?? {};
    return Math.min(this.#answeredAt + patienceMs, at) - this.#context.clock.now();
  }

  /** Once for each reason, and with none of the content. */
  #report(code: DropReason): void {
    if (this.#logged.has(code)) return;
    this.#logged.add(code);
    const { node, step, attempt } = this.#header;
    this.#context.observer?.log("warn", "Live output left out", { runId: this.#runId, step, node, attempt, code });
  }

  #queue(json: string): void {
    const bytes = Buffer.byteLength(json) + 1;
    const batch = this.#batches.at(-1);
    if (batch && batch.bytes + bytes <= BATCH_BYTES) {
      batch.chunks.push(json);
      batch.bytes += bytes;
    } else this.#batches.push({ chunks: [json], bytes });
  }

  #write(): Promise<void> {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    this.#sentAt = this.#context.clock.now();
    this.#writing = this.#writing.then(() => this.#store().catch((error) => this.#giveUp(error)));
    return this.#writing;
  }

  async #store(): Promise<void> {
    const batches = this.#batches.splice(0).reverse();
    if (batches.length === 0) return;
    this.#answeredAt = this.#context.clock.now();
    await this.#log.catchUp();
    for (let batch = batches.pop(); batch; batch = batches.pop()) await this.#log.append(batch.chunks);
  }

  /** What is emitted later is tried afresh, after a note of the gap. */
  #giveUp(error: unknown): void {
    const { clock, observer } = this.#context;
    if (this.#ending?.isLastTry) return;
    observeFault(observer, "Chunks not stored", this.#runId, error);
    gaveUpAt.set(this.#context, clock.now());
    this.#batches = [];
    this.#queue(JSON.stringify(dropped("not_stored")));
    this.#ending &&= { at: clock.now() + GRACE_MS, patienceMs: GRACE_MS, isLastTry: true };
  }
}
