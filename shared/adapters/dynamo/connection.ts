import {
  BatchGetItemCommand,
  BatchWriteItemCommand,
  DeleteItemCommand,
  DynamoDBClient,
  type DynamoDBClientConfig,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  type QueryInput,
  type QueryOutput,
  UpdateItemCommand,
  type UpdateItemInput,
} from "@aws-sdk/client-dynamodb";
import { clientDefaults } from "../aws/client-defaults.ts";
import type { Item } from "./attributes.ts";
import { ensureTable } from "./ensure-table.ts";

export interface ConnectionOptions {
  /** The table's name. */
  readonly table: string;
  /** @default a client with timeouts and retries, made from `clientConfig` */
  readonly client?: DynamoDBClient;
  /** Such as `region`, `endpoint` and `credentials`. */
  readonly clientConfig?: DynamoDBClientConfig;
  /** Creates the table at first use, if it is missing. @default false */
  readonly createTable?: boolean;
}

export type Query = Omit<QueryInput, "TableName">;
export type Update = Omit<UpdateItemInput, "TableName">;
export type Condition = Pick<Update, "ConditionExpression" | "ExpressionAttributeValues">;

/** Every call that the store makes. Each is one request. */
export interface Connection {
  get(key: Item): Promise<Item | undefined>;
  put(item: Item, condition?: Condition): Promise<unknown>;
  update(update: Update): Promise<unknown>;
  delete(key: Item, condition?: Condition): Promise<unknown>;
  query(query: Query): Promise<QueryOutput>;
  /** `left` are the keys that were left unprocessed. */
  getBatch(keys: readonly Item[]): Promise<{ items: Item[]; left: Item[] }>;
  /** Returns the keys that were left unprocessed. */
  deleteBatch(keys: readonly Item[]): Promise<Item[]>;
}

export async function connect(options: ConnectionOptions): Promise<Connection> {
  const TableName = options.table;
  const client = options.client ?? new DynamoDBClient({ ...clientDefaults(), ...options.clientConfig });
  if (options.createTable) await ensureTable(client, TableName);
  return {
    get: async (Key) => (await client.send(new GetItemCommand({ TableName, Key, ConsistentRead: true }))).Item,
    put: (Item, condition) => client.send(new PutItemCommand({ TableName, Item, ...condition })),
    update: (update) => client.send(new UpdateItemCommand({ TableName, ...update })),
    delete: (Key, condition) => client.send(new DeleteItemCommand({ TableName, Key, ...condition })),
    query: (query) => client.send(new QueryCommand({ TableName, ...query })),
    async getBatch(keys) {
      const RequestItems = { [TableName]: { Keys: [...keys], ConsistentRead: true } };
      const { Responses = {}, UnprocessedKeys = {} } = await client.send(new BatchGetItemCommand({ RequestItems }));
      return {
        items: Object.values(Responses).flat(),
        left: Object.values(UnprocessedKeys).flatMap(({ Keys = [] }) => Keys),
      };
    },
    async deleteBatch(keys) {
      const RequestItems = { [TableName]: keys.map((Key) => ({ DeleteRequest: { Key } })) };
      const { UnprocessedItems = {} } = await client.send(new BatchWriteItemCommand({ RequestItems }));
      return Object.values(UnprocessedItems).flatMap((left) =>
        left.map(({ DeleteRequest }) => DeleteRequest?.Key as Item),
      );
    },
  };
}
