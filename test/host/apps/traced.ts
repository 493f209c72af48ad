import { setTimeout as sleep } from "node:timers/promises";
import { simulateReadableStream, streamText } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { streamText as streamText6 } from "ai-6";
import { action, append, defineGraph, map } from "milepost";
import * as z from "zod";

const chunks = [
  { type: "text-start", id: "1" },
  { type: "text-delta", id: "1", delta: "Hello" },
  { type: "text-end", id: "1" },
  {
    type: "finish",
    finishReason: { unified: "stop" },
    usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
  },
];
const model = new MockLanguageModelV3({ doStream: async () => ({ stream: simulateReadableStream({ chunks }) }) });

async function said({ textStream }) {
  let text = "";
  for await (const piece of textStream) text += piece;
  return { said: [text] };
}

const chat = defineGraph("chat", {
  state: { said: append(z.string()), trace: z.string().optional() },
  nodes: {
    quick: action((_, ctx) => ({ trace: ctx.traceparent }), { inline: true }),
    flaky: action((_, ctx) => (ctx.attempt === 1 ? Promise.reject(new Error("no")) : {}), {
      retry: { attempts: 2, delayMs: 1 },
    }),
    seven: () => said(streamText({ model, prompt: "Hi" })),
    six: () => said(streamText6({ model, prompt: "Hi", experimental_telemetry: { isEnabled: true } })),
  },
  edges: { start: "quick", quick: "flaky", flaky: "seven", seven: "six", six: "end" },
});

const wide = defineGraph("wide", {
  state: { items: z.array(z.int()).default([0, 0, 10, 20]) },
  nodes: { each: map({ over: "items", inline: true, run: (_, ctx) => sleep(ctx.item) }) },
  edges: { start: "each", each: "end" },
});

const ways = {
  fine: () => {},
  throws: () => Promise.reject(new Error("no")),
  uncaught: () => new Promise(() => void Promise.reject(new Error("no"))),
  late: (signal) => sleep(60_000, undefined, { signal }),
};

const broken = defineGraph("broken", {
  state: { how: z.string() },
  nodes: { work: action(({ how }, ctx) => ways[how](ctx.signal), { timeoutMs: 8000 }) },
  edges: { start: "work", work: "end" },
});

export const graphs = [chat, wide, broken];
