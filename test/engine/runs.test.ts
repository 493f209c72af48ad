import { setTimeout as delay } from "node:timers/promises";
import { append, compileGraph, interrupt, memoryStore, reset, route, sum } from "milepost";
import { describe, expect, test, vi } from "vitest";
import * as z from "zod";
import {
  aborted,
  answer,
  collect,
  eventsOfType,
  eventually,
  gate,
  intercepted,
  line,
  open,
  reaches,
  refusal,
  skippingClock,
} from "./setup.ts";

const loop = (limits, node = () => ({ count: 1 })) =>
  line("loop", { count: sum() }, { node }, { edges: { node: route(() => "on", { on: "node", off: "end" }) }, limits });

const asking = (seen = []) =>
  line(
    "ask",
    { log: append(z.unknown()) },
    {
      ask: () => interrupt("why?", { log: ["asked"] }),
      take: (_, ctx) => ({ log: [ctx.resume] }),
      last: (_, ctx) => void seen.push(ctx.resume),
    },
  );

describe("starting", () => {
  const graph = line("g", { name: z.string(), tags: z.record(z.string(), z.unknown()).default({}) }, { a: () => {} });

  test("the same id and input, in any key order, is one run", async () => {
    const runtime = open(graph);
    const first = await runtime.run("g", { runId: "r", input: { name: "x", tags: { a: 1, b: 2 } } });
    expect(await runtime.run("g", { runId: "r", input: { tags: { b: 2, a: 1 }, name: "x" } })).toEqual(first);
    await refusal(runtime.run("g", { runId: "r", input: { name: "y" } }), "run_exists");
  });

  test.each([
    ["unknown_graph", "nope", { input: { name: "x" } }],
    ["missing_state_field", "g", {}],
    ["unknown_state_field", "g", { input: { name: "x", nmae: "y" } }],
    ["invalid_state_value", "g", { input: { name: 1 } }],
    ["invalid_state_value", "g", { input: [] }],
    ["invalid_run_id", "g", { input: { name: "x" }, runId: "../x" }],
    ["invalid_limits", "g", { input: { name: "x" }, limits: { maxSteps: 129 } }],
    ["invalid_limits", "g", { input: { name: "x" }, limits: { maxSteps: 0 } }],
    ["invalid_request", "g", { inptu: { name: "x" } }],
    ["too_large", "g", { input: { name: "字".repeat(1_500_000) } }],
  ])("%s stores nothing", async (code, id, options) => {
    const runtime = open(graph);
    await refusal(runtime.run(id, options), code);
    expect((await runtime.list()).runs).toEqual([]);
  });
});

test("an input may set only the fields that the graph lists, and cannot lift a budget", async () => {
  const state = { order: z.string(), approver: z.string().default("finance"), cost: sum() };
  const graph = (input) => line("g", state, { a: () => {} }, { input, budgets: [{ field: "cost", max: 1 }] });
  const runtime = open(graph(["order", "cost"]));
  await refusal(runtime.run("g", { input: { order: "1", approver: "me" } }), "unknown_state_field");
  await refusal(runtime.run("g", { input: { order: "1", cost: -5 } }), "invalid_state_value");
  expect((await runtime.run("g", { input: { order: "1" } })).status).toBe("completed");
  expect(() => graph(["cost"])).toThrow(/"order" has no default/);
});

describe("state", () => {
  const cycle = { self: undefined };
  cycle.self = cycle;
  test.each([[() => 1], [Number.NaN], [new Date()], [new Map()], [cycle], [[undefined]], [1n]])(
    "%o is refused with its path, and the patch with it",
    async (bad) => {
      const graph = line(
        "g",
        { count: sum(), data: z.unknown().optional() },
        { a: () => ({ count: 1, data: { bad } }) },
      );
      const run = await open(graph).run("g");
      expect(run).toMatchObject({ status: "failed", state: { count: 0 }, error: { code: "invalid_state_value" } });
      expect(run.error.message).toContain("patch.data.bad");
    },
  );

  test("a node cannot change it through its argument, nor through a value that it returned", async () => {
    const kept = { n: 1 };
    const attempts = [
      (s) => s.list.push(2),
      (s) => Object.assign(s.list[0], { n: 2 }),
      (s) => Object.assign(s, { list: [] }),
    ];
    const graph = line(
      "g",
      { list: append(z.unknown()) },
      {
        a: () => ({ list: [kept] }),
        b: (state) => {
          kept.n = 3;
          for (const attempt of attempts) expect(() => attempt(state)).toThrow(TypeError);
        },
      },
    );
    expect(await open(graph).run("g")).toMatchObject({ status: "completed", state: { list: [{ n: 1 }] } });
  });

  test("__proto__ is only data, as a field, a node and a key", async () => {
    const patch = JSON.parse('{"__proto__": {"__proto__": {"polluted": true}}}');
    const spec = {
      id: "g",
      schema: [{ key: "__proto__", type: "any", default: null }],
      nodes: [{ name: "__proto__", kind: "action", ref: "h" }],
      edges: [
        { kind: "fixed", from: "start", to: "__proto__" },
        { kind: "fixed", from: "__proto__", to: "end" },
      ],
    };
    const graph = compileGraph(spec, { handlers: { h: () => patch } });
    const store = memoryStore();
    const { id } = await open(graph, { store }).run("g");
    const run = await open(graph, { store }).get(id);
    expect(JSON.stringify([run.state, run.visits])).toBe(`[${JSON.stringify(patch)},{"__proto__":1}]`);
    expect({}.polluted).toBeUndefined();
  });

  test("reset replaces a list or a sum for one write", async () => {
    const graph = line(
      "g",
      { log: append(z.string()), cost: sum() },
      {
        a: () => ({ log: ["a", "b"], cost: 5 }),
        b: () => ({ log: reset(["summary"]), cost: reset(1) }),
        c: () => ({ log: ["c"], cost: 1 }),
      },
    );
    expect((await open(graph).run("g")).state).toEqual({ log: ["summary", "c"], cost: 2 });
  });

  test("a sum that leaves the range of numbers fails the run", async () => {
    const run = await open(loop({}, () => ({ count: 1e308 }))).run("loop");
    expect(run).toMatchObject({ state: { count: 1e308 }, error: { code: "invalid_state_value" } });
  });
});

