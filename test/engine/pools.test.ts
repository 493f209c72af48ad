import { action, append, createRuntime, defineApp, map, memoryStore, parallel, sleep, sum } from "milepost";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { compileSubmitted } from "../../shared/graph/compile/untrusted-spec.ts";
import { aborted, delay, eventsOfType, eventually, intercepted, line, open, reaches } from "./setup.ts";

const state = {
  n: z.int().default(0),
  tenant: z.string().default("a"),
  items: z.array(z.int()).default([]),
  done: append(z.int()),
  cost: sum(),
};

/** A node that takes a second, and what it has seen. */
function gauge(work = () => delay(1000)) {
  const seen = { now: 0, most: 0, order: [], times: [] };
  async function node(given, ctx) {
    seen.most = Math.max(seen.most, ++seen.now);
    seen.order.push(ctx.item ?? given.n);
    seen.times.push(Date.now());
    await work(given, ctx).finally(() => seen.now--);
    return { done: [ctx.item ?? given.n] };
  }
  return { seen, node };
}

const pooled = (node, size, options = {}, rest = {}) =>
  line("g", state, { call: action(node, { pool: { name: "model", size }, ...options }) }, rest);
const range = (count) => Array.from({ length: count }, (_, index) => index);

async function startAll(runtimes, count, input = () => ({})) {
  const ids = [];
  for (const n of range(count)) {
    const runtime = [runtimes].flat().at(n % [runtimes].flat().length);
    ids.push((await runtime.start("g", { input: { n, ...input(n) } })).id);
    await delay(1);
  }
  return ids;
}

async function allComplete(runtime, ids) {
  for (const id of ids) await reaches(runtime, id, "completed");
}

describe("a pool", () => {
  test("runs no more than its size at once, in order of arrival, and passes each slot on without a sweep", async () => {
    const { seen, node } = gauge();
    const runtime = open(pooled(node, 3), { sweepMs: Infinity });
    const began = Date.now();
    await allComplete(runtime, await startAll(runtime, 30));
    expect(seen).toMatchObject({ most: 3, order: range(30) });
    expect(seen.times.at(-1) - began).toBeLessThan(9100);
  });

  test("holds across hosts", async () => {
    const { seen, node } = gauge();
    const store = memoryStore();
    const hosts = range(3).map(() => open(pooled(node, 2), { store, sweepMs: Infinity }));
    const began = Date.now();
    await allComplete(hosts[0], await startAll(hosts, 12));
    expect(seen).toMatchObject({ most: 2, order: range(12) });
    expect(seen.times.at(-1) - began).toBeLessThan(6600);
  });

  test("takes a burst from many hosts without a sweep, and with few writes for each step", async () => {
    const { seen, node } = gauge();
    const store = memoryStore();
    let swaps = 0;
    const slow = intercepted(store, async (name, _, call) => {
      if (name === "boxes.swap") swaps++;
      await delay(5);
      return call();
    });
    const shared = { ...slow, heads: { ...slow.heads, due: store.heads.due } };
    const hosts = range(120).map(() => open(pooled(node, 60), { store: shared, sweepMs: Infinity }));
    await Promise.all(hosts.map((host) => host.start("g")));
    await delay(4000);
    expect((await hosts[0].list({ status: "completed", limit: 1000 })).runs).toHaveLength(120);
    expect(seen.most).toBe(60);
    expect(swaps / 120).toBeLessThan(6);
  });

  test("with by, is a pool for each value", async () => {
    const { seen, node } = gauge();
    const runtime = open(pooled(node, 1, { pool: { name: "model", size: 1, by: "tenant" } }));
    await allComplete(runtime, await startAll(runtime, 6, (n) => ({ tenant: n < 4 ? "a" : "b" })));
    expect(seen).toMatchObject({ most: 2, order: [0, 4, 1, 5, 2, 3] });
  });

  test("leaves a waiter running, and takes none of its attempts, timeout or running time", async () => {
    const { node } = gauge();
    const runtime = open(
      pooled(node, 1, { timeoutMs: 1500, retry: { attempts: 1 } }, { limits: { timeLimitMs: 1500 } }),
    );
    const ids = await startAll(runtime, 20);
    const last = ids.at(-1);
    await delay(5000);
    expect(await runtime.get(last)).toMatchObject({
      status: "running",
      steps: 0,
      awaiting: [{ node: "call", pool: "model" }],
    });
    await allComplete(runtime, ids);
    const types = (await runtime.history(last)).map(({ type }) => type);
    expect(types).toEqual([
      "run_started",
      "slot_awaited",
      "node_started",
      "node_completed",
      "edge_selected",
      "run_completed",
    ]);
    expect((await eventsOfType(runtime, last, "node_completed"))[0]).toMatchObject({ attempt: 1, durationMs: 1000 });
  });

  test("frees the slot during a retry's delay", async () => {
    const { seen, node } = gauge(({ n }, { attempt }) =>
      n === 0 && attempt === 1 ? Promise.reject(new Error("Busy.")) : delay(100),
    );
    const runtime = open(pooled(node, 1, { retry: { attempts: 2, delayMs: 5000 } }));
    await allComplete(runtime, await startAll(runtime, 3));
    expect(seen.order).toEqual([0, 1, 2, 0]);
  });

  test("makes the same store calls for each step with few waiters and with many", async () => {
    async function callsFor(count) {
      let calls = 0;
      const store = memoryStore();
      const counted = intercepted(store, (_, __, call) => ++calls && call());
      const runtime = open(pooled(gauge().node, 10), {
        store: { ...counted, heads: { ...counted.heads, due: store.heads.due } },
        sweepMs: Infinity,
      });
      await startAll(runtime, count);
      await delay(count * 100 + 2000);
      const made = calls;
      expect((await runtime.list({ status: "completed", limit: 1000 })).runs).toHaveLength(count);
      return made / count;
    }
    expect((await callsFor(600)) / (await callsFor(100))).toBeLessThan(1.1);
  });

  test("leaves nothing in the store once it is idle", async () => {
    const store = memoryStore();
    const runtime = open(pooled(gauge().node, 2), { store, sweepMs: 1000 });
    await allComplete(runtime, await startAll(runtime, 5));
    await delay(5000);
    for await (const due of store.heads.due(Infinity)) expect.unreachable(`${due} is due.`);
  });
});

