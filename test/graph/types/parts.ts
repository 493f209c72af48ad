import * as z from "zod";
import {
  action,
  append,
  approval,
  child,
  compileGraph,
  defineGraph,
  fail,
  type Graph,
  type Host,
  interrupt,
  map,
  type NodeDefinition,
  parallel,
  signal,
  sleep,
  subgraph,
  sum,
} from "../../../shared/graph/index.ts";
import type { AnswersOf, HandlersOf, SignalsOf } from "../../../shared/graph/model/infer.ts";

type Fits<A, B> = [A, keyof A] extends [B, keyof B] ? (0 extends 1 & A ? false : true) : false;
declare function same<A, B>(...proof: Fits<A, B> | Fits<B, A> extends true ? [] : [never]): void;
declare const edges: never;

const bill = z.object({ cents: z.int(), note: z.string().default("") });
const state = {
  text: z.string().optional(),
  ok: z.boolean().default(false),
  bills: z.array(bill).default([]),
  log: append(z.string()),
  cost: sum(),
};

export const inner = defineGraph("inner", {
  state: { bill, paid: bill.optional(), count: z.int().default(0) },
  nodes: { pay: () => {}, wait: signal("paid", { into: "paid" }), check: approval({ into: "count" }) },
  edges,
});
type Paid = { cents: number; note?: string };

const outside = signal("outside", { into: "text" });

export const all = defineGraph("all", {
  state,
  nodes: {
    plain: ({ text }) => ({ log: [text ?? ""] }),
    ask: async ({ ok }) => (ok ? { ok } : interrupt("?", { answer: z.enum(["a", "b"]) })),
    again: action(() => interrupt("?", { answer: z.number(), patch: { ok: true } }), { timeoutMs: 5 }),
    hear: signal("message", { into: "text" }),
    narrow: signal("size", { into: "text", schema: z.enum(["s", "m"]) }),
    outside,
    review: approval({ into: "ok" }),
    pick: approval({ into: "text", answer: z.literal("x") }),
    each: map({ over: "bills", run: (_, { item }) => ({ cost: item.cents }) }),
    race: parallel(
      { stop: signal("stop", { into: "ok" }), work: () => {}, deep: parallel({ vote: approval({ into: "ok" }) }) },
      { need: 1 },
    ),
    nap: sleep(1),
    other: child(inner),
    quit: fail(),
  },
  edges,
});
same<SignalsOf<typeof all>, { message: string; size: "s" | "m"; outside: string; stop: boolean }>();
same<AnswersOf<typeof all>, { ask: "a" | "b"; again: number; review: boolean; pick: "x"; vote: boolean }>();
type Handlers = "plain" | "ask" | "again" | "each" | "work";
same<HandlersOf<typeof all>, Handlers | `all/${Handlers}`>();

export const nested = [
  defineGraph("g", { state, nodes: { a: inner }, edges }),
  defineGraph("g", { state, nodes: { a: subgraph(inner, { onError: "end" }) }, edges }),
  defineGraph("g", { state, nodes: { a: map({ over: "bills", run: inner, itemInto: "bill" }) }, edges }),
  defineGraph("g", { state, nodes: { a: parallel([inner, inner]) }, edges }),
  defineGraph("g", { state, nodes: { a: parallel({ b: inner, c: subgraph(inner) }) }, edges }),
  defineGraph("g", { state, nodes: { a: defineGraph("h", { state, nodes: { b: inner }, edges }) }, edges }),
] as const;
same<SignalsOf<(typeof nested)[number]>, { paid: Paid }>();
same<AnswersOf<(typeof nested)[number]>, { check: number }>();
same<HandlersOf<(typeof nested)[number]>, "pay" | "inner/pay">();

// @ts-expect-error The child has no such field.
defineGraph("g", { state, nodes: { a: map({ over: "bills", run: inner, itemInto: "bil" }) }, edges });
// @ts-expect-error The field does not take a bill.
defineGraph("g", { state, nodes: { a: map({ over: "bills", run: inner, itemInto: "count" }) }, edges });
// @ts-expect-error A handler has no fields.
defineGraph("g", { state, nodes: { a: map({ over: "bills", run: () => {}, itemInto: "bill" }) }, edges });
defineGraph("g", { state, nodes: { a: map({ over: "bills", run: compileGraph({}), itemInto: "any" }) }, edges });

const untyped = defineGraph("g", { state, nodes: { a: () => interrupt("?", { ok: true }) }, edges });
same<AnswersOf<typeof untyped>, { a: unknown }>();

const hidden = defineGraph("g", {
  state,
  nodes: { a: ({ ok }) => (ok ? {} : interrupt("?", { answer: z.string() })), idle: () => ({}) },
  edges,
});
same<AnswersOf<typeof hidden>, { a: unknown }>();

const review = { a: approval({ into: "ok" }) };
const pausing = defineGraph("g", {
  state,
  nodes: review,
  edges,
  budgets: [{ field: "cost", max: 1, onExceed: "pause" }],
});
same<AnswersOf<typeof pausing>, Record<string, boolean | number>>();
const failing = defineGraph("g", { state, nodes: review, edges, budgets: [{ field: "cost", max: 1 }] });
same<AnswersOf<typeof failing>, { a: boolean }>();

// What the type checker cannot see into leaves the graph around it loose.
declare const byHand: Graph<{ id: "hand"; state: object; input: object; patch: object }>;
declare const annotated: NodeDefinition<Host, "signal">;
declare const computed: Record<string, () => void>;
const spec = defineGraph("g", { state, nodes: { a: compileGraph({}), b: inner }, edges });
const hand = defineGraph("g", { state, nodes: { a: byHand }, edges });
const helper = defineGraph("g", { state, nodes: { a: annotated }, edges });
const made = defineGraph("g", { state, nodes: computed, edges });
same<SignalsOf<typeof spec>[string], unknown>();
same<AnswersOf<typeof spec>[string], unknown>();
same<HandlersOf<typeof spec>, string>();
same<SignalsOf<typeof hand>[string], unknown>();
same<SignalsOf<typeof helper>[string], unknown>();
same<HandlersOf<typeof made>, string>();

declare const filled: Graph<{ id: "chat"; state: object; input: object; patch: object; signals: { stop: null } }>;
const around = defineGraph("g", { state, nodes: { a: filled }, edges });
same<SignalsOf<typeof around>, { stop: null }>();
same<HandlersOf<typeof around>, string>();
