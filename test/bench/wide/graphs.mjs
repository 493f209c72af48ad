/** The graphs of the wide benchmark. Their nodes do no work, so every time is Milepost's own. */
import { setTimeout as delay } from "node:timers/promises";
import {
  action,
  append,
  approval,
  child,
  defineApp,
  defineGraph,
  interrupt,
  map,
  route,
  signal,
  sleep,
  sum,
} from "milepost";
import * as z from "zod";
import { MESSAGES } from "../messages.mjs";

export const APPROVER = "finance@example.com";
export const POOL_SIZE = 10;
export const now = () => performance.timeOrigin + performance.now();

const limits = { maxSteps: 100_000, maxVisitsPerNode: 100_000 };
const counter = { n: z.number().default(0), count: sum() };
const items = { items: z.array(z.number()), count: sum() };
const add = () => ({ count: 1 });
const until = (on, off) => route(({ count, n }) => (count < n ? "on" : "off"), { on, off });

export function line(id, state, nodes, rest) {
  const names = Object.keys(nodes);
  const edges = Object.fromEntries(["start", ...names].map((name, index) => [name, names[index] ?? "end"]));
  return defineGraph(id, { state, nodes, edges, limits, ...rest });
}

const loop = (id) =>
  defineGraph(id, { state: counter, nodes: { add }, edges: { start: "add", add: until("add", "end") }, limits });

const nested = (depth, id = `nested-${depth}`) =>
  line(id, counter, { child: depth > 1 ? nested(depth - 1, `${id}.`) : loop(`${id}.loop`) });

const each = (id, run, rest) => line(id, items, { each: map({ over: "items", run }) }, rest);

/** Appends n messages, then pauses again and again. `startedAt` is when the node after the pause began. */
const chat = (rest) =>
  defineGraph("chat", {
    state: { ...counter, startedAt: z.number().default(0), messages: append(z.object({ content: z.string() })) },
    nodes: {
      say: ({ count }) => ({ count: 1, messages: [MESSAGES[count % MESSAGES.length]] }),
      ask: () => interrupt("more?", { startedAt: now() }),
    },
    edges: {
      start: "say",
      say: until("say", "ask"),
      ask: route(({ count }) => (count < 0 ? "off" : "on"), { on: "ask", off: "end" }),
    },
    limits,
    ...rest,
  });

function flaky({ n }, { attempt }) {
  if (attempt < n) throw new Error("Not yet.");
  return { count: attempt };
}

function talk({ n }, { emit }) {
  for (let index = 0; index < n; index++) emit(`token ${index}`);
}

const mail = defineGraph("mail", {
  state: { ...counter, go: z.any().optional(), letter: z.any().optional() },
  nodes: { gate: signal("go", { into: "go" }), take: signal("letter", { into: "letter" }), add },
  edges: { start: "gate", gate: "take", take: "add", add: until("take", "end") },
  limits,
});

const order = line(
  "order",
  { number: z.string(), email: z.string(), paid: z.any().optional() },
  { pay: signal("paid", { into: "paid" }) },
  { input: ["number", "email"], key: "number", lookup: ["email"], endUsers: { read: ["number"] } },
);

const results = append(z.looseObject({}));
const children = line(
  "map-children",
  { items: items.items, results },
  { each: map({ over: "items", run: line("one-child", { results }, { child: child("loop", { into: "results" }) }) }) },
);

async function second() {
  const from = now();
  await delay(1000);
  return { from, to: now() };
}

const pooled = line(
  "pooled",
  { from: z.number().default(0), to: z.number().default(0) },
  { second: action(second, { pool: { name: "model", size: POOL_SIZE } }) },
);

/** With `changed`, the graphs that wait have a migration, as after a deploy. */
export function appOf(changed) {
  const next = changed ? { migrations: [{ version: 2, state: () => ({}) }] } : {};
  const ask = approval({ into: "ok", approvers: [APPROVER] });
  return defineApp({
    graphs: [
      loop("loop"),
      nested(1),
      nested(10),
      chat(next),
      mail,
      order,
      children,
      pooled,
      each("map", add),
      each("map-paused", () => interrupt("ok?", { count: 1 }), next),
      each("map-sleeping", line("nap", { count: sum() }, { nap: sleep(3_600_000), add })),
      line("retry", counter, { flaky: action(flaky, { retry: { attempts: 1000, delayMs: 0 } }) }),
      line("talk", counter, { talk }),
      line("review", { ok: z.boolean().default(false) }, { ask }, next),
    ],
    submitted: { handlers: { add }, limits },
  });
}
