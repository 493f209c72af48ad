import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { promisify } from "node:util";
import { CreateTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { afterAll, expect, test } from "vitest";
import { ensureTable } from "../../shared/adapters/dynamo/ensure-table.ts";
import { dynamoStore } from "../../shared/adapters/dynamo/store.ts";
import { startDynalite } from "../support/dynalite.ts";
import { collect, journal, listing, posting, slot, upTo, walk } from "./fixtures.ts";
import { answer, httpStub, type Reply, refuse } from "./http-stub.ts";

const server = await startDynalite();
afterAll(server.close);

// biome-ignore lint/suspicious/noExplicitAny: the input or output of any command
type Wire = Record<string, any>;
type Tamper = (command: string, input: Wire, send: (input: Wire) => Promise<Wire>) => Promise<Wire>;

/** A store on the real server, whose calls are recorded and may be changed on the way. */
async function watched(tamper: Tamper = (_, input, send) => send(input)) {
  const table = randomUUID();
  await ensureTable(new DynamoDBClient(server.clientConfig), table);
  const client = new DynamoDBClient(server.clientConfig);
  const calls: { command: string; input: Wire; output: Wire }[] = [];
  client.middlewareStack.add(
    (next, { commandName = "" }) =>
      async ({ input }) => {
        const output = await tamper(commandName, input, async (input) => (await next({ input } as never)).output);
        calls.push({ command: commandName, input, output });
        return { output, response: {} } as never;
      },
    { step: "initialize" },
  );
  return { table, calls, ...dynamoStore({ table, client }) };
}

async function stubbed(...replies: Reply[]) {
  const { calls, config } = await httpStub(...replies);
  return { calls, ...dynamoStore({ table: "table", clientConfig: config }) };
}

test("a read that fits a page is one consistent request, whatever its limit", async () => {
  const { logs, calls } = await watched();
  for (const seq of upTo(3)) await logs.append(journal, slot(seq));
  calls.length = 0;
  for (const limit of [undefined, 2, 3, 4]) expect((await logs.read(journal, 1, limit)).more).toBe(limit === 2);
  await logs.last(journal);
  expect(calls.map(({ input }) => input.ConsistentRead)).toEqual(upTo(5).map(() => true));
});

test("a head and a posting with the longest names each fit one write unit", async () => {
  const { heads, calls } = await watched();
  const [runId, graph, time] = ["r".repeat(200), "g".repeat(200), Date.now()];
  const listed = listing({ graph, status: "completed", createdAt: time, updatedAt: time });
  await heads.mark({ runId, mark: 1 });
  calls.length = 0;
  await heads.settle({ runId, mark: 1e9, settled: 1e9, dueAt: time, listing: listed });
  await heads.post(posting({ runId, graph, approver: "語".repeat(320), interruptId: "i".repeat(64) }));
  const sizeOf = (item: Wire) =>
    Buffer.byteLength(Object.entries(item).reduce((all, [name, value]) => all + name + Object.values(value), ""));
  expect(calls.map(({ input }) => Math.ceil(sizeOf(input.Item) / 1024))).toEqual([1, 1]);
});

test("an item over 400 KB of UTF-8 is refused before it is sent", async () => {
  const { logs, calls } = await watched();
  await expect(logs.append(journal, slot(1, { body: "語".repeat(140_000) }))).rejects.toMatchObject({
    code: "too_large",
  });
  expect(calls).toEqual([]);
});

test("every read gets past empty pages and short ones", async () => {
  const marker = { pk: { S: "nowhere" } };
  const { logs, heads, blobs } = await watched(async (command, input, send) => {
    if (command !== "QueryCommand") return send(input);
    if (!input.ExclusiveStartKey) return { Items: [], LastEvaluatedKey: marker };
    return send({ ...input, Limit: 1, ...(input.ExclusiveStartKey === marker && { ExclusiveStartKey: undefined }) });
  });
  for (const n of upTo(5)) {
    await logs.append(journal, slot(n));
    await heads.mark({ runId: `r${n}`, mark: 1, dueAt: n, listing: listing({ createdAt: n }) });
  }
  await blobs.put("a/b", "x".repeat(500_000));
  expect(await logs.read(journal, 1)).toEqual({ slots: [slot(1)], more: true });
  expect(await logs.last(journal)).toEqual(slot(5));
  expect(await collect(heads.due(9))).toHaveLength(5);
  expect(await walk(2, (cursor) => heads.list({ graph: "g", limit: 2, cursor }))).toHaveLength(5);
  expect(await blobs.get("a/b")).toHaveLength(500_000);
  await logs.erase(journal, 9);
  expect(await logs.last(journal)).toBeUndefined();
});

test("unprocessed deletes are sent again, and the highest slot outlasts a failure", async () => {
  let taken = 0;
  const { logs } = await watched(async (command, input, send) => {
    if (command !== "BatchWriteItemCommand") return send(input);
    const [[table, requests]] = Object.entries<unknown[]>(input.RequestItems);
    if (taken > 0) await send({ RequestItems: { [table]: requests.slice(0, taken) } });
    return { UnprocessedItems: { [table]: requests.slice(taken) } };
  });
  for (const seq of upTo(12)) await logs.append(journal, slot(seq));
  await expect(logs.erase(journal, 99)).rejects.toMatchObject({ code: "unavailable" });
  expect((await logs.read(journal, 0)).slots).toEqual(
    upTo(12)
      .slice(2)
      .map((seq) => slot(seq)),
  );
  taken = 2;
  await logs.erase(journal, 99);
  expect(await logs.last(journal)).toBeUndefined();
});

test("unprocessed reads of heads are sent again", async () => {
  const { heads } = await watched(async (command, input, send) => {
    if (command !== "BatchGetItemCommand") return send(input);
    const [[table, { Keys, ...rest }]] = Object.entries<Wire>(input.RequestItems);
    const output = await send({ RequestItems: { [table]: { ...rest, Keys: Keys.slice(0, 2) } } });
    return { ...output, UnprocessedKeys: { [table]: { Keys: Keys.slice(2) } } };
  });
  for (const n of upTo(5)) await heads.mark({ runId: `r${n}`, mark: 1 });
  expect(await heads.getAll(upTo(6).map((n) => `r${n}`))).toHaveLength(5);
});

test("runs with one value and one owner spread over the shards of every list", async () => {
  const { logs, heads, calls } = await watched();
  for (const runId of upTo(30).map((n) => `r${n}`)) {
    await logs.append({ ...journal, runId }, slot(1, { begins: { graph: "g", at: 1 } }));
    await heads.putLookup({ runId, name: "n", term: "same", graph: "g", createdAt: 1, seq: 1 });
    await heads.mark({ runId, mark: 1, listing: listing({ since: 1, owner: "ann" }) });
  }
  const keys = calls.flatMap(({ input: { Item, ExpressionAttributeValues: values } }) =>
    Item ? [Item.lk, Item.gk] : [values[":lk"], values[":gk"]],
  );
  expect(new Set(keys.flatMap((key) => key?.S ?? [])).size).toBe(5 * 4);
});

test("a blob whose writer died is absent until it is written again", async () => {
  let puts = 0;
  const { blobs } = await watched(async (command, input, send) => {
    if (command === "PutItemCommand" && ++puts === 2) throw new Error("died");
    return send(input);
  });
  const body = "x".repeat(500_000);
  await expect(blobs.put("a/b", body)).rejects.toThrow("died");
  expect(await blobs.get("a/b")).toBeUndefined();
  await blobs.put("a/b", body);
  expect(await blobs.get("a/b")).toHaveLength(body.length);
});

test("a run that a lagging index holds twice is listed once", async () => {
  let stale: Wire[] = [];
  const { heads, calls } = await watched(async (command, input, send) => {
    const output = await send(input);
    const key = command === "QueryCommand" && input.ExpressionAttributeValues[":key"].S;
    return key === stale[0]?.lk.S ? { Items: stale } : output;
  });
  await heads.mark({ runId: "r", mark: 1, listing: listing() });
  stale = [calls[0].input.Item];
  await heads.settle({ runId: "r", mark: 2, settled: 2, listing: listing({ status: "failed", updatedAt: 3000 }) });
  expect((await heads.list({ limit: 5 })).items).toMatchObject([{ runId: "r" }]);
});

test("runs spread over the shards, and raising their count hides none", async () => {
  const { table, heads, calls } = await watched();
  for (const n of upTo(30)) await heads.mark({ runId: `r${n}`, mark: 1 });
  calls.length = 0;
  for (const n of upTo(30)) await heads.settle({ runId: `r${n}`, mark: 1, settled: 1, dueAt: 1, listing: listing() });
  for (const key of ["dk", "lk", "gk"]) expect(new Set(calls.map(({ input }) => input.Item[key].S)).size).toBe(4);
  const wider = server.store({ table, shards: 7 }).heads;
  for (const n of upTo(15)) await wider.mark({ runId: `r${n}`, mark: 2, dueAt: 1, listing: listing() });
  expect(await collect(wider.due(1))).toHaveLength(30);
  expect((await wider.list({ graph: "g", limit: 50 })).items).toHaveLength(30);
});

test.each(["ProvisionedThroughputExceededException", "ThrottlingException", "RequestLimitExceeded"])(
  "%s is retried",
  async (name) => {
    const { logs } = await stubbed(refuse(400, name), answer({}));
    expect(await logs.append(journal, slot(1))).toBe(true);
  },
);

test("a denied append is not taken for a lost race", async () => {
  const { logs } = await stubbed(refuse(400, "AccessDeniedException"));
  await expect(logs.append(journal, slot(1))).rejects.toMatchObject({ name: "AccessDeniedException" });
});

test("an item of a later format is refused", async () => {
  const { heads, records } = await stubbed(answer({ Item: { v: { N: "2" } } }));
  await expect(heads.get("r")).rejects.toMatchObject({ code: "unsupported_format" });
  await expect(records.get("k")).rejects.toMatchObject({ code: "unsupported_format" });
});

test("hosts may race to create a table", async () => {
  const table = randomUUID();
  const won = await Promise.all(upTo(5).map(() => server.store({ table }).logs.append(journal, slot(1))));
  expect(won.filter(Boolean)).toHaveLength(1);
});

test("creation waits until the table is active, and a failed start is tried again", async () => {
  const GlobalSecondaryIndexes = ["due", "list", "graph"].map((IndexName) => ({ IndexName, IndexStatus: "ACTIVE" }));
  const [missing, inUse] = ["ResourceNotFoundException", "ResourceInUseException"].map((name) => refuse(400, name));
  const states = ["CREATING", "ACTIVE"].map((TableStatus) =>
    answer({ Table: { TableStatus, GlobalSecondaryIndexes } }),
  );
  const denied = refuse(400, "AccessDeniedException");
  const { calls, config } = await httpStub(denied, missing, answer({}), missing, inUse, ...states, answer({}));
  const { records } = dynamoStore({ table: "table", clientConfig: config, createTable: true });
  await expect(records.get("k")).rejects.toMatchObject({ name: "AccessDeniedException" });
  expect(await records.get("k")).toBeUndefined();
  expect(calls.findIndex(({ request }) => request.headers["x-amz-target"]?.includes("GetItem"))).toBe(7);
});

test("another program's table is refused", async () => {
  await new DynamoDBClient(server.clientConfig).send(
    new CreateTableCommand({
      TableName: "orders",
      BillingMode: "PAY_PER_REQUEST",
      AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" }],
      KeySchema: [{ AttributeName: "id", KeyType: "HASH" }],
    }),
  );
  await expect(server.store({ table: "orders" }).records.get("k")).rejects.toThrow("not a Milepost table");
});

test.each([{ table: undefined }, { shards: 0 }, { shards: 1.5 }, { bucket: "b", blobs: server.store().blobs }])(
  "the options %o are refused",
  (options) => expect(() => server.store(options)).toThrow(Object.keys(options)[0]),
);

test("the DynamoDB client loads at first use, and the S3 client only for a blob", async () => {
  const options = { table: "lazy", bucket: "bucket", createTable: true, clientConfig: server.clientConfig };
  const script = `
    import { createRequire } from "node:module";
    import { dynamoStore } from "./shared/adapters/dynamo/store.ts";
    const files = () => Object.keys(createRequire(import.meta.url).cache).join();
    const report = () => console.log(["client-dynamodb", "client-s3"].filter((name) => files().includes(name)).join());
    const store = dynamoStore(${JSON.stringify(options)});
    report();
    await store.records.get("k");
    report();
    await store.blobs.url("a/b");
    report();`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--import=tsx", "--input-type=module", "-e", script]);
  expect(stdout).toBe("\nclient-dynamodb\nclient-dynamodb,client-s3\n");
});
