import {
  action,
  append,
  approval,
  child,
  defineGraph,
  interrupt,
  map,
  parallel,
  route,
  signal,
  sleep,
  sum,
} from "milepost";
import * as z from "zod";

const state = {
  log: append(z.unknown()),
  count: sum(),
  items: z.array(z.number()).default([]),
  text: z.string().default(""),
  ok: z.boolean().default(false),
};

const single = (id, node, rest = {}) =>
  defineGraph(id, {
    state,
    nodes: { node, last: (_, ctx) => ({ log: [ctx.resume ?? "last"] }) },
    edges: { start: "node", node: "last", last: "end", ...rest.edges },
    limits: rest.limits,
  });

export const callbackUrls = [];

/** One graph for each kind of stored run. Stored runs depend on these ids and names, so only ever add to them. */
export const graphs = [
  single("paused", () => interrupt("why?", { count: 2 })),
  single("approval", approval({ into: "ok", approvers: ["lead"] })),
  single("sleeping", sleep(86_400_000)),
  single("signalled", signal("go", { into: "text" })),
  single(
    "mid-map",
    map({ over: "items", run: (_, { item }) => (item === 2 ? interrupt("two?", { log: [2] }) : { log: [item] }) }),
  ),
  single("offloaded", () => interrupt("large", { text: "承".repeat(22_000) })),
  single("snapshot", ({ count }) => (count < 299 ? { count: 1 } : interrupt("long", { count: 1 })), {
    edges: { node: route(({ count }) => (count < 300 ? "on" : "off"), { on: "node", off: "last" }) },
    limits: { maxSteps: 400, maxVisitsPerNode: 400 },
  }),
  single("finished", (_, ctx) => ctx.emit("chunk")),
  single("failed", ({ ok }) => (ok ? {} : Promise.reject("no"))),
  single("voting", approval({ into: "ok", approvers: ["ann", "bob", "cy"], quorum: 2, votesInto: "log" })),
  single("typed", () => interrupt("how many?", { answer: z.int() })),
  single(
    "racing",
    parallel(
      {
        ask: async (_, ctx) => void (await ctx.signalUrl("go").then((url) => callbackUrls.push(url))),
        broken: () => Promise.reject("no"),
        called: signal("go", { into: "text" }),
        live: signal("stop", { into: "ok", keep: false }),
      },
      { need: 2, winnersInto: "log" },
    ),
  ),
  single("parent", child("signalled", { input: ["items"], into: "log" })),
  defineGraph("found", {
    state: { ...state, name: z.string().default("Acme") },
    key: "name",
    lookup: ["text"],
    nodes: {
      name: action(() => ({ text: "Boots" }), { pool: { name: "one", size: 1 } }),
      rest: sleep(86_400_000),
    },
    edges: { start: "name", name: "rest", rest: "end" },
  }),
];
