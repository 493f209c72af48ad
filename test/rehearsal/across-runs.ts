/** The rehearsal's graphs whose runs meet other runs, or are looked for among them. */
import { once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import { action, append, approval, child, defineGraph, map, route, signal } from "milepost";
import * as z from "zod";
import { hold, note } from "./probe.ts";

const account = defineGraph("account", {
  state: { vendor: z.string(), ok: z.boolean().optional(), number: z.string().optional() },
  key: "vendor",
  nodes: {
    ask: approval({ into: "ok" }),
    open: ({ vendor }) => ({ number: vendor === "large" ? "道".repeat(100_000) : `${vendor}-1` }),
  },
  edges: { start: "ask", ask: "open", open: "end" },
});

const onboarding = defineGraph("onboarding", {
  state: { vendor: z.string().default("acme"), account: z.looseObject({}).optional() },
  nodes: { opening: child(account, { input: ["vendor"], into: "account" }) },
  edges: { start: "opening", opening: "end" },
});

const square = defineGraph("square", {
  state: { n: z.int() },
  nodes: { work: ({ n }) => ({ n: n * n }) },
  edges: { start: "work", work: "end" },
});

const squares = append(z.object({ n: z.int() }));
const one = defineGraph("one", {
  state: { n: z.int(), squares },
  nodes: { ask: child(square, { input: ["n"], into: "squares" }) },
  edges: { start: "ask", ask: "end" },
});
const batch = defineGraph("batch", {
  state: { numbers: z.array(z.int()), squares },
  nodes: { all: map({ over: "numbers", run: one, itemInto: "n" }) },
  edges: { start: "all", all: "end" },
});

const chain = defineGraph("chain", {
  state: { left: z.int(), below: z.looseObject({}).optional() },
  nodes: {
    count: action(({ left }) => ({ left: left - 1 }), { inline: true }),
    next: child("chain", { input: ["left"], into: "below" }),
  },
  edges: {
    start: "count",
    count: route(({ left }) => (left > 0 ? "on" : "done"), { on: "next", done: "end" }),
    next: "end",
  },
});

/** Each attempt notes its start and its end under the name of its tenant. A cancelled one takes a while to stop. */
async function occupy({ tenant }, context) {
  note(tenant, { in: context.runId });
  await Promise.race([hold(undefined, context), once(context.signal, "abort").then(() => pause(300))]);
  note(tenant, { out: context.runId });
}

const pooled = (id: string, size: number, options = {}) =>
  defineGraph(id, {
    state: { tenant: z.string() },
    nodes: { call: action(occupy, { pool: { name: id, size, by: "tenant" }, ...options }) },
    edges: { start: "call", call: "end" },
  });

const ticket = defineGraph("ticket", {
  state: { email: z.string(), title: z.string().optional(), word: z.string().optional() },
  lookup: ["email", "title"],
  nodes: {
    wait: signal("title", { into: "word" }),
    name: ({ word }) => ({ title: word }),
    check: ({ word }) => (word === "bad" ? Promise.reject(new Error("No such title.")) : {}),
  },
  edges: { start: "wait", wait: "name", name: "check", check: "end" },
});

export const ACROSS_RUNS = [
  ...[account, onboarding, square, batch, chain, ticket],
  ...[pooled("pair", 2), pooled("single", 1), pooled("guarded-single", 1, { function: "vault" })],
];
