import * as z from "zod";
import { append, approval, compileGraph, defineApp, defineGraph, interrupt, signal, sum } from "../../shared/index.ts";

/** The ids of the runs that were paid, once for each payment. */
export const payments: string[] = [];

const gates = new Map<string, { opened: Promise<void>; open(): void }>();

/** Holds the node of a `slow` run until the test opens it. */
export function gate(runId: string) {
  let open = () => {};
  if (!gates.has(runId)) gates.set(runId, { opened: new Promise((resolve) => (open = resolve)), open });
  return gates.get(runId);
}

const refund = defineGraph("refund", {
  state: {
    order: z.string(),
    secret: z.string().default("not for approvers"),
    answer: z.unknown().default(null),
    notes: append(z.string()),
  },
  nodes: {
    ask: ({ order }) => interrupt({ question: "Refund this?", order }, { notes: ["asked"] }),
    pay(_, ctx) {
      payments.push(ctx.runId);
      return { answer: ctx.resume ?? null };
    },
  },
  edges: { start: "ask", ask: "pay", pay: "end" },
});

const signOff = defineGraph("sign-off", {
  state: { approved: z.boolean().default(false), by: z.string().default("") },
  nodes: { review: approval({ into: "approved", approvers: ["finance@example.com"], approverInto: "by" }) },
  edges: { start: "review", review: "end" },
});

const slow = defineGraph("slow", {
  state: { done: z.boolean().default(false) },
  nodes: {
    async work(_, ctx) {
      ctx.emit("one");
      ctx.emit("two");
      await Promise.race([gate(ctx.runId).opened, new Promise((stop) => ctx.signal.addEventListener("abort", stop))]);
      ctx.emit("three");
      return { done: true };
    },
  },
  edges: { start: "work", work: "end" },
});

const order = defineGraph("order", {
  state: { paid: z.number().default(0), total: sum() },
  nodes: {
    first: signal("paid", { into: "paid" }),
    add: ({ paid }) => ({ total: paid }),
    second: signal("paid", { into: "paid" }),
  },
  edges: { start: "first", first: "add", add: "second", second: "end" },
});

const fragile = defineGraph("fragile", {
  state: { broken: z.boolean().default(true) },
  nodes: {
    work({ broken }) {
      if (broken) throw new Error("It is broken.");
    },
  },
  edges: { start: "work", work: "end" },
});

const line = (...names: string[]) =>
  ["start", ...names].map((from, index) => ({ kind: "fixed", from, to: names[index] ?? "end" }));

/** Two steps each add `count` copies of `text`. Then an approval shows them all. */
const large = compileGraph(
  {
    id: "large",
    schema: [
      { key: "text", type: "string", default: '"' },
      { key: "count", type: "integer" },
      { key: "parts", type: "list", reducer: "append" },
      { key: "ok", type: "boolean", default: false },
    ],
    nodes: [
      { name: "a", kind: "action", ref: "grow" },
      { name: "b", kind: "action", ref: "grow" },
      { name: "review", kind: "approval", into: "ok", details: ["parts"] },
    ],
    edges: line("a", "b", "review"),
  },
  { handlers: { grow: ({ text, count }) => ({ parts: [text.repeat(count)] }) } },
);

/** One open interrupt of 1 MB for each item. */
const wide = compileGraph(
  {
    id: "wide",
    schema: [{ key: "items", type: "list" }],
    nodes: [{ name: "each", kind: "map", over: "items", ref: "ask" }],
    edges: line("each"),
  },
  { handlers: { ask: () => interrupt("x".repeat(1_000_000)) } },
);

/** A graph of one approval, which shows `shown` and keeps `secret`. */
export const asking = (id: string, options: object) =>
  compileGraph({
    id,
    schema: ["answer", "order", "amount", "items"]
      .map((key) => ({ key, type: "any", default: null as string | null }))
      .concat({ key: "secret", type: "string", default: "not for approvers" }),
    nodes: [
      {
        name: "review",
        kind: "approval",
        into: "answer",
        question: "Refund this order?",
        details: ["order"],
        ...options,
      },
    ],
    edges: line("review"),
  });

export const spec = (id: string, ref = "noop") => ({
  id,
  schema: [],
  nodes: [{ name: "only", kind: "action", ref }],
  edges: line("only"),
});

export const app = defineApp({
  graphs: [refund, signOff, slow, order, fragile, large, wide],
  submitted: { handlers: { noop: () => undefined } },
});
