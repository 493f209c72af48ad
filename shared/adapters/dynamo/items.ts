import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { backoffMs } from "../../base/backoff.ts";
import { MilepostError } from "../../base/errors.ts";
import { checkItemFormat, checkItemSize, type Item, text } from "./attributes.ts";
import type { Condition, Connection, Query, Update } from "./connection.ts";

const DELETES_AT_ONCE = 25;
const GETS_AT_ONCE = 100;
const IDLE_BATCH_TRIES = 5;
/** More than fit in a page of 1 MB. */
const MAX_LIMIT = 100_000;

const conditionHeld = (write: Promise<unknown>): Promise<boolean> =>
  write.then(
    () => true,
    (error: Error) => {
      if (error.name === "ConditionalCheckFailedException") return false;
      throw error;
    },
  );

const batchesOf = (keys: readonly Item[], size: number): Item[][] =>
  Array.from({ length: Math.ceil(keys.length / size) }, (_, index) => keys.slice(index * size, (index + 1) * size));

/** `send` returns the keys that DynamoDB left unprocessed. */
async function untilDone(batch: readonly Item[], send: (keys: readonly Item[]) => Promise<Item[]>): Promise<void> {
  for (let keys = batch, idle = 0; idle < IDLE_BATCH_TRIES; ) {
    const left = await send(keys);
    if (left.length === 0) return;
    idle = left.length < keys.length ? 0 : idle + 1;
    keys = left;
    await sleep(backoffMs({ firstMs: 25 }, idle + 1, Math.random()));
  }
  throw new MilepostError("unavailable", "DynamoDB is throttling a batch, and some items are left. Try again.");
}

/** A consistent query for the items of one partition whose sort key has a prefix. */
export const startingWith = (pk: string, prefix: string): Query => ({
  KeyConditionExpression: "pk = :pk AND begins_with(sk, :prefix)",
  ExpressionAttributeValues: { ":pk": text(pk), ":prefix": text(prefix) },
  ConsistentRead: true,
});

/** A table's items, with paging, batching and size limits dealt with. */
export class Items {
  private readonly connection: () => Promise<Connection>;

  constructor(connection: () => Promise<Connection>) {
    this.connection = connection;
  }

  async get(key: Item): Promise<Item | undefined> {
    const item = await (await this.connection()).get(key);
    return item && checkItemFormat(item);
  }

  /** Says whether the condition held. */
  async put(item: Item, condition?: Condition): Promise<boolean> {
    return conditionHeld((await this.connection()).put(checkItemSize(item), condition));
  }

  async update(update: Update): Promise<boolean> {
    return conditionHeld((await this.connection()).update(update));
  }

  async delete(key: Item): Promise<void> {
    await (await this.connection()).delete(key);
  }

  /** Puts or deletes an item if its body `b` is `before`, or with no `before` if it is absent. Says whether it did. */
  async swap(key: Item, before: string | undefined, after: Item | undefined): Promise<boolean> {
    const condition: Condition =
      before === undefined
        ? { ConditionExpression: "attribute_not_exists(pk)" }
        : { ConditionExpression: "b = :b", ExpressionAttributeValues: { ":b": text(before) } };
    if (after) return this.put({ ...key, ...after }, condition);
    return conditionHeld((await this.connection()).delete(key, condition));
  }

  /** The next page that holds anything. An empty page can still point to another. */
  async page(query: Query): Promise<{ items: Item[]; next?: Item }> {
    const connection = await this.connection();
    const Limit = query.Limit && Math.min(query.Limit, MAX_LIMIT);
    for (let { ExclusiveStartKey } = query; ; ) {
      const { Items = [], LastEvaluatedKey } = await connection.query({ ...query, Limit, ExclusiveStartKey });
      if (Items.length > 0 || !LastEvaluatedKey) return { items: Items, next: LastEvaluatedKey };
      ExclusiveStartKey = LastEvaluatedKey;
    }
  }

  /** Every item, fetched as it is needed. `Limit` sizes the first page, and later ones double. */
  async *each(query: Query): AsyncGenerator<Item, undefined> {
    for (let { Limit, ExclusiveStartKey } = query; ; Limit &&= Limit * 2) {
      const { items, next } = await this.page({ ...query, Limit, ExclusiveStartKey });
      yield* items;
      if (!next) return;
      ExclusiveStartKey = next;
    }
  }

  async all(query: Query): Promise<Item[]> {
    const items: Item[] = [];
    for await (const item of this.each(query)) items.push(item);
    return items;
  }

  keys(query: Query): Promise<Item[]> {
    return this.all({ ...query, ProjectionExpression: "pk, sk" });
  }

  /** The items that exist, in any order. No key may be given twice. */
  async getAll(keys: readonly Item[]): Promise<Item[]> {
    const connection = await this.connection();
    const found: Item[] = [];
    async function get(batch: readonly Item[]): Promise<Item[]> {
      const { items, left } = await connection.getBatch(batch);
      found.push(...items.map(checkItemFormat));
      return left;
    }
    await pMap(batchesOf(keys, GETS_AT_ONCE), (batch) => untilDone(batch, get), { concurrency: 10 });
    return found;
  }

  /** Batch by batch in the order given, but in any order within a batch. */
  async deleteAll(keys: readonly Item[]): Promise<void> {
    const connection = await this.connection();
    for (const batch of batchesOf(keys, DELETES_AT_ONCE)) await untilDone(batch, connection.deleteBatch);
  }
}
