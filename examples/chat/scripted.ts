/** A model that needs no network. It calls a tool for each order id in a message, and otherwise recites the policy. */
import { setTimeout as sleep } from "node:timers/promises";
import type { LanguageModel } from "ai";

type Model = Extract<LanguageModel, { specificationVersion: "v3" }>;
type Prompt = Parameters<Model["doStream"]>[0]["prompt"];
type Part = Awaited<ReturnType<Model["doStream"]>>["stream"] extends ReadableStream<infer Each> ? Each : never;

export const POLICY =
  "I can find an order or cancel it, if you give me its id, such as A-1001. You may cancel any order until it leaves " +
  "our warehouse. After that you have thirty days to send it back, and we pay for the postage. A refund goes to the " +
  "card that you paid with, and most banks show it within five working days.";

const WORD_MS = 60;

const finish = (unified: "stop" | "tool-calls"): Part => ({
  type: "finish",
  finishReason: { unified, raw: undefined },
  usage: {
    inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 0, text: 0, reasoning: 0 },
  },
});

async function* say(text: string): AsyncGenerator<Part> {
  yield { type: "text-start", id: "text" };
  for (const delta of text.split(/(?<= )/))
    yield await sleep(WORD_MS, { type: "text-delta", id: "text", delta } as const);
  yield { type: "text-end", id: "text" };
  yield finish("stop");
}

async function* answer(prompt: Prompt): AsyncGenerator<Part> {
  const last = prompt.at(-1);
  if (last?.role === "tool") {
    const outputs = last.content.flatMap((part) => (part.type === "tool-result" ? [part.output] : []));
    return yield* say(
      outputs.map((each) => (each.type === "text" ? each.value : "I left that order as it is.")).join(" "),
    );
  }
  const text = last?.role === "user" ? last.content.map((part) => (part.type === "text" ? part.text : "")).join() : "";
  const orders = new Set(text.toUpperCase().match(/\b[A-Z]-\d+/g));
  if (orders.size === 0) return yield* say(POLICY);
  const toolName = /cancel/i.test(text) ? "cancelOrder" : "findOrder";
  for (const order of orders)
    yield { type: "tool-call", toolCallId: `${prompt.length}-${order}`, toolName, input: JSON.stringify({ order }) };
  yield finish("tool-calls");
}

export const scriptedModel: Model = {
  specificationVersion: "v3",
  provider: "scripted",
  modelId: "support",
  supportedUrls: {},
  doGenerate: () => Promise.reject(new Error("The scripted model only streams.")),
  async doStream({ prompt }) {
    const parts = answer(prompt);
    const stream = new ReadableStream<Part>({
      async pull(controller) {
        const { done, value } = await parts.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
    });
    return { stream };
  },
};
