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

export default defineApp({ graphs: [delivery, broken] });
