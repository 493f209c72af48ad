/** Events, read straight from the journal: a page needs no fold. */
import { byteSize } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { eventsOf } from "../../run/fold/events.ts";
import type { Entry } from "../../run/model/facts.ts";
import type { RunEvent } from "../../run/model/public-types.ts";
import type { Origin } from "../../run/model/run.ts";
import { handful, ownCopy } from "../journal/coalesced-reads.ts";
import type { BasicContext } from "../journal/context.ts";
import { PAGE_SLOTS, slotOfEvent } from "../journal/log-reader.ts";
import { knownId, unknownRun } from "../journal/run-ids.ts";
import { journalOf, readEntry, slotsFrom } from "../journal/slots.ts";
import type { Slot } from "../ports/store.ts";
import { badRequest } from "./input.ts";

const PAGE_EVENTS = 2000;

const ENDINGS: readonly RunEvent["type"][] = ["run_completed", "run_failed", "run_cancelled"];
/** A run that has ended, but can be redriven, still takes these. So they do not tell whether it has finished. */
const AT_ANY_TIME: readonly RunEvent["type"][] = ["signal_received", "graph_adopted"];

export function checkCount(name: string, value: number): number {
  if (Number.isSafeInteger(value) && value >= 0) return value;
  throw badRequest(`${name} must be a whole number, 0 or more.`);
}

const isInBlob = ({ body }: Slot): boolean => body.startsWith("@");

/** `seen` is how many events came before. An erasure under way shows as a hole, or as a count that falls. */
function checkFollows(runId: string, slot: Slot, seq: number, seen: number): void {
  if (slot.seq !== seq || slot.offset < seen) throw unknownRun(runId);
}

async function entryIn({ store }: BasicContext, runId: string, slot: Slot): Promise<Entry> {
  const entry = await readEntry(store.blobs, slot);
  if (!entry || entry.facts[0]?.t === "erase") throw unknownRun(runId);
  return entry;
}

/** What readers need of an entry. */
interface Contents {
  readonly events: readonly RunEvent[];
  /** Only the run's first entry has it. */
  readonly origin?: Origin;
  /** The size of each event, where the entry is in a blob and its events are shared. */
  readonly sizes?: ReadonlyMap<RunEvent, number>;
}

async function contentsOf(context: BasicContext, runId: string, slot: Slot): Promise<Contents> {
  async function load(): Promise<Contents> {
    const entry = await entryIn(context, runId, slot);
    const origin = entry.facts.find((fact) => fact.t === "begin")?.origin;
    return { events: eventsOf(entry, slot.offset), origin };
  }
  if (!isInBlob(slot)) return load();
  return context.reads.large(`${slot.format}/${slot.offset}/${slot.body}`, async () => {
    const contents = await load();
    const sizes = new Map(contents.events.map((event) => [event, byteSize(event)]));
    return { ...contents, sizes, bytes: [...sizes.values()].reduce((sum, size) => sum + size, 0) };
  });
}

/** The slot that holds event number `after`. It also refuses a run that has not begun or is being erased. */
export async function seekEvent(context: BasicContext, runId: string, after: number): Promise<number> {
  const journal = journalOf(knownId(runId));
  const last = await context.store.logs.last(journal);
  if (!last?.seq) throw unknownRun(runId);
  // A tombstone or a blank is never large.
  if (!isInBlob(last) && (await contentsOf(context, runId, last)).events.length + last.offset === 0)
    throw unknownRun(runId);
  if (checkCount("after", after) === 0) return 1;
  return slotOfEvent(context.reads, journal, last, after);
}

/** It reads only the run's first entry, however long the run has grown. */
export async function originOf(context: BasicContext, runId: string): Promise<Origin> {
  async function originAt(seq: number): Promise<Origin | undefined> {
    const [slot] = (await context.reads.read(journalOf(knownId(runId)), seq, 1)).slots;
    if (!slot) throw unknownRun(runId);
    return (await contentsOf(context, runId, slot)).origin;
  }
  // The run begins in slot 1, unless an erased one left blanks there.
  const origin = (await originAt(1)) ?? (await originAt(await seekEvent(context, runId, 1)));
  if (!origin) throw unknownRun(runId);
  return origin;
}

/** What tells the run from an erased one that had its id. */
export const keyOfRun = async (context: BasicContext, runId: string): Promise<string> =>
  (await originOf(context, runId)).key;

export async function* entriesFrom(context: BasicContext, runId: string, from: number): AsyncGenerator<[Entry, Slot]> {
  let [expected, seen] = [from, 0];
  for await (const slot of slotsFrom(context.store.logs, journalOf(runId), from, PAGE_SLOTS)) {
    checkFollows(runId, slot, expected++, seen);
    yield [await entryIn(context, runId, slot), slot];
    seen = slot.offset;
  }
}

/** Takes the events after a given one out of the slots that it is shown. Between calls it holds none of them. */
export class EventReader {
  /** The slot to be read next, and the number of events before it. */
  readonly next: { seq: number; offset: number };
  /** Whether the run had finished by then. Unset while no event has told. */
  isFinished: boolean | undefined;
  readonly #context: BasicContext;
  readonly #runId: string;
  #after: number;

  /** `from` is what `seekEvent` gave for `after`. */
  constructor(context: BasicContext, runId: string, from: number, after: number) {
    this.next = { seq: from, offset: 0 };
    this.#context = context;
    this.#runId = runId;
    this.#after = after;
  }

  /** The number of the last event in this slot or before it. */
  async lastSequence(slot: Slot): Promise<number> {
    return slot.offset + (await contentsOf(this.#context, this.#runId, slot)).events.length;
  }

  /** A handful of the slot's events. Call it again until `next` has moved past the slot. */
  async take(slot: Slot): Promise<RunEvent[]> {
    checkFollows(this.#runId, slot, this.next.seq, this.next.offset);
    const { events, sizes } = await contentsOf(this.#context, this.#runId, slot);
    const unread = events.slice(Math.max(0, this.#after - slot.offset));
    const taken = sizes ? handful(unread, (event) => sizes.get(event) as number).map(ownCopy) : unread;
    this.#after = taken.at(-1)?.sequence ?? this.#after;
    if (taken.length < unread.length) return taken;
    Object.assign(this.next, { seq: slot.seq + 1, offset: slot.offset + events.length });
    const telling = events.findLast(({ type }) => !AT_ANY_TIME.includes(type));
    if (telling) this.isFinished = ENDINGS.includes(telling.type);
    return taken;
  }
}

async function* eventsAfter(context: BasicContext, runId: string, after: number): AsyncGenerator<RunEvent[]> {
  const reader = new EventReader(context, runId, await seekEvent(context, runId, after), after);
  for await (const slot of slotsFrom(context.store.logs, journalOf(runId), reader.next.seq, PAGE_SLOTS))
    while (reader.next.seq <= slot.seq) yield await reader.take(slot);
}

export const eventPage = (
  context: BasicContext,
  runId: string,
  after = 0,
): Promise<{ events: RunEvent[]; next?: number }> =>
  context.reads.heavy.run(async () => {
    const events: RunEvent[] = [];
    let bytes = 0;
    for await (const taken of eventsAfter(context, runId, after)) {
      for (const event of taken) {
        bytes += byteSize(event);
        const isFull = events.length === PAGE_EVENTS || (events.length > 0 && bytes > LIMITS.payloadBytes / 2);
        if (isFull) return { events, next: event.sequence - 1 };
        events.push(event);
      }
    }
    return { events };
  });
