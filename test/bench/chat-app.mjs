/** An agent whose model answers with 100 tokens. A message begins with the model's waits: before the first, and between. */
import { setTimeout as sleep } from "node:timers/promises";
import { defineApp } from "milepost";
import { defineAgent } from "milepost/ai";

const usage = { inputTokens: { total: 100 }, outputTokens: { total: 100 } };

async function* answer(prompt) {
  const [firstMs, gapMs] = prompt.at(-1).content[0].text.split(" ").map(Number);
  if (firstMs > 0) await sleep(firstMs);
  yield { type: "text-start", id: "text" };
  yield { type: "text-delta", id: "text", delta: `${Date.now()} ` };
  for (let token = 1; token < 100; token++) {
    if (gapMs > 0) await sleep(gapMs);
    yield { type: "text-delta", id: "text", delta: "word " };
  }
  yield { type: "text-end", id: "text" };
  yield { type: "finish", finishReason: { unified: "stop" }, usage };
}

const model = {
  specificationVersion: "v3",
  provider: "bench",
  modelId: "bench",
  supportedUrls: {},
  doStream: async ({ prompt }) => ({ stream: ReadableStream.from(answer(prompt)) }),
};

export default defineApp({ graphs: [defineAgent("support", { model, endUsers: true })] });
