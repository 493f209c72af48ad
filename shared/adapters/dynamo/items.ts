import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../../base/backoff.ts";
import { MilepostError } from "../../base/errors.ts";
import { checkItemFormat, checkItemSize, type Item, text } from "./attributes.ts";
import type { Condition, Connection, Query, Update } from "./connection.ts";

const BATCH_SIZE = 25;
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

  /** Batch by batch in the order given, but in any order within a batch. */
  async deleteAll(keys: readonly Item[]): Promise<void> {
    for (let at = 0; at < keys.length; at += BATCH_SIZE) await this.deleteBatch(keys.slice(at, at + BATCH_SIZE));
  }

  private async deleteBatch(batch: readonly Item[]): Promise<void> {
    const connection = await this.connection();
    for (let keys = batch, idle = 0; idle < IDLE_BATCH_TRIES; ) {
      const left = await connection.deleteBatch(keys);
      if (left.length === 0) return;
      idle = left.length < keys.length ? 0 : idle + 1;
      keys = left;
      await sleep(backoffMs({ firstMs: 25 }, idle + 1, Math.random()));
    }
    throw new MilepostError("unavailable", "DynamoDB is throttling deletes, and some items are left. Try again.");
  }
}
