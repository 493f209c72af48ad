/** Turns a plan into a graph, alone or inside a wrapper. */
import {
  action,
  append,
  approval,
  defineGraph,
  fail,
  interrupt,
  map,
  parallel,
  route,
  signal,
  sleep,
  subgraph,
  sum,
} from "milepost";
import * as z from "zod";

const common = { total: sum(), items: z.array(z.number()).default([]) };

export const TYPES = {
  strict: {
    ...common,
    name: z.string().trim().min(1),
    amount: z.coerce.number().max(100).default(3),
    note: z.string().trim().optional(),
    order: z.object({ id: z.string().trim(), days: z.number().default(30) }).optional(),
    // It shows how many times the type was applied.
    stamp: z
      .string()
      .overwrite((text) => `${text}!`)
      .optional(),
    reply: z.string().trim().default("none"),
    log: append(z.string().trim().max(5)),
  },
  loose: {
    ...common,
    name: z.string().optional(),
    amount: z.union([z.number(), z.string()]).optional(),
    note: z.string().optional(),
    order: z.record(z.string(), z.unknown()).optional(),
    stamp: z.string().optional(),
    reply: z.string().optional(),
    log: append(z.string()),
  },
};

const FIELDS = Object.keys(TYPES.strict);
const WRITERS = {
  input: FIELDS.filter((key) => key !== "reply"),
  editable: ["name", "amount", "note", "log", "total"],
};

/** `watch` is told of each attempt before it does anything. */
function handlerOf({ attempts }, { clock, watch }) {
  const counts = new Map();
  return (state, ctx) => {
    const count = counts.get(ctx.path) ?? 0;
    counts.set(ctx.path, count + 1);
    watch(state, ctx);
    const { ms, ends, patch: planned } = attempts[count % attempts.length];
    const patch = planned.note === null ? { ...planned, note: undefined } : planned;
    const end = () => {
      if (ends === "throws") throw new Error("It did not work.");
      return ends === "interrupts" ? interrupt("Go on?", patch) : patch;
    };
    if (ends === "hangs") return new Promise((resolve) => ctx.signal.addEventListener("abort", () => resolve({})));
    return ms ? new Promise((resolve) => clock.after(ms, resolve)).then(end) : end();
  };
}

function nodeOf(id, plan, nameOf, stage) {
  const { kind, timeoutMs, concurrency, need } = plan;
  const onError = nameOf(plan.onError);
  const waiting = { into: "reply", timeoutMs, onTimeout: timeoutMs && nameOf(plan.onTimeout) };
  // The cap takes the jitter out of the delay.
  const retry = plan.retry && { ...plan.retry, maxDelayMs: plan.retry.delayMs };
  const childOf = (child, index = 0) => defineGraph(`${id}.${index}`, definitionOf(`${id}.${index}`, child, stage));
  const run = plan.child ? childOf(plan.child) : plan.attempts && handlerOf(plan, stage);
  if (kind === "action") return action(run, { timeoutMs, retry, onError });
  if (kind === "subgraph") return subgraph(run, { onError });
  if (kind === "map") return map({ over: "items", run, timeoutMs, retry, concurrency, need, onError });
  if (kind === "parallel") return parallel(plan.children.map(childOf), { concurrency, need, onError });
  if (kind === "approval") return approval({ ...waiting, approvers: ["pat"], details: ["amount", "total"] });
  return kind === "signal" ? signal("go", waiting) : sleep(plan.ms);
}

function definitionOf(id, plan, stage) {
  const nameOf = (index) => (index === undefined ? undefined : `n${index % plan.nodes.length}`);
  const nodes = {};
  const edges = { start: "n0" };
  for (const [index, node] of plan.nodes.entries()) {
    const { loopTo, failsAt } = node;
    const routes = { on: index + 1 < plan.nodes.length ? nameOf(index + 1) : "end" };
    if (loopTo !== undefined) routes.loop = nameOf(loopTo);
    if (failsAt) [routes.stop, nodes.stop] = ["stop", fail({ code: "stopped" })];
    const router = ({ total, log }) => (total >= failsAt ? "stop" : routes.loop && log.length < 4 ? "loop" : "on");
    nodes[nameOf(index)] = nodeOf(`${id}.${index}`, node, nameOf, stage);
    edges[nameOf(index)] = routes.loop || routes.stop ? route(router, routes) : routes.on;
  }
  return {
    state: TYPES[plan.types],
    nodes,
    edges,
    ...WRITERS,
    limits: plan.inherits ? undefined : plan.limits,
    budgets: plan.budget && [{ field: "total", ...plan.budget }],
  };
}

/** Only a top-level graph may have an undo path. */
function topLevel({ undoes }, { nodes, edges, ...rest }, { watch }) {
  const undo = {
    nodes: { ...nodes, undo: watch },
    edges: { ...edges, undo: "end" },
    onFailure: "undo",
    onCancel: "undo",
  };
  return defineGraph("top", { ...rest, ...(undoes ? undo : { nodes, edges }) });
}

const wrapperOf = (inner) => ({
  state: { ...TYPES.loose, only: z.array(z.string()).default(["only"]) },
  nodes: { inner },
  edges: { start: "inner", inner: "end" },
  ...WRITERS,
  limits: { maxSteps: 10_000 },
});

/** Where a graph can run, with the path that its nodes then have. */
export const PLACES = {
  alone: { path: "", place: (definition) => definition },
  subgraph: { path: "inner", place: (definition) => wrapperOf(defineGraph("own", definition)) },
  map: {
    path: "inner[0]",
    place: (definition) => wrapperOf(map({ over: "only", run: defineGraph("own", definition) })),
  },
};

export function graphOf(plan, { place }, stage) {
  const own = definitionOf("own", { ...plan.graph, types: "strict", inherits: false }, stage);
  return topLevel(plan, place(own), stage);
}
