import { append, defineApp, defineGraph, signal } from "milepost";
import * as z from "zod";

const delivery = defineGraph("delivery", {
  state: { note: z.string().optional(), address: z.string().optional(), knock: z.string().optional() },
  nodes: {
    first: signal("address", { into: "address" }),
    second: signal("knock", { into: "knock", keep: false }),
  },
  edges: { start: "first", first: "second", second: "end" },
});

const broken = defineGraph("broken", {
  state: { notes: append(z.string()) },
  nodes: {
    fail: () => {
      throw new Error("Always.");
    },
  },
  edges: { start: "fail", fail: "end" },
});

const order = defineGraph("order", {
  key: "number",
  lookup: ["email", "title"],
  input: ["number", "email", "title", "isDeclined"],
  endUsers: { read: ["number"] },
  state: {
    number: z.string(),
    email: z.string().optional(),
    title: z.string().optional(),
    isDeclined: z.boolean().default(false),
    paid: z.boolean().optional(),
  },
  nodes: {
    charge: ({ isDeclined }) => {
      if (isDeclined) throw new Error("The card was declined.");
    },
    payment: signal("paid", { into: "paid" }),
  },
  edges: { start: "charge", charge: "payment", payment: "end" },
});

export default defineApp({ graphs: [delivery, broken, order] });
