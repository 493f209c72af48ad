import type { S3Client } from "@aws-sdk/client-s3";
import { MilepostError } from "../../base/errors.ts";
import type { Blobs, Records, Store } from "../../engine/ports/store.ts";
import { lazy } from "../lazy.ts";
import { dynamoAttempts } from "./attempts.ts";
import { ITEM_FORMAT, type Item, keyOf, text } from "./attributes.ts";
import { tableBlobs } from "./blobs.ts";
import { dynamoBoxes } from "./boxes.ts";
import type { ConnectionOptions } from "./connection.ts";
import { dynamoHeads } from "./heads.ts";
import { Items } from "./items.ts";
import { dynamoLogs } from "./logs.ts";
import { Shards } from "./shards.ts";
import { RECORD_PREFIX } from "./table.ts";

export interface DynamoStoreOptions extends ConnectionOptions {
  /** An S3 bucket for large values. @default they are kept in the table, where large writes are slow and dear */
  readonly bucket?: string;
  /** The client for `bucket`. @default one with the region and credentials of `client` or `clientConfig` */
  readonly s3?: S3Client;
  /** Another place for large values, in place of `bucket`. */
  readonly blobs?: Blobs;
  /** How many keys each index is spread over. It may be raised, but lowering it hides runs. @default 4 */
  readonly shards?: number;
}

/** A store on one DynamoDB table. The AWS SDK loads at first use. */
export function dynamoStore(options: DynamoStoreOptions): Store {
  const { table, bucket, blobs, shards } = options;
  if (typeof table !== "string" || table === "") {
    throw new MilepostError("invalid_app", "dynamoStore has no table. Set `table` to the name of a DynamoDB table.");
  }
  if (bucket !== undefined && blobs) {
    throw new MilepostError("invalid_app", "dynamoStore has both `bucket` and `blobs`. Keep one of them.");
  }
  const items = new Items(lazy(async () => (await import("./connection.ts")).connect(options)));
  return {
    logs: dynamoLogs(items, new Shards(shards)),
    heads: dynamoHeads(items, new Shards(shards)),
    records: dynamoRecords(items),
    attempts: dynamoAttempts(items),
    boxes: dynamoBoxes(items, new Shards(shards)),
    blobs: blobs ?? (bucket === undefined ? tableBlobs(items) : bucketBlobs(bucket, options)),
  };
}

const recordKey = (key: string): Item => keyOf(RECORD_PREFIX + key, "record");

const dynamoRecords = (items: Items): Records => ({
  get: async (key) => (await items.get(recordKey(key)))?.b?.S,
  put: async (key, value) => void (await items.put({ ...recordKey(key), v: ITEM_FORMAT, b: text(value) })),
  swap: (key, before, after) =>
    items.swap(recordKey(key), before, after === undefined ? after : { v: ITEM_FORMAT, b: text(after) }),
  delete: (key) => items.delete(recordKey(key)),
});

function bucketBlobs(bucket: string, { s3, client, clientConfig }: DynamoStoreOptions): Blobs {
  const { region, credentials } = client?.config ?? clientConfig ?? {};
  const blobs = lazy(async () =>
    (await import("../blobs/s3.ts")).s3Blobs({ bucket, client: s3, clientConfig: { region, credentials } }),
  );
  return {
    put: async (key, body) => (await blobs()).put(key, body),
    get: async (key) => (await blobs()).get(key),
    erase: async (folder) => (await blobs()).erase(folder),
    url: async (key) => (await blobs()).url(key),
  };
}
