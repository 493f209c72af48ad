/** What the whole engine leaves in a real table. */
import { randomUUID } from "node:crypto";
import { DynamoDBClient, paginateScan } from "@aws-sdk/client-dynamodb";
import { createRuntime, defineGraph, signal } from "milepost";
import { afterAll, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { TABLE } from "../../shared/adapters/dynamo/table.ts";
import { startDynalite } from "../support/dynalite.ts";

const server = await startDynalite();
afterAll(server.close);

const order = defineGraph("order", {
  state: { number: z.string(), shop: z.string(), paid: z.boolean().optional() },
  input: ["number", "shop"],
  key: "number",
  lookup: ["shop"],
  endUsers: { read: ["number"] },
  nodes: { pay: signal("paid", { into: "paid" }) },
  edges: { start: "pay", pay: "end" },
});

function watched() {
  const table = randomUUID();
  const client = new DynamoDBClient(server.clientConfig);
  /** Each write, as the attributes that it sets. */
  const writes = [];
  client.middlewareStack.add(
    (next) => (args) => {
      const { Item, Key, UpdateExpression, ExpressionAttributeValues: values = {} } = args.input;
      const set = Object.entries(values).map(([name, value]) => [name.slice(1), value]);
      if (Item || UpdateExpression) writes.push(Item ?? { ...Key, ...Object.fromEntries(set) });
      return next(args);
    },
    { step: "initialize" },
  );
  const store = server.store({ table, client, clientConfig: undefined, shards: 8 });
  const runtime = createRuntime({ graphs: [order], store, sweepMs: Infinity });
  onTestFinished(() => runtime.close());
  async function complete(number) {
    await runtime.run("order", { runId: number, input: { number, shop: "same" }, by: { endUser: "ann" } });
    const [{ id }] = (await runtime.list({ find: number })).runs;
    await runtime.signal(id, "paid", { value: true });
    expect((await runtime.wait(id)).status).toBe("completed");
    return id;
  }
  async function items() {
    const all = [];
    for await (const { Items } of paginateScan({ client }, { TableName: table })) all.push(...Items);
    return all;
  }
  return { runtime, writes, complete, items };
}

test("no partition key of the table or an index is written by half of the runs, though all share a value and an owner", async () => {
  const { writes, complete } = watched();
  const runs = 40;
  await Promise.all(Array.from({ length: runs }, (_, index) => complete(`a-${index}`)));
  for (const { name } of [TABLE, ...TABLE.indexes].map(({ partitionKey }) => partitionKey)) {
    const keys = new Set(writes.flatMap((item) => item[name]?.S ?? []));
    const byKey = [...keys].map((key) => writes.filter((item) => item[name]?.S === key));
    // In the table a run has a partition to itself, so there the writes are counted.
    const sizes = byKey.map((group) => (name === "pk" ? group.length : new Set(group.map(({ pk }) => pk.S)).size));
    expect(sizes.length, name).toBeGreaterThan(4);
    expect(Math.max(...sizes), name).toBeLessThan(runs / 2);
  }
});

test("erasing a run removes its lookup rows and its claim, and takes it out of every list", async () => {
  const { runtime, complete, items } = watched();
  const kindsOf = async () =>
    (await items()).flatMap(({ pk, sk, lk, gk }) => {
      if (sk.S.startsWith("term#")) return "lookup";
      return pk.S.startsWith("record#key/") ? "claim" : lk || gk ? "listed" : [];
    });
  const id = await complete("a-1");
  expect((await kindsOf()).sort()).toEqual(["claim", "listed", "listed", "lookup", "lookup", "lookup"]);
  await runtime.delete(id);
  expect(await kindsOf()).toEqual([]);
});
