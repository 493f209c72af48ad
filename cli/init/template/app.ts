import { append, approval, defineApp, defineGraph, route } from "milepost";
import * as z from "zod";

const DAY_MS = 24 * 60 * 60 * 1000;

export const expense = defineGraph("expense", {
  state: {
    item: z.string().min(1),
    amount: z.number().positive(),
    approved: z.boolean().default(false),
    notes: append(z.string()),
  },
  // Lists show these fields, and find a run by them.
  lookup: ["item"],
  nodes: {
    record: ({ item, amount }) => ({ notes: [`claimed ${amount} for ${item}`] }),
    // The run is stored here. It survives restarts and deploys until someone answers.
    review: approval({
      into: "approved",
      question: "Pay this expense?",
      details: ["item", "amount"],
      timeoutMs: 7 * DAY_MS,
      onTimeout: "decline",
    }),
    // Call your payment service here, and pass it ctx.idempotencyKey: a node that a crash cuts off runs again.
    pay: ({ amount }) => ({ notes: [`paid ${amount}`] }),
    decline: () => ({ notes: ["declined"] }),
  },
  edges: {
    start: "record",
    record: route(({ amount }) => (amount > 100 ? "large" : "small"), { large: "review", small: "pay" }),
    review: route(({ approved }) => (approved ? "yes" : "no"), { yes: "pay", no: "decline" }),
    pay: "end",
    decline: "end",
  },
});

export default defineApp({ graphs: [expense] });
