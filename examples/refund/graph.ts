import { action, append, approval, defineGraph, route } from "milepost";
import * as z from "zod";
import { oldestOpenReturn, payOut, returnedItems } from "./shop.ts";

const DAY_MS = 24 * 60 * 60_000;
/** Finance must sign off a refund above this. */
const LARGE = 1000;

const items = append(z.string());
const amount = z.number().nonnegative().default(0);
const addMoney = (a: number, b: number): number => Math.round((a + b) * 100) / 100;

/** Prices the return, one page of items a step. */
const pricing = defineGraph("pricing", {
  state: { order: z.string(), amount, items, next: z.int().nullable().default(0) },
  nodes: {
    pricePage: action(
      async (state) => {
        const page = await returnedItems(state.order, state.next ?? 0);
        const owed = page.items.filter((item) => !item.damagedByCustomer);
        return {
          amount: owed.map(({ price }) => price).reduce(addMoney, state.amount),
          items: owed.map(({ name, price }) => `${name}: ${price.toFixed(2)}`),
          next: page.next ?? null,
        };
      },
      { retry: { attempts: 3 } },
    ),
  },
  edges: {
    start: "pricePage",
    pricePage: route(({ next }) => (next === null ? "done" : "more"), { more: "pricePage", done: "end" }),
  },
});

export const refund = defineGraph("refund", {
  state: {
    order: z
      .string()
      .default("")
      .meta({ description: "Leave it out to take the oldest open return.", examples: ["A-1001"] }),
    amount,
    items,
    approved: z.boolean().optional(),
    reviewedBy: z.string().optional(),
    signOff: z
      .object({ decision: z.enum(["pay", "decline", "send back"]), note: z.string().max(500).optional() })
      .optional(),
    signedOffBy: z.string().optional(),
    notes: append(z.string()),
    outcome: z.enum(["paid", "declined", "nothing owed", "lapsed"]).optional(),
    payment: z.string().optional(),
  },
  input: ["order"],
  // Support finds a refund with `milepost runs --find A-1001`.
  lookup: ["order"],
  nodes: {
    open: async ({ order }) => ({ order: order || (await oldestOpenReturn()) }),
    price: pricing,
    review: approval({
      question: "Refund this order?",
      details: ["order", "amount", "items", "notes"],
      into: "approved",
      answer: z.boolean(),
      approverInto: "reviewedBy",
      remindEveryMs: DAY_MS,
      timeoutMs: 3 * DAY_MS,
      onTimeout: "escalate",
    }),
    escalate: () => ({ notes: ["Nobody reviewed this in three days."] }),
    finance: approval({
      question: "Sign off this refund?",
      details: ["order", "amount", "items", "notes"],
      into: "signOff",
      approvers: ["finance@example.com", "controller@example.com"],
      approverInto: "signedOffBy",
      remindEveryMs: DAY_MS,
      timeoutMs: 7 * DAY_MS,
      onTimeout: "lapse",
    }),
    sendBack: ({ signOff }) => ({ notes: [`Sent back by finance: ${signOff?.note ?? "no reason given"}`] }),
    pay: action(
      async ({ order, amount }, { idempotencyKey }) => ({
        payment: await payOut({ order, amount, idempotencyKey }),
        outcome: "paid",
      }),
      { retry: { attempts: 5 } },
    ),
    decline: ({ amount }) => ({ outcome: amount > 0 ? "declined" : "nothing owed" }),
    lapse: () => ({ outcome: "lapsed" }),
  },
  edges: {
    start: "open",
    open: "price",
    price: route(({ amount }) => (amount > 0 ? "owed" : "nothing"), { owed: "review", nothing: "decline" }),
    review: route(({ approved, amount }) => (!approved ? "no" : amount > LARGE ? "large" : "yes"), {
      yes: "pay",
      large: "finance",
      no: "decline",
    }),
    escalate: "finance",
    finance: route(({ signOff }) => signOff?.decision ?? "decline", {
      pay: "pay",
      decline: "decline",
      "send back": "sendBack",
    }),
    sendBack: "review",
    pay: "end",
    decline: "end",
    lapse: "end",
  },
});