describe("in a map", () => {
  const mapped = (node, size, options = {}) =>
    line("g", state, { each: map({ over: "items", run: node, pool: { name: "model", size }, ...options }) });

  test.each([
    [3, 16, 3],
    [20, 2, 2],
  ])("a size of %i and a concurrency of %i let %i run at once", async (size, concurrency, most) => {
    const { seen, node } = gauge();
    const runtime = open(mapped(node, size, { concurrency }), { sweepMs: Infinity });
    const began = Date.now();
    const run = await runtime.run("g", { input: { items: range(30) } });
    expect(run.state.done).toEqual(range(30));
    expect(seen.most).toBe(most);
    expect(Date.now() - began).toBeLessThan((30 / most) * 1000 + 500);
  });

  test("a wide run does not keep another from its turn", async () => {
    const { seen, node } = gauge();
    const runtime = open(mapped(node, 2, { concurrency: 4 }));
    await runtime.start("g", { input: { items: range(100) } });
    await delay(10);
    await runtime.run("g", { input: { items: [-1] } });
    expect(seen.order.indexOf(-1)).toBeLessThanOrEqual(5);
  });

  test("a budget that pauses the run frees its slots", async () => {
    const spend = () => delay(100, { cost: 1 });
    const budgets = [{ field: "cost", max: 1, onExceed: "pause" }];
    const graph = line(
      "g",
      state,
      { each: map({ over: "items", run: spend, pool: { name: "model", size: 1 } }) },
      { budgets },
    );
    const runtime = open(graph, { sweepMs: Infinity });
    const paused = await runtime.run("g", { input: { items: range(5) } });
    expect(paused.status).toBe("paused");
    expect((await runtime.run("g", { input: { items: [0] } })).status).toBe("completed");
    const run = await runtime.resume(paused.id, { interruptId: paused.interrupts[0].id, value: 9 });
    expect(run).toMatchObject({ status: "completed", state: { cost: 5 } });
  });
});

