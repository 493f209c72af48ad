import { defineApp, defineGraph, signal, sum } from "milepost";
import * as z from "zod";

const edges = { start: "work", work: "end" } as const;

export const app = defineApp({
  graphs: [
    defineGraph("refund", {
      state: { order: z.string(), amount: z.number().default(0) },
      nodes: { work: () => ({ amount: 1 }) },
      edges,
    }),
    defineGraph("gate", { state: { go: z.null().optional() }, nodes: { work: signal("go", { into: "go" }) }, edges }),
    defineGraph("counter", { state: { count: sum() }, nodes: { work: () => ({ count: 1 }) }, edges }),
  ],
});
