import { CfnDeletionPolicy, Lazy, RemovalPolicy } from "aws-cdk-lib";
import {
  type Attribute,
  AttributeType,
  BillingMode,
  type CfnTable,
  ProjectionType,
  Table,
  TableEncryption,
} from "aws-cdk-lib/aws-dynamodb";
import { BlockPublicAccess, Bucket, BucketEncryption } from "aws-cdk-lib/aws-s3";
import type { Construct } from "constructs";
import { type KeyAttribute, type KeySchema, TABLE } from "../shared/adapters/dynamo/table.ts";
import { acknowledge } from "./acknowledge.ts";
import { bucketCors } from "./cors.ts";
import type { MilepostProps } from "./props.ts";

type StorageProps = Pick<MilepostProps, "cors" | "encryptionKey" | "removalPolicy">;

const attributeOf = ({ name, type }: KeyAttribute): Attribute => ({
  name,
  type: type === "S" ? AttributeType.STRING : AttributeType.NUMBER,
});

const keysOf = ({ partitionKey, sortKey }: KeySchema): { partitionKey: Attribute; sortKey: Attribute } => ({
  partitionKey: attributeOf(partitionKey),
  sortKey: attributeOf(sortKey),
});

// The ids "Table" and "Bucket" are public API: another id would replace the resource, and leave every run behind.

export function createTable(scope: Construct, props: StorageProps): Table {
  const { encryptionKey, removalPolicy = RemovalPolicy.RETAIN } = props;
  const table = new Table(scope, "Table", {
    ...keysOf(TABLE),
    billingMode: BillingMode.PAY_PER_REQUEST,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    // To delete it after a failed create, the table would have to go unprotected for the rest of its life.
    removalPolicy: removalPolicy === RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE ? RemovalPolicy.RETAIN : removalPolicy,
    ...(encryptionKey && { encryption: TableEncryption.CUSTOMER_MANAGED, encryptionKey }),
  });
  // A rollback sticks at a protected table that it has to delete. The policy may still be changed from outside.
  const resource = table.node.defaultChild as CfnTable;
  resource.deletionProtectionEnabled = Lazy.uncachedAny({
    produce: () => resource.cfnOptions.deletionPolicy === CfnDeletionPolicy.RETAIN,
  });
  for (const index of TABLE.indexes) {
    table.addGlobalSecondaryIndex({
      indexName: index.name,
      ...keysOf(index),
      ...(index.include.length > 0
        ? { projectionType: ProjectionType.INCLUDE, nonKeyAttributes: [...index.include] }
        : { projectionType: ProjectionType.KEYS_ONLY }),
    });
  }
  return table;
}

export function createBucket(scope: Construct, props: StorageProps): Bucket {
  const { encryptionKey, removalPolicy = RemovalPolicy.RETAIN } = props;
  const bucket = new Bucket(scope, "Bucket", {
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    enforceSSL: true,
    cors: props.cors && [bucketCors(props.cors)],
    removalPolicy,
    autoDeleteObjects: removalPolicy === RemovalPolicy.DESTROY,
    ...(encryptionKey
      ? { encryption: BucketEncryption.KMS, encryptionKey, bucketKeyEnabled: true }
      : { encryption: BucketEncryption.S3_MANAGED }),
  });
  acknowledge(bucket, { S1: "Only Milepost's functions use it. Use CloudTrail data events to audit them." });
  return bucket;
}
