/** Finding a place in a log, and reading on from it. */
import type { LogId, Slot } from "../ports/store.ts";
import { type CoalescedReads, HAND_BYTES, type SlotPage } from "./coalesced-reads.ts";

export const PAGE_SLOTS = 700;

/**
 * The last slot that passes `test`, in a log where those that pass come first. Most readers are near the end, so it
 * steps back from `last` in strides that double, and then bisects.
 */
export async function lastSlotWhere(
  reads: CoalescedReads,
  log: LogId,
  last: Slot | undefined,
  test: (slot: Slot) => boolean,
): Promise<Slot | undefined> {
  if (!last || test(last)) return last;
  let found: Slot | undefined;
  for (let [low, high, stride] = [0, last.seq, 1]; high - low > 1; stride *= 2) {
    const seq = Math.max(high - stride, (low + high) >> 1);
    const [slot] = (await reads.read(log, seq, 1)).slots;
    if (slot && test(slot)) [found, low] = [slot, seq];
    else high = seq;
  }
  return found;
}

/** The slot of a journal that holds the event of that number. */
export const slotOfEvent = async (
  reads: CoalescedReads,
  journal: LogId,
  last: Slot | undefined,
  sequence: number,
): Promise<number> => (await lastSlotWhere(reads, journal, last, ({ offset }) => offset < sequence))?.seq ?? 1;

export class LogReader {
  readonly #reads: CoalescedReads;
  readonly #log: LogId;
  #nextSeq: number;
  #limit = PAGE_SLOTS;

  constructor(reads: CoalescedReads, log: LogId, from: number) {
    this.#reads = reads;
    this.#log = log;
    this.#nextSeq = from;
  }

  async page(): Promise<SlotPage> {
    const page = await this.#reads.read(this.#log, this.#nextSeq, this.#limit);
    const { slots } = page;
    if (slots.length === 0) return page;
    this.#nextSeq = (slots.at(-1) as Slot).seq + 1;
    // Slots beyond a handful would be paid for and thrown away.
    const bytes = slots.reduce((sum, { body }) => sum + body.length, 0);
    this.#limit = Math.min(PAGE_SLOTS, Math.ceil((slots.length * HAND_BYTES) / bytes));
    return page;
  }
}
