import { append, defineApp, defineGraph, interrupt } from "milepost";
import * as z from "zod";

const grow = ({ count }: { count: number }) => ({ parts: ["x".repeat(count)] });

const chat = defineGraph("chat", {
  state: { title: z.string(), count: z.number().default(1), parts: append(z.string()) },
  input: ["title", "count"],
  endUsers: { read: ["title", "parts"] },
  nodes: { first: grow, second: grow },
  edges: { start: "first", first: "second", second: "end" },
});

const ask = defineGraph("ask", {
  state: { done: z.boolean().default(false) },
  nodes: { question: () => interrupt("Go on?"), finish: () => ({ done: true }) },
  edges: { start: "question", question: "finish", finish: "end" },
});

export default defineApp({ graphs: [chat, ask] });
