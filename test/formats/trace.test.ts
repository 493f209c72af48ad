import { readFileSync } from "node:fs";
import { DynamoDBClient, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { expect, onTestFinished, test } from "vitest";
import { ensureTable } from "../../shared/adapters/dynamo/ensure-table.ts";
import { answer, open } from "../engine/setup.ts";
import { startDynalite } from "../support/dynalite.ts";
import { graphs } from "./app.ts";

test("each run that was stored in format 1 has a trace of its own", async () => {
  const dynalite = await startDynalite();
  onTestFinished(() => dynalite.close());
  const client = new DynamoDBClient(dynalite.clientConfig);
  await ensureTable(client, "old");
  const [, ...lines] = readFileSync(new URL("format-1.jsonl", import.meta.url), "utf8")
    .trim()
    .split("\n");
  for (const line of lines) {
    const Item = JSON.parse(line, (key, value) => (key === "B" ? Buffer.from(value, "base64") : value));
    await client.send(new PutItemCommand({ TableName: "old", Item }));
  }
  const traces = new Set();
  function around(ctx, next) {
    traces.add(ctx.traceparent);
    return next();
  }
  const runtime = open(graphs, { store: dynalite.store({ table: "old" }), around, sweepMs: Infinity });
  for (const id of ["paused", "snapshot"]) await answer(runtime, await runtime.get(id), "yes");
  expect([...traces]).toEqual(Array(2).fill(expect.stringMatching(/^00-[\da-f]{32}-[\da-f]{16}-01$/)));
});
