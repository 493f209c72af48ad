import { action, defineApp, defineGraph, interrupt, map, route, signal, sum } from "milepost";
import * as z from "zod";

const fails = () => Promise.reject(new Error("The cache is cold."));
const state = { way: z.string().default("nowhere"), rounds: sum() };

/** It gets over one error, and then its router or its bound ends it. */
const sorting = defineGraph("sorting", {
  state,
  nodes: { warm: action(fails, { onError: "sort" }), sort: () => ({ rounds: 1 }), rest: () => {} },
  edges: {
    start: "warm",
    warm: "sort",
    sort: route(({ way }) => way as "out", { out: "end", round: "rest" }),
    rest: "sort",
  },
  limits: { maxVisitsPerNode: 2 },
});

const depot = defineGraph("depot", { state, nodes: { inside: sorting }, edges: { start: "inside", inside: "end" } });

const post = defineGraph("post", {
  state,
  nodes: { weigh: () => ({ rounds: 1 }), sort: ({ way }) => (way === "out" ? {} : fails()) },
  edges: { start: "weigh", weigh: "sort", sort: "end" },
});

const trip = defineGraph("trip", {
  state: { reply: z.string().optional() },
  nodes: { book: () => {}, confirm: signal("confirmed", { into: "reply" }), release: () => {} },
  edges: { start: "book", book: "confirm", confirm: "end", release: "end" },
  onFailure: "release",
  onCancel: "release",
});

const items = z.array(z.number()).default([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
const hang = (signal: AbortSignal) => new Promise<void>((resolve) => signal.addEventListener("abort", () => resolve()));

const packing = defineGraph("packing", {
  state: { items },
  nodes: {
    each: map({ over: "items", concurrency: 2, run: (_, ctx) => ((ctx.index ?? 0) < 4 ? {} : hang(ctx.signal)) }),
  },
  edges: { start: "each", each: "end" },
});

const shipping = defineGraph("shipping", {
  state: {},
  nodes: { packing },
  edges: { start: "packing", packing: "end" },
});

const draft = defineGraph("draft", {
  state: {},
  nodes: { write: () => {}, check: () => {} },
  edges: { start: "write", write: "check", check: "end" },
});

const letter = defineGraph("letter", {
  state: { to: z.string().default("ann") },
  nodes: { draft, send: () => interrupt("Sent?") },
  edges: { start: "draft", draft: "send", send: "end" },
});

export default defineApp({ graphs: [sorting, depot, post, trip, shipping, letter] });
