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

export function indexCountingClient({ clientConfig, unmeteredConfig }, count) {
  const [metered, side] = [new DynamoDBClient(clientConfig), new DynamoDBClient(unmeteredConfig)];
  return {
    async send(command) {
      const { TableName, Item, Key } = command.input;
      const { pk, sk } = Item ?? Key ?? {};
      // A numbered slot is in no index.
      if (!pk || /^\d/.test(sk.S) || command instanceof GetItemCommand) return metered.send(command);
      const read = async () => (await side.send(new GetItemCommand({ TableName, Key: { pk, sk } }))).Item;
      const before = await read();
      const reply = await metered.send(command);
      const after = await read();
      for (const index of TABLE.indexes) count(`${index.name}Index`, unitsFor(index, before, after));
      return reply;
    },
  };
}
