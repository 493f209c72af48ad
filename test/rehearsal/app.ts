import { once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import {
  action,
  append,
  approval,
  defineApp,
  defineGraph,
  onSchedule,
  parallel,
  route,
  signal,
  sleep,
  sum,
} from "milepost";
import * as z from "zod";
import example from "../../examples/refund/deployed.ts";
import { ACROSS_RUNS } from "./across-runs.ts";
import { hold, note } from "./probe.ts";

const state = { attempts: append(z.number()) };

const order = defineGraph("order", {
  state: { ...state, ok: z.boolean().optional(), by: z.string().optional() },
  nodes: { ask: approval({ into: "ok", approvers: ["finance@example.com"], approverInto: "by" }), hold },
  edges: { start: "ask", ask: "hold", hold: "end" },
  migrations: [{ version: 2, renameFields: { tries: "attempts" } }],
});

const holding = (id: string, options: object) =>
  defineGraph(id, { state, nodes: { hold: action(hold, options) }, edges: { start: "hold", hold: "end" } });

const bulky = defineGraph("bulky", {
  state: { text: z.string().optional() },
  nodes: { hold: (state, context) => hold(state, context).then(() => ({ text: "道".repeat(100_000) })) },
  edges: { start: "hold", hold: "end" },
});

const booking = defineGraph("booking", {
  state,
  nodes: {
    async book(_, { runId, attempt, signal }) {
      note(runId, { attempt });
      await once(signal, "abort");
      note(runId, { aborted: attempt });
      await pause(100);
      note(runId, { stopped: attempt });
    },
    undo: (_, { runId }) => note(runId, { undone: true }),
  },
  edges: { start: "book", book: "end", undo: "end" },
  onCancel: "undo",
});

const errand = defineGraph("errand", {
  state: { ok: z.boolean().optional(), word: z.string().optional() },
  nodes: { ask: approval({ into: "ok" }), wait: signal("done", { into: "word" }) },
  edges: { start: "ask", ask: "wait", wait: "end" },
});

const contest = defineGraph("contest", {
  state: { word: z.object({ said: z.string() }).optional(), cutOff: z.array(z.string()).default([]) },
  nodes: {
    race: parallel(
      {
        async search(_, { runId, signal, signalUrl }) {
          note(runId, { url: await signalUrl("found") });
          await once(signal, "abort");
          note(runId, { stopped: true });
        },
        found: signal("found", { into: "word" }),
      },
      { need: 1 },
    ),
    tidy(_, { runId, cutOff }) {
      note(runId, { tidied: true });
      return { cutOff: cutOff.map(({ node }) => node) };
    },
  },
  edges: { start: "race", race: "tidy", tidy: "end" },
});

const hasty = defineGraph("hasty", {
  state: { ok: z.boolean().optional() },
  nodes: { ask: approval({ into: "ok", timeoutMs: 4 * 60_000, onTimeout: "end" }) },
  edges: { start: "ask", ask: "end" },
});

function die(_: unknown, { attempt }) {
  if (attempt === 1) process.kill(process.pid, "SIGKILL");
  return { attempts: [attempt] };
}

/** In a function that never detaches, so that its dispatcher sees the crash however slowly it starts. */
const fragile = defineGraph("fragile", {
  state,
  nodes: {
    die: action(die, { function: "vault" }),
  },
  edges: { start: "die", die: "end" },
});

const mark = (_: unknown, { attempt }) => ({ attempts: [attempt] });
const relay = (id: string, options: object) =>
  defineGraph(id, {
    state,
    nodes: {
      short: action(mark, { ...options, timeoutMs: 60_000 }),
      long: action(mark, { ...options, timeoutMs: 5 * 60_000 }),
    },
    edges: { start: "short", short: "long", long: "end" },
  });

const poll = defineGraph("poll", {
  state: { polls: sum() },
  limits: { maxSteps: 1000, maxVisitsPerNode: 500 },
  nodes: { look: () => ({ polls: 1 }), rest: sleep(60_000) },
  edges: {
    start: "look",
    look: route(({ polls }) => (polls < 20 ? "again" : "done"), { again: "rest", done: "end" }),
    rest: "look",
  },
});

const nap = (id: string, ms: number) =>
  defineGraph(id, {
    state,
    nodes: { rest: sleep(ms), mark },
    edges: { start: "rest", rest: "mark", mark: "end" },
  });

const big = defineGraph("big", {
  state: { seed: z.string(), copies: z.number().default(0), texts: append(z.string()) },
  nodes: {
    grow({ seed, texts }, { emit }) {
      emit(texts.length);
      return { texts: [seed.repeat(10)] };
    },
  },
  edges: {
    start: "grow",
    grow: route(({ texts, copies }) => (texts.length < copies ? "more" : "done"), { more: "grow", done: "end" }),
  },
});

const whereAmI = () => ({ places: [process.env.PLACE ?? "nowhere"] });
const apart = defineGraph("apart", {
  state: { places: append(z.string()) },
  nodes: { a: whereAmI, b: action(whereAmI, { function: "vault" }), c: action(whereAmI, { inline: true }) },
  edges: { start: "a", a: "b", b: "c", c: "end" },
});

export default defineApp({
  graphs: [
    ...example.graphs,
    ...[holding("slow", {}), holding("once", { atMostOnce: true }), holding("guarded", { function: "vault" })],
    ...[relay("relay", {}), relay("guarded-relay", { function: "vault" }), nap("nap", 60 * 60_000), nap("doze", 3000)],
    ...[order, bulky, booking, errand, contest, hasty, fragile, poll, big, apart],
    ...ACROSS_RUNS,
  ],
  triggers: {
    ...example.triggers,
    backlog: onSchedule(apart, () => ({})),
  },
  notify: (notice) => note(`${notice.runId}.notices`, notice),
  submitted: { handlers: { whereAmI } },
  retentionMs: 30 * 24 * 60 * 60_000,
});
