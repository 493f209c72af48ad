/** Fills a stopped local host's database. The engine makes the runs in memory, since 10,000 over HTTP take minutes. */
import { once } from "node:events";
import { join } from "node:path";
import { promisify } from "node:util";
import { BatchWriteItemCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import dynalite from "dynalite";
import { createRuntime, dynamoStore, memoryStore } from "milepost";
import pMap from "p-map";
import { appOf } from "./graphs.mjs";

const BATCH = 25;

/** The items that the DynamoDB store would hold after `work`. Every head must have been settled. */
async function itemsAfter(work) {
  const items = new Map();
  const send = async ({ input: { Item } }) => void items.set(`${Item.pk.S} ${Item.sk.S}`, Item);
  const [store, recorder] = [memoryStore(), dynamoStore({ table: "unused", client: { send } })];
  const both = (port, ...names) => ({
    ...store[port],
    ...Object.fromEntries(
      names.map((name) => [name, (...args) => recorder[port][name](...args).then(() => store[port][name](...args))]),
    ),
  });
  const recorded = {
    logs: both("logs", "append"),
    heads: both("heads", "settle", "post", "putLookup"),
    records: both("records", "put", "swap"),
  };
  await work(createRuntime({ ...appOf(false), store: { ...store, ...recorded }, sweepMs: Infinity }));
  return [...items.values()];
}

export async function copyInto(data, work) {
  const items = await itemsAfter(work);
  const server = dynalite({ path: join(data, "db") });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = new DynamoDBClient({ endpoint: `http://127.0.0.1:${server.address().port}` });
  const batches = Array.from({ length: Math.ceil(items.length / BATCH) }, (_, index) =>
    items.slice(index * BATCH, (index + 1) * BATCH).map((Item) => ({ PutRequest: { Item } })),
  );
  await pMap(batches, (milepost) => client.send(new BatchWriteItemCommand({ RequestItems: { milepost } })), {
    concurrency: 4,
  });
  client.destroy();
  await promisify(server.close.bind(server))();
}
