import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { createTestRuntime } from "milepost/testing";
import { expect, onTestFinished, test } from "vitest";
import { startDynalite } from "../support/dynalite.ts";
import { blocksOf } from "../support/pages.ts";
import { call, scripted } from "./rig.ts";

test("the manual's recipe remembers a user in their next chat, and in nobody else's", async () => {
  mkdirSync(".milepost", { recursive: true });
  const [folder, server] = [mkdtempSync(".milepost/memory-"), await startDynalite()];
  onTestFinished(() => server.close().then(() => rmSync(folder, { recursive: true })));
  const file = resolve(folder, "memory.ts");
  writeFileSync(file, blocksOf("docs/agents.md").find(({ code }) => code.includes("remembering")).code);
  const db = new DynamoDB(server.clientConfig);
  await db.createTable({
    TableName: "notes",
    BillingMode: "PAY_PER_REQUEST",
    AttributeDefinitions: ["owner", "id"].map((AttributeName) => ({ AttributeName, AttributeType: "S" })),
    KeySchema: [
      { AttributeName: "owner", KeyType: "HASH" },
      { AttributeName: "id", KeyType: "RANGE" },
    ],
  });
  const model = scripted([call("remember", { note: "Likes tea" })], ["Noted"]);
  const message = ({ round }) => (round === 1 ? { id: "m", parts: [{ type: "text", text: "Hi" }] } : undefined);
  const runtime = createTestRuntime(
    { graphs: [(await import(file)).remembering(model, "notes", db)] },
    { signals: { message } },
  );
  for (const endUser of ["ann", "ann", "bob"]) await runtime.run("assistant", { by: { endUser } });
  expect(model.prompts.map(([system]) => system.content.includes("Likes tea"))).toEqual([false, true, true, false]);
});
