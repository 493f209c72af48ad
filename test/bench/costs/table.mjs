/** A DynamoDB client that counts index writes, which the meter cannot see, from each item before and after a write. */
import { isDeepStrictEqual } from "node:util";
import { DynamoDBClient, GetItemCommand } from "@aws-sdk/client-dynamodb";
import { TABLE } from "../../../dist/shared/adapters/dynamo/table.js";
import { itemSize } from "../meter.mjs";

function entryOf(index, item) {
  const keys = [index.partitionKey.name, index.sortKey.name];
  if (!keys.every((name) => item?.[name])) return undefined;
  const names = ["pk", "sk", ...keys, ...index.include].filter((name) => item[name]);
  return {
    key: keys.map((name) => item[name]),
    projected: Object.fromEntries(names.map((name) => [name, item[name]])),
  };
}

/** An entry that comes, goes or changes costs one write. One whose key changes costs two. */
function unitsFor(index, before, after) {
  const [old, next] = [entryOf(index, before), entryOf(index, after)];
  if (isDeepStrictEqual(old, next)) return 0;
  const written = isDeepStrictEqual(old?.key, next?.key) ? [next] : [old, next].filter(Boolean);
  return written.reduce((units, { projected }) => units + Math.ceil(itemSize(projected) / 1024), 0);
}

/** The items that a request writes and that may be in an index. Of the numbered slots, only a run's first entry is. */
function indexedTargetsOf({ TableName, Item, Key, RequestItems = {} }) {
  const batched = Object.entries(RequestItems).flatMap(([table, requests]) =>
    Array.isArray(requests) ? requests.map(({ DeleteRequest }) => [table, DeleteRequest.Key]) : [],
  );
  return [[TableName, Item ?? Key], ...batched]
    .filter(([, item]) => item && (item.lk || !/^\d/.test(item.sk.S)))
    .map(([table, { pk, sk }]) => ({ TableName: table, Key: { pk, sk } }));
}

export function indexCountingClient({ clientConfig, unmeteredConfig }, count) {
  const [metered, side] = [new DynamoDBClient(clientConfig), new DynamoDBClient(unmeteredConfig)];
  return {
    async send(command) {
      const targets = command instanceof GetItemCommand ? [] : indexedTargetsOf(command.input);
      if (targets.length === 0) return metered.send(command);
      const read = () => Promise.all(targets.map(async (target) => (await side.send(new GetItemCommand(target))).Item));
      const before = await read();
      const reply = await metered.send(command);
      const after = await read();
      for (const index of TABLE.indexes) {
        for (const at of targets.keys()) count(`${index.name}Index`, unitsFor(index, before[at], after[at]));
      }
      return reply;
    },
  };
}