describe("bounds", () => {
  test("steps are checked first, and a caller may lower them", async () => {
    const runtime = open(loop({ maxSteps: 5, maxVisitsPerNode: 5 }));
    expect(await runtime.run("loop")).toMatchObject({ state: { count: 5 }, error: { code: "step_limit" } });
    const lowered = await runtime.run("loop", { limits: { maxVisitsPerNode: 2 } });
    expect(lowered).toMatchObject({ state: { count: 2 }, error: { code: "visit_limit" } });
  });

  test("the time limit stops a node in flight", async () => {
    const stopped = gate();
    const run = await open(loop({ timeLimitMs: 50 }, (_, ctx) => aborted(ctx.signal).then(stopped.open))).run("loop");
    expect(run.error).toMatchObject({ code: "time_limit", node: "node" });
    await stopped.opened;
  });

  test("running time is stored while a long node runs, so that a crash forgets little", async () => {
    const store = memoryStore();
    await open(
      loop({ timeLimitMs: 10_000 }, (_, ctx) => aborted(ctx.signal)),
      { store },
    ).start("loop", { runId: "r" });
    await eventually(async () => {
      const { facts } = JSON.parse((await store.logs.last({ runId: "r", kind: "journal" })).body);
      expect(facts.map(({ t }) => t)).toEqual(["own", "spent"]);
    });
  });

  test("running time adds up across resumes, and waiting is free", async () => {
    let now = 0;
    const work = () => {
      now += 4000;
      return interrupt("next", { count: 1 });
    };
    const runtime = open(loop({ timeLimitMs: 10_000 }, work), { clock: { ...skippingClock(), now: () => now } });
    let run = await runtime.run("loop");
    while (run.status === "paused") {
      now += 1_000_000;
      run = await answer(runtime, run, true);
    }
    expect(run).toMatchObject({ state: { count: 3 }, error: { code: "time_limit" } });
  });

  test('with per: "wait" they restart at each answer, and still hold within a turn', async () => {
    const graph = loop({ maxSteps: 3, per: "wait" }, (state, ctx) =>
      state.count < 10 || ctx.resume === "ask" ? interrupt("?", { count: 1 }) : { count: 1 },
    );
    const runtime = open(graph);
    let run = await runtime.run("loop");
    while (run.status === "paused") run = await answer(runtime, run, "go");
    expect(run).toMatchObject({ steps: 13, error: { code: "step_limit" } });
  });
});

describe("interrupts", () => {
  test.each([false, 0, "", null])("%o is an answer, seen by the next node alone", async (value) => {
    const seen = [];
    const runtime = open(asking(seen));
    const run = await answer(runtime, await runtime.run("ask"), value, { patch: { log: ["patched"] } });
    expect(run.state.log).toEqual(["asked", "patched", value]);
    expect(seen).toEqual([undefined]);
  });

  test("the same answer again is accepted, and any other refused", async () => {
    const runtime = open(asking());
    const paused = await runtime.run("ask");
    const done = await answer(runtime, paused, { a: 1, b: 2 });
    expect(await answer(runtime, paused, { b: 2, a: 1 })).toEqual(done);
    await refusal(answer(runtime, paused, "other"), "already_settled");
    await refusal(runtime.resume(paused.id, { interruptId: "nope" }), "unknown_interrupt");
  });

  test("a late answer cannot settle a later question", async () => {
    const runtime = open(loop({}, () => interrupt("again?")));
    const first = await runtime.run("loop");
    const second = await answer(runtime, first, 1);
    await refusal(answer(runtime, first, 2), "already_settled");
    expect(await runtime.get(first.id)).toEqual(second);
  });

  test("of answers that race through separate runtimes, one wins", async () => {
    const store = memoryStore();
    const paused = await open(asking(), { store }).run("ask");
    const results = await Promise.allSettled(
      Array.from({ length: 20 }, (_, n) => answer(open(asking(), { store }), paused, n)),
    );
    const winners = results.flatMap((result, n) =>
      result.status === "fulfilled" ? [[n, result.value.state.log]] : [],
    );
    expect(winners).toEqual([[winners[0][0], ["asked", winners[0][0]]]]);
  });
});

