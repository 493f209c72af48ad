import { padded, placeOf } from "../../engine/ports/page-token.ts";
import type { Head, Heads, Posting } from "../../engine/ports/store.ts";
import { ITEM_FORMAT, type Item, keyOf, numberIn, numeric, text, textIn } from "./attributes.ts";
import { type Items, startingWith } from "./items.ts";
import { DUE, inboxOf, LISTING_ATTRIBUTES, listingAttributes, listingIn, runIdIn, termList } from "./list-keys.ts";
import { dynamoLists } from "./lists.ts";
import { digest, type Shards } from "./shards.ts";
import { RUN_PREFIX } from "./table.ts";

const HEAD = "head";
/** Both sort after the head, and the journal before it. */
const POSTING_PREFIX = "post#";
const LOOKUP_PREFIX = "term#";
/** A head leaves an index by losing these. */
const OPTIONAL = ["dk", "d", ...LISTING_ATTRIBUTES];

const headKey = (runId: string): Item => keyOf(RUN_PREFIX + runId, HEAD);

const headIn = (item: Item): Head => ({
  runId: runIdIn(item),
  mark: numberIn(item, "m"),
  settled: numberIn(item, "s"),
  ...(item.o && { behind: JSON.parse(textIn(item, "o")) }),
  ...(item.n && { sweeps: numberIn(item, "n") }),
  ...(item.d && { dueAt: numberIn(item, "d") }),
  ...(item.lk && { listing: listingIn(item) }),
});

/** Hashed, because an approver's text can be longer than a sort key. */
const postingKey = ({ runId, interruptId, approver }: Omit<Posting, "graph" | "createdAt">): Item =>
  keyOf(RUN_PREFIX + runId, POSTING_PREFIX + digest(interruptId, approver).toString("base64url"));

export function dynamoHeads(items: Items, shards: Shards): Heads {
  const attributesOf = ({ runId, mark, dueAt, listing }: Omit<Head, "settled">): Item => ({
    v: ITEM_FORMAT,
    m: numeric(mark),
    ...(dueAt !== undefined && { dk: shards.keyFor(DUE, runId), d: numeric(dueAt) }),
    ...(listing && listingAttributes(shards, runId, listing)),
  });

  return {
    ...dynamoLists(items, shards),

    async mark(head) {
      const attributes = Object.entries(attributesOf(head));
      const set = attributes.map(([name]) => `${name} = :${name}`).join(", ");
      const remove = OPTIONAL.filter((optional) => !attributes.some(([name]) => name === optional)).join(", ");
      await items.update({
        Key: headKey(head.runId),
        ConditionExpression: "attribute_not_exists(pk) OR m < :m",
        UpdateExpression: `SET ${set}${remove && ` REMOVE ${remove}`}`,
        ExpressionAttributeValues: Object.fromEntries(attributes.map(([name, value]) => [`:${name}`, value])),
      });
    },

    settle(head, unlessBehind) {
      return items.put(
        {
          ...headKey(head.runId),
          ...attributesOf(head),
          s: numeric(head.settled),
          ...(head.sweeps !== undefined && { n: numeric(head.sweeps) }),
          ...(head.behind && { o: text(JSON.stringify(head.behind)) }),
        },
        {
          ConditionExpression: unlessBehind ? "m <= :m AND attribute_not_exists(o)" : "m <= :m",
          ExpressionAttributeValues: { ":m": numeric(head.mark) },
        },
      );
    },

    async get(runId) {
      const item = await items.get(headKey(runId));
      return item && headIn(item);
    },

    getAll: async (runIds) => (await items.getAll([...new Set(runIds)].map(headKey))).map(headIn),

    async setFields(runId, seq, fields) {
      await items.update({
        Key: headKey(runId),
        ConditionExpression: "attribute_exists(lk) AND m <= :m",
        UpdateExpression: fields ? "SET f = :f" : "REMOVE f",
        ExpressionAttributeValues: { ":m": numeric(seq), ...(fields && { ":f": text(JSON.stringify(fields)) }) },
      });
    },

    async putLookup({ runId, name, term, graph, createdAt, seq }) {
      const version = text(padded(Math.trunc(createdAt)) + padded(seq));
      await items.put(
        {
          ...keyOf(RUN_PREFIX + runId, LOOKUP_PREFIX + name),
          v: ITEM_FORMAT,
          r: version,
          ...(term !== undefined && {
            lk: shards.keyFor(termList(term), runId),
            p: text(placeOf(createdAt, runId)),
            g: text(graph),
          }),
        },
        { ConditionExpression: "attribute_not_exists(pk) OR r < :r", ExpressionAttributeValues: { ":r": version } },
      );
    },

    removeLookups: async (runId) => items.deleteAll(await items.keys(startingWith(RUN_PREFIX + runId, LOOKUP_PREFIX))),

    async post(posting) {
      const { runId, interruptId, approver, graph, createdAt } = posting;
      await items.put({
        ...postingKey(posting),
        v: ITEM_FORMAT,
        lk: shards.keyFor(inboxOf(approver), runId),
        p: text(placeOf(createdAt, runId, interruptId)),
        i: text(interruptId),
        g: text(graph),
      });
    },

    unpost: (posting) => items.delete(postingKey(posting)),

    async remove(runId) {
      const rows = await items.keys({
        KeyConditionExpression: "pk = :pk AND sk > :head",
        ExpressionAttributeValues: { ":pk": text(RUN_PREFIX + runId), ":head": text(HEAD) },
        ConsistentRead: true,
      });
      await items.deleteAll(rows);
      await items.delete(headKey(runId));
    },
  };
}
