/** Records a table of runs in the present format: `npx tsx test/formats/write.ts`. A released format's file never changes. */
import { writeFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { DynamoDBClient, paginateScan } from "@aws-sdk/client-dynamodb";
import { createRuntime } from "milepost";
import { FORMAT } from "../../shared/run/fold/formats.ts";
import { startDynalite } from "../support/dynalite.ts";
import { callbackUrls, graphs } from "./app.ts";

const dynalite = await startDynalite();
const runtime = createRuntime({ graphs, store: dynalite.store({ table: "runs" }) });
const runs = [];
for (const { id } of graphs) runs.push(await runtime.run(id, { runId: id, input: { items: [1, 2, 3] } }));
// A parent sleeps before its child has begun.
await delay(1000);
const { url } = await runtime.createLink("approval", { interruptId: runs[1].interrupts[0].id });
await runtime.resume("voting", { interruptId: (await runtime.get("voting")).interrupts[0].id, value: true, by: "ann" });
const expected = await Promise.all(
  runs.map(async ({ id }) => ({ run: await runtime.get(id), events: (await runtime.history(id)).length })),
);
await runtime.close();

const lines = [
  JSON.stringify({
    writtenAt: Date.now(),
    token: url.split("/").at(-1),
    callback: callbackUrls[0].split("/").at(-1),
    expected,
  }),
];
for await (const { Items } of paginateScan(
  { client: new DynamoDBClient(dynalite.clientConfig) },
  { TableName: "runs" },
)) {
  lines.push(
    ...Items.map((item) =>
      JSON.stringify(item, (key, value) => (key === "B" ? Buffer.from(value).toString("base64") : value)),
    ),
  );
}
writeFileSync(new URL(`format-${FORMAT}.jsonl`, import.meta.url), `${lines.join("\n")}\n`, { flag: "wx" });
await dynalite.close();