describe("a slot", () => {
  test("is not given to a waiter that has been cancelled or erased", async () => {
    const { seen, node } = gauge();
    const runtime = open(pooled(node, 1), { sweepMs: Infinity });
    const ids = await startAll(runtime, 4);
    await runtime.cancel(ids[1]);
    await runtime.cancel(ids[2]);
    await runtime.delete(ids[2]);
    await reaches(runtime, ids[3], "completed");
    expect(seen.order).toEqual([0, 3]);
    expect(seen.times[1] - seen.times[0]).toBeLessThan(1100);
  });

  test.each([
    ["stops at once", (signal) => aborted(signal), 100],
    ["ignores its signal", () => delay(40_000), 40_000],
  ])("comes free when a cancelled attempt that %s has ended", async (_, work, lasts) => {
    const { seen, node } = gauge(({ n }, { signal }) => (n === 0 ? work(signal) : delay(10)));
    const runtime = open(pooled(node, 1), { sweepMs: Infinity });
    const ids = await startAll(runtime, 2);
    await delay(100);
    await runtime.cancel(ids[0]);
    await reaches(runtime, ids[1], "completed");
    expect(seen.most).toBe(1);
    expect(seen.times[1] - seen.times[0]).toBeLessThan(lasts + 100);
  });

  test.each([
    ["heeds its signal", (signal) => aborted(signal), 1000],
    ["runs on", () => delay(5000), 5000],
    ["hangs", () => new Promise(() => {}), 11_000],
  ])("of an attempt that times out and %s is kept while it runs, for up to 10 seconds", async (_, work, lasts) => {
    const { seen, node } = gauge(({ n }, { signal }) => (n === 0 ? work(signal) : delay(10)));
    const runtime = open(pooled(node, 1, { timeoutMs: 1000 }), { sweepMs: Infinity });
    const ids = await startAll(runtime, 2);
    await delay(1100);
    expect((await runtime.get(ids[0])).error.code).toBe("node_timeout");
    await reaches(runtime, ids[1], "completed");
    expect(seen.times[1] - seen.times[0]).toBeGreaterThanOrEqual(lasts);
    expect(seen.times[1] - seen.times[0]).toBeLessThan(lasts + 100);
  });

  test("is given up by the losers of a race, running or waiting", async () => {
    const { seen, node } = gauge((_, { signal }) => aborted(signal));
    const slow = action(node, { pool: { name: "model", size: 1 } });
    const runtime = open(line("g", state, { race: parallel({ a: slow, b: slow, late: sleep(2000) }, { need: 1 }) }), {
      sweepMs: Infinity,
    });
    for (const _ of range(2)) await reaches(runtime, (await runtime.start("g")).id, "completed");
    expect(seen).toMatchObject({ most: 1, order: [0, 0] });
  });

  test("comes free when its holder's host dies", async () => {
    const store = memoryStore();
    let isDead = false;
    const dying = intercepted(store, (_, __, call) => (isDead ? new Promise(() => {}) : call()));
    const first = createRuntime({ graphs: [pooled(() => new Promise(() => {}), 1)], store: dying, sweepMs: Infinity });
    const { id } = await first.start("g");
    await delay(100);
    isDead = true;
    const { seen, node } = gauge();
    const second = open(pooled(node, 1), { store, sweepMs: 1000 });
    await allComplete(second, [...(await startAll(second, 2)), id]);
    expect(seen.most).toBe(1);
  });
});

describe("a deploy", () => {
  test("that raises the size lets waiters in while the holder is still running", async () => {
    const store = memoryStore();
    const { seen, node } = gauge(({ n }) => delay(n === 0 ? 30_000 : 1000));
    await startAll(open(pooled(node, 1), { store, sweepMs: Infinity }), 9);
    open(pooled(node, 4), { store, sweepMs: 1000 });
    await eventually(() => expect(seen.most).toBe(4));
    expect(seen.times[1] - seen.times[0]).toBeLessThan(2000);
  });

  test.each([
    ["lowers the size", (node) => pooled(node, 1), 1],
    ["takes the pool away", (node) => pooled(node, 1, { pool: undefined }), undefined],
    ["renames the pool", (node) => pooled(node, 1, { pool: { name: "other", size: 1 } }), 1],
  ])("that %s strands no waiter", async (_, after, most) => {
    const store = memoryStore();
    const first = open(
      pooled((_, { signal }) => aborted(signal), 3),
      { store, sweepMs: Infinity },
    );
    const ids = await startAll(first, 9);
    await first.close();
    const { seen, node } = gauge();
    await allComplete(open(after(node), { store, sweepMs: 1000 }), ids);
    expect(seen.order).toHaveLength(9);
    if (most) expect(seen.most).toBe(most);
  });
});

test("two nodes must agree on a pool, and a submitted spec may use none", () => {
  const other = line("other", state, { call: action(() => {}, { pool: { name: "model", size: 2 } }) });
  expect(() => defineApp({ graphs: [pooled(() => {}, 3), other] })).toThrow(
    /"model" has size 3 at node "call" of graph "g", but size 2/,
  );
  expect(() => pooled(() => {}, 3, { pool: { name: "model", size: 3, by: "tennant" } })).toThrow(/no field "tennant"/);
  expect(() => compileSubmitted(other.spec, { handlers: { call() {} } })).toThrow(/may not use a pool/);
});
