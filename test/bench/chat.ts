/** Times a chat's turn 2 against its turn 200: `npm run bench:chat`, with `-- local` or `-- gateway` for only one. */
import { setTimeout as sleep } from "node:timers/promises";
import { chatTransport } from "../../shared/ai/client/index.ts";
import { createClient } from "../../shared/client/index.ts";
import { startDev } from "../support/dev.ts";
import { start as startMeter } from "./meter.mjs";
import { HARDWARE, median, meteredDynamo, pathOf, printTable, scratchFolder } from "./rig.mjs";

const APP = pathOf("chat-app.mjs");
const SAMPLES = 5;
const LONG = 200;
const QUESTION = "I ordered a pair of boots last week, and would like to know when they will arrive. ".repeat(2);

async function local() {
  const { meter } = await meteredDynamo(0);
  const { url, stop } = await startDev({ app: APP, dynamodb: meter.url });
  process.on("exit", stop);
  const transport = chatTransport({ client: createClient({ url, endUser: "ann" }), graph: "support" });
  return { transport, meter, close: stop };
}

async function gateway() {
  const [{ App, Stack }, { startChatCloud }] = await Promise.all([
    import("aws-cdk-lib"),
    import("../rehearsal/chat-cloud.ts"),
  ]);
  const app = new App({ outdir: scratchFolder(), context: { "aws:cdk:enable-asset-metadata": true } });
  const { cloud, transport } = await startChatCloud(new Stack(app, "Test"), APP);
  const meter = await startMeter(cloud.direct.clientConfig.endpoint);
  for (const { resource } of cloud.lambdas) resource.Environment.Variables.AWS_ENDPOINT_URL_DYNAMODB = meter.url;
  return { transport, meter, close: cloud.close };
}

async function measure({ transport, meter }) {
  function send(chatId: string, firstMs = 0, gapMs = 0) {
    const parts = [{ type: "text", text: `${firstMs} ${gapMs} ${QUESTION}` }];
    return transport.sendMessages({
      chatId,
      trigger: "submit-message",
      messages: [{ id: crypto.randomUUID(), role: "user", parts }],
    });
  }
  /** Adds turns, ten at a time, and waits until the chat is at rest. */
  async function fill(chatId: string, turns: number) {
    for (let left = turns - 1; left >= 0; left--) {
      const stream = await send(chatId);
      await (left % 10 === 0 ? stream.pipeTo(new WritableStream()) : stream.cancel());
    }
    await transport.messages(chatId);
  }
  async function turn(chatId: string, firstMs = 0) {
    await sleep(200);
    meter.reset();
    const [sentAt, times] = [Date.now(), []];
    let givenAt: number;
    for await (const chunk of await send(chatId, firstMs, 10)) {
      if (chunk.type === "error") throw new Error(chunk.errorText);
      if (chunk.type !== "text-delta") continue;
      givenAt ??= Number(chunk.delta);
      times.push(Date.now());
    }
    await transport.messages(chatId);
    await sleep(200);
    const longestGap = Math.max(...times.slice(1).map((time, at) => time - times[at]));
    return [times[0] - sentAt, times[0] - givenAt, longestGap, meter.stats().writeUnits, await unitsAtOnce(chatId)];
  }
  /** Batches of chunks are cut by time. An answer that comes all at once is one batch. */
  async function unitsAtOnce(chatId: string) {
    meter.reset();
    await fill(chatId, 1);
    await sleep(200);
    return meter.stats().writeUnits;
  }

  // A median hides the snapshots, which are rare and large.
  const means = [];
  for (const turns of [LONG / 2, LONG / 2 - SAMPLES]) {
    meter.reset();
    await fill("long", turns);
    means.push((meter.stats().writeUnits / turns).toFixed(1));
  }
  console.log(`\nMean write units of queued turns: ${means[0]} in the first hundred, and ${means[1]} in the second.`);
  const [short, long, slow] = [[], [], []];
  // In turn, so that a slow moment of the machine hits both alike.
  for (let sample = 0; sample < SAMPLES; sample++) {
    await fill(`short-${sample}`, 1);
    short.push(await turn(`short-${sample}`));
    long.push(await turn("long"));
  }
  for (let sample = 0; sample < 3; sample++) slow.push(await turn(`short-${sample}`, 2000 + 100 * sample));
  const [first, last, thinking] = [short, long, slow].map((rows) =>
    rows[0].map((_, at) => median(rows.map((row) => row[at]))),
  );
  return [
    [
      "Median",
      "Sent to first token (ms)",
      "Model to page (ms)",
      "Longest gap (ms)",
      "Write units",
      "If the answer comes at once",
    ],
    ["Turn 2", ...first],
    [`Turn ${LONG}`, ...last],
    ["Ratio", ...last.map((value, at) => value / first[at])],
    ["A model that first thinks for 2 s", ...thinking],
  ];
}

console.log(`${HARDWARE}. The model gives its first token at once, and then one every 10 ms.`);
for (const [name, start] of Object.entries({ local, gateway })) {
  if (process.argv[2] && process.argv[2] !== name) continue;
  const host = await start();
  printTable(name, await measure(host).finally(host.close));
}
process.exit();
