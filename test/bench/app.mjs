/** The workloads as Milepost graphs. Each comes twice: through the node function, and as `NAME-inline`. */
import { action, append, defineApp, defineGraph, interrupt, map, route, sum } from "milepost";
import * as z from "zod";
import { MESSAGES } from "./messages.mjs";

const limits = { maxSteps: 100_000, maxVisitsPerNode: 100_000 };
const again = route(({ count, n }) => (count < n ? "on" : "off"), { on: "step", off: "end" });
const chain = (names) => Object.fromEntries(["start", ...names].map((name, index) => [name, names[index] ?? "end"]));

function workloads(inline) {
  const node = (handler) => action(handler, { inline });
  const id = (name) => (inline ? `${name}-inline` : name);
  const counter = { n: z.number().default(0), count: sum() };
  const add = node(() => ({ count: 1 }));
  const six = { a: add, b: add, c: add, d: node(() => interrupt("approve?", { count: 1 })), e: add, f: add };
  return [
    defineGraph(id("loop"), { state: counter, nodes: { step: add }, edges: { start: "step", step: again }, limits }),
    defineGraph(id("agent"), {
      state: { ...counter, messages: append(z.object({ role: z.string(), content: z.string() })) },
      nodes: { step: node(({ count }) => ({ count: 1, messages: [MESSAGES[count % MESSAGES.length]] })) },
      edges: { start: "step", step: again },
      limits,
    }),
    defineGraph(id("approval"), { state: counter, nodes: six, edges: chain(Object.keys(six)) }),
    defineGraph(id("fanout"), {
      state: { items: z.array(z.number()), results: append(z.number()), total: z.number().default(0) },
      nodes: {
        first: node(() => {}),
        each: map({ over: "items", concurrency: 100, inline, run: (_, { index }) => ({ results: [index] }) }),
        join: node(({ results }) => ({ total: results.length })),
      },
      edges: chain(["first", "each", "join"]),
    }),
  ];
}

export default defineApp({ graphs: [...workloads(false), ...workloads(true)] });
