import { padded } from "../../engine/ports/page-token.ts";
import type { LogId, Logs, Slot } from "../../engine/ports/store.ts";
import { type Item, keyOf, numberIn, numeric, text, textIn } from "./attributes.ts";
import type { Query } from "./connection.ts";
import type { Items } from "./items.ts";
import { beginningAttributes } from "./list-keys.ts";
import type { Shards } from "./shards.ts";
import { CHUNK_PREFIX, RUN_PREFIX } from "./table.ts";

const HIGHEST = Number.MAX_SAFE_INTEGER;

const partitionOf = ({ kind, runId }: LogId): string => (kind === "journal" ? RUN_PREFIX : CHUNK_PREFIX) + runId;

const itemOf = (log: LogId, slot: Slot): Item => ({
  ...keyOf(partitionOf(log), padded(slot.seq)),
  v: numeric(slot.format),
  w: text(slot.writer),
  o: numeric(slot.offset),
  ...(slot.stop !== undefined && { s: numeric(slot.stop) }),
  b: text(slot.body),
});

const slotOf = (item: Item): Slot => ({
  seq: Number(textIn(item, "sk")),
  format: numberIn(item, "v"),
  writer: textIn(item, "w"),
  offset: numberIn(item, "o"),
  ...(item.s && { stop: numberIn(item, "s") }),
  body: textIn(item, "b"),
});

/** Digits sort before letters, which keeps the head and postings out of any such range. */
const range = (log: LogId, from: number, to: number): Query => ({
  KeyConditionExpression: "pk = :pk AND sk BETWEEN :from AND :to",
  ExpressionAttributeValues: {
    ":pk": text(partitionOf(log)),
    ":from": text(padded(Math.min(from, HIGHEST))),
    ":to": text(padded(Math.min(to, HIGHEST))),
  },
  ConsistentRead: true,
});

export const dynamoLogs = (items: Items, shards: Shards): Logs => ({
  append: (log, slot) =>
    items.put(
      { ...itemOf(log, slot), ...(slot.begins && beginningAttributes(shards, log.runId, slot.begins)) },
      { ConditionExpression: "attribute_not_exists(pk)" },
    ),

  async overwrite(log, slot) {
    await items.put(itemOf(log, slot));
  },

  async read(log, from, limit = Number.POSITIVE_INFINITY) {
    // A full page always points onward, so one slot extra is what shows whether there is more.
    const page = await items.page({ ...range(log, from, HIGHEST), Limit: limit + 1 });
    return { slots: page.items.slice(0, limit).map(slotOf), more: page.items.length > limit || !!page.next };
  },

  async last(log, from = 0) {
    const [item] = (await items.page({ ...range(log, from, HIGHEST), ScanIndexForward: false, Limit: 1 })).items;
    return item && slotOf(item);
  },

  async erase(log, before) {
    if (before <= 0) return;
    const keys = await items.keys(range(log, 0, before - 1));
    // A batch has no order. So that a log cut off midway never looks whole, the snapshot and the first entry go
    // first, and the highest slot goes last, each alone.
    const lowest = keys.splice(0, 2);
    const highest = keys.pop();
    for (const key of lowest) await items.delete(key);
    await items.deleteAll(keys);
    if (highest) await items.delete(highest);
  },
});