describe("cancel", () => {
  test("S16: reaches a blocked node in a nested subgraph from another runtime, and drops its result", async () => {
    const [entered, returned, later] = [gate(), gate(), vi.fn()];
    const block = async (_, ctx) => {
      entered.open();
      await aborted(ctx.signal);
      returned.open();
      return { count: 1 };
    };
    const state = { count: sum() };
    const graph = line("g", state, { outer: line("middle", state, { inner: line("leaf", state, { block }) }), later });
    const store = memoryStore();
    const running = open(graph, { store }).run("g", { runId: "r" });
    await entered.opened;
    expect((await open(graph, { store }).cancel("r")).status).toBe("cancelled");
    await returned.opened;
    expect(await running).toMatchObject({ status: "cancelled", state: { count: 0 }, next: [] });
    expect(later).not.toHaveBeenCalled();
  });

  test("stops a loop of instant nodes", async () => {
    const runtime = open(loop({ maxSteps: 1e9, maxVisitsPerNode: 1e9 }));
    const running = runtime.run("loop", { runId: "r" });
    setTimeout(() => runtime.cancel("r"), 5);
    expect((await running).status).toBe("cancelled");
  });

  test("gets a slot from another process while the dispatcher writes back to back", async () => {
    const store = memoryStore();
    const distant = (ms) => intercepted(store, (_name, _args, call) => delay(ms).then(call));
    const graph = loop({ maxSteps: 1e9, maxVisitsPerNode: 1e9 });
    const worker = open(graph, { store: distant(1), sweepMs: Infinity });
    await worker.start("loop", { runId: "r" });
    await eventually(async () => expect((await worker.get("r")).steps).toBeGreaterThan(5));
    expect((await open(graph, { store: distant(15), sweepMs: Infinity }).cancel("r")).status).toBe("cancelled");
  });

  test("withdraws an interrupt, and leaves a finished run as it is", async () => {
    const runtime = open(asking());
    const paused = await runtime.run("ask");
    expect(await runtime.cancel(paused.id)).toMatchObject({ status: "cancelled", interrupts: [] });
    await refusal(answer(runtime, paused, 1), "already_settled");
    const done = await answer(runtime, await runtime.run("ask"), 1);
    expect(await runtime.cancel(done.id)).toEqual(done);
  });
});

describe("history", () => {
  test("a stream begun with the run equals the history, across a pause", async () => {
    const runtime = open(asking());
    const running = runtime.run("ask", { runId: "r" });
    const streamed = collect(runtime.stream("r"));
    await answer(runtime, await running, "yes");
    expect(await streamed).toEqual(await runtime.history("r"));
  });

  test("a stream goes on from any position of a long run", async () => {
    const runtime = open(loop({ maxSteps: 900, maxVisitsPerNode: 900 }));
    const { id } = await runtime.run("loop");
    const history = await runtime.history(id);
    expect(history.map(({ sequence }) => sequence)).toEqual(Array.from({ length: 2702 }, (_, index) => index + 1));
    for (const after of [1, 2, 3, 1000, 2701, 2702])
      expect(await collect(runtime.stream(id, { after }))).toEqual(history.slice(after));
  });

  test("many readers share their reads", async () => {
    let reads = 0;
    const store = intercepted(memoryStore(), (name, _args, call) => {
      if (name === "logs.read") reads++;
      return call();
    });
    const runtime = open(asking(), { store, sweepMs: Infinity });
    const paused = await runtime.run("ask");
    const streams = Array.from({ length: 200 }, () => collect(runtime.stream(paused.id)));
    await answer(runtime, paused, 1);
    const history = await runtime.history(paused.id);
    for (const streamed of await Promise.all(streams)) expect(streamed).toEqual(history);
    expect(reads).toBeLessThan(50);
  });

  test("a thrown error is stored, with the node's own stack", async () => {
    const runtime = open(line("g", {}, { a: () => JSON.parse("{") }));
    const run = await runtime.run("g");
    expect(run.error).toMatchObject({ code: "node_failed", node: "a" });
    expect((await eventsOfType(runtime, run.id, "node_failed"))[0].stack).toContain("runs.test.ts");
  });
});

test("a closed runtime releases its runs, and the next one continues them with the same key", async () => {
  const keys = [];
  const graph = line(
    "g",
    {},
    { a: (_, ctx) => (keys.push([ctx.attempt, ctx.idempotencyKey]) === 1 ? aborted(ctx.signal) : {}) },
  );
  const store = memoryStore();
  const first = open(graph, { store });
  await first.start("g", { runId: "r" });
  await eventually(() => expect(keys).toHaveLength(1));
  await first.close();
  await refusal(first.get("r"), "closed");
  await reaches(open(graph, { store }), "r", "completed");
  expect(keys).toEqual([
    [1, keys[0][1]],
    [2, keys[0][1]],
  ]);
});
