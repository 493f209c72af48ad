import { action, child, defineApp, defineGraph, map, signal } from "milepost";
import * as z from "zod";

const account = defineGraph("account", {
  state: { isGood: z.boolean().optional() },
  nodes: {
    verdict: signal("verdict", { into: "isGood" }),
    open: ({ isGood }) => {
      if (!isGood) throw new Error("The bank refused.");
    },
  },
  edges: { start: "verdict", verdict: "open", open: "end" },
});

const vendor = defineGraph("vendor", {
  state: {},
  nodes: { opening: child(account) },
  edges: { start: "opening", opening: "end" },
});

const vendors = defineGraph("vendors", {
  state: { names: z.array(z.string()).default([..."abcdefg"]) },
  nodes: { each: map({ over: "names", run: vendor, concurrency: 7 }) },
  edges: { start: "each", each: "end" },
});

const launch = defineGraph("launch", {
  state: {},
  nodes: { aside: child(account, { wait: false }) },
  edges: { start: "aside", aside: "end" },
});

const untilAborted = (signal: AbortSignal) =>
  new Promise<void>((resolve) => signal.addEventListener("abort", () => resolve()));

/** With `holds`, it keeps the pool's one slot until it is cancelled. */
const summary = defineGraph("summary", {
  state: { holds: z.boolean().default(false) },
  nodes: {
    write: action(({ holds }, ctx) => (holds ? untilAborted(ctx.signal) : undefined), {
      pool: { name: "model", size: 1 },
      timeoutMs: 120_000,
    }),
  },
  edges: { start: "write", write: "end" },
});

export default defineApp({ graphs: [account, vendor, vendors, launch, summary] });
