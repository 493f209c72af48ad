/** What each function may do with the store. The rehearsal checks that each action is used, and that no other is. */
import { Stack } from "aws-cdk-lib";
import type { ITable } from "aws-cdk-lib/aws-dynamodb";
import { Grant, type IGrantable } from "aws-cdk-lib/aws-iam";
import type { IKey } from "aws-cdk-lib/aws-kms";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import {
  ATTEMPT_PREFIX,
  CHUNK_PREFIX,
  DUE_INDEX,
  GRAPH_INDEX,
  type IndexSchema,
  LIST_INDEX,
  RUN_PREFIX,
} from "../shared/adapters/dynamo/table.ts";
import { RESULTS_FOLDER } from "../shared/engine/journal/attempt-item.ts";

export type Kind = "dispatcher" | "node" | "api" | "trigger" | "sweeper";

export interface Storage {
  readonly table: ITable;
  readonly bucket: IBucket;
  readonly key?: IKey;
}

interface Access {
  readonly items: readonly string[];
  readonly indexes?: readonly IndexSchema[];
  readonly objects: readonly string[];
}

const READ = ["GetItem", "Query"];
const WRITE_AND_ERASE = [...READ, "PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem"];

const ACCESS: Record<Kind, Access> = {
  node: { items: READ, objects: ["GetObject"] },
  // It erases no run. What it deletes are inbox rows, keys and the rows of boxes.
  dispatcher: { items: [...READ, "PutItem", "UpdateItem", "DeleteItem"], objects: ["GetObject", "PutObject"] },
  api: {
    items: [...WRITE_AND_ERASE, "BatchGetItem"],
    indexes: [DUE_INDEX, LIST_INDEX, GRAPH_INDEX],
    objects: ["GetObject", "PutObject", "DeleteObject"],
  },
  // A start finishes the erasure of an earlier run with its id.
  trigger: { items: WRITE_AND_ERASE, objects: ["GetObject", "PutObject", "DeleteObject"] },
  // After a deploy it migrates waiting runs, whose state may need a blob.
  sweeper: {
    items: WRITE_AND_ERASE,
    indexes: [DUE_INDEX, LIST_INDEX],
    objects: ["GetObject", "PutObject", "DeleteObject"],
  },
};

export function allow(
  grantee: IGrantable,
  actions: readonly string[],
  resourceArns: readonly string[],
  conditions?: Record<string, Record<string, unknown>>,
): Grant {
  return Grant.addToPrincipal({ grantee, actions: [...actions], resourceArns: [...resourceArns], conditions });
}

/** Only through that service, so the key's other data stays out of reach. */
export function allowKey(grantee: IGrantable, key: IKey | undefined, service: string, writes: boolean): void {
  if (!key) return;
  allow(grantee, ["kms:Decrypt", ...(writes ? ["kms:GenerateDataKey"] : [])], [key.keyArn], {
    StringEquals: { "kms:ViaService": `${service}.${Stack.of(key).region}.amazonaws.com` },
  });
}

/** The partitions of mailboxes and pools. No run's id begins with `!`. */
const BOX_PREFIX = `${RUN_PREFIX}!`;

/** Only in the partitions whose key has this prefix. */
function allowUnder(grantee: IGrantable, action: string, table: ITable, prefix: string): void {
  allow(grantee, [`dynamodb:${action}`], [table.tableArn], {
    "ForAllValues:StringLike": { "dynamodb:LeadingKeys": [`${prefix}*`] },
  });
}

/** The only objects that node code may write. */
export const RESULTS: string = `*/${RESULTS_FOLDER}/*`;

/** What a node function needs to claim a slow attempt, and to store its result. */
export function grantResults(grantee: IGrantable, { table, bucket, key }: Storage): void {
  allowUnder(grantee, "PutItem", table, ATTEMPT_PREFIX);
  allow(grantee, ["s3:PutObject"], [bucket.arnForObjects(RESULTS)]);
  allowKey(grantee, key, "s3", true);
}

export function grantStorage(grantee: IGrantable, kind: Kind, { table, bucket, key }: Storage): void {
  const { items, indexes = [], objects } = ACCESS[kind];
  const prefixed = (service: string, actions: readonly string[]): string[] => actions.map((one) => `${service}:${one}`);
  allow(grantee, prefixed("dynamodb", items), [table.tableArn]);
  for (const { name } of indexes) allow(grantee, ["dynamodb:Query"], [`${table.tableArn}/index/${name}`]);
  if (kind === "node") allowUnder(grantee, "PutItem", table, CHUNK_PREFIX);
  if (kind === "dispatcher") allowUnder(grantee, "BatchWriteItem", table, BOX_PREFIX);
  allow(grantee, prefixed("s3", objects), [bucket.arnForObjects("*")]);
  // Without it, S3 answers 403 for a missing key.
  allow(grantee, ["s3:ListBucket"], [bucket.bucketArn]);
  allowKey(grantee, key, "dynamodb", false);
  allowKey(grantee, key, "s3", objects.includes("PutObject"));
}
