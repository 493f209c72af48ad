import { action, append, approval, child, compileGraph, defineApp, map, memoryStore, parallel, sleep } from "milepost";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { createEngine } from "../../shared/engine/runtime/engine.ts";
import { compileSubmitted } from "../../shared/graph/compile/untrusted-spec.ts";
import { answer, delay, eventsOfType, eventually, gate, intercepted, line, open, reaches, refusal } from "./setup.ts";

const accountState = { vendor: z.string(), number: z.string().optional(), ok: z.boolean().optional() };
const accountOf = (nodes, rest = {}) => line("account", accountState, nodes, rest);
const numbered = accountOf({ open: ({ vendor }) => ({ number: `${vendor}-1` }) });
const asking = accountOf({ ask: approval({ into: "ok" }) });

const state = {
  vendor: z.string().default("acme"),
  secret: z.string().default("kept"),
  account: z.looseObject({}).optional(),
  accountId: z.string().optional(),
  seen: z.unknown(),
};
const starting = (options = {}) => child("account", { input: ["vendor"], into: "account", ...options });
const parentOf = (node, more = {}, rest = {}) => line("parent", state, { opening: node, ...more }, rest);

async function childOf(runtime, runId, status) {
  const [{ child: id }] = await eventually(async () => {
    const events = await eventsOfType(runtime, runId, "child_started");
    expect(events).not.toHaveLength(0);
    return events;
  });
  return reaches(runtime, id, status);
}

async function waiting(graphs, options = {}) {
  const runtime = open(graphs, options);
  const { id } = await runtime.start("parent");
  return { runtime, id, started: await childOf(runtime, id, "paused") };
}

describe("a child run", () => {
  test("gets only the named fields, and its parent sleeps until it has ended", async () => {
    const { runtime, id, started } = await waiting([parentOf(starting()), asking], { sweepMs: Infinity });
    expect(started).toMatchObject({ parent: id, graph: "account" });
    expect(started.state).toEqual({ vendor: "acme" });
    expect(await runtime.get(id)).toMatchObject({
      status: "sleeping",
      awaiting: [{ node: "opening", child: started.id }],
    });
    await answer(runtime, started, true);
    expect((await reaches(runtime, id, "completed")).state.account).toEqual({ vendor: "acme", ok: true });
  });

  test("with wait: false gives its id, and outlives a parent that is cancelled", async () => {
    const parent = parentOf(starting({ wait: false, into: "accountId" }), { nap: sleep(1e9) });
    const { runtime, id, started } = await waiting([parent, asking]);
    await eventually(async () => expect((await runtime.get(id)).state.accountId).toBe(started.id));
    await runtime.cancel(id);
    await runtime.delete(id);
    expect((await answer(runtime, started, true)).status).toBe("completed");
  });

  test.each([true, false])("that cannot start fails the node, with wait: %s", async (wait) => {
    const strict = line("account", { vendor: z.string().min(9) }, { open() {} });
    const runtime = open([parentOf(starting({ wait, into: undefined })), strict]);
    const { error } = await reaches(runtime, (await runtime.start("parent")).id, "failed");
    expect(error).toMatchObject({ code: "child_failed", node: "opening", cause: { code: "invalid_state_value" } });
  });

  test("that fails takes the node's error route", async () => {
    const failing = accountOf({ open: () => Promise.reject(new Error("No bank.")) });
    const parent = parentOf(starting({ onError: "see" }), { see: (_, { error }) => ({ seen: error }) });
    const runtime = open([parent, failing]);
    const { state } = await reaches(runtime, (await runtime.start("parent")).id, "completed");
    expect(state.seen).toMatchObject({ code: "child_failed", message: expect.stringContaining("No bank.") });
  });

  test("that is cancelled fails its parent", async () => {
    const { runtime, id, started } = await waiting([parentOf(starting()), asking]);
    await runtime.cancel(started.id);
    expect((await reaches(runtime, id, "failed")).error.message).toMatch(/was cancelled/);
  });

  test("is not started again by a redrive, which goes on from it once it has been redriven", async () => {
    let calls = 0;
    const flaky = accountOf({
      open: () => (++calls === 1 ? Promise.reject(new Error("No bank.")) : {}),
      ask: approval({ into: "ok" }),
    });
    const runtime = open([parentOf(starting()), flaky]);
    const { id } = await runtime.start("parent");
    const failed = await childOf(runtime, id, "failed");
    await reaches(runtime, id, "failed");
    await runtime.redrive(id);
    expect((await reaches(runtime, id, "failed")).error.code).toBe("child_failed");
    expect(calls).toBe(1);

    const paused = await runtime.redrive(failed.id);
    await runtime.redrive(id);
    await delay(5000);
    expect((await runtime.get(id)).status).toBe("sleeping");
    await answer(runtime, paused, true);
    expect((await reaches(runtime, id, "completed")).state.account.ok).toBe(true);
    expect((await runtime.list({ graph: "account" })).runs).toHaveLength(1);
  });

  test("never starts again once it is erased", async () => {
    const { runtime, id, started } = await waiting([parentOf(starting()), asking]);
    await runtime.cancel(started.id);
    await reaches(runtime, id, "failed");
    await runtime.delete(started.id);
    await delay(200_000);
    await runtime.redrive(id);
    expect((await reaches(runtime, id, "failed")).error.message).toMatch(/erased/);
    await refusal(runtime.get(started.id), "unknown_run");
  });

  test("gives its id to a parent that a deploy has given wait: false meanwhile", async () => {
    const store = memoryStore();
    const { runtime, id, started } = await waiting([parentOf(starting()), asking], { store });
    await runtime.close();
    const deployed = open([parentOf(starting({ wait: false, into: "accountId" })), asking], { store });
    await answer(deployed, started, true);
    expect((await reaches(deployed, id, "completed")).state.accountId).toBe(started.id);
  });

  test("of a fork is another run", async () => {
    const runtime = open([line("parent", state, { first() {}, opening: starting() }), numbered]);
    const { id } = await runtime.start("parent");
    const first = await childOf(runtime, id, "completed");
    const second = await childOf(runtime, (await runtime.fork(id, { step: 1 })).id, "completed");
    expect(second.id).not.toBe(first.id);
  });

  test("that starts itself is stopped at the limit of depth", async () => {
    const runtime = open(line("parent", {}, { again: child("parent") }));
    const { error } = await reaches(runtime, (await runtime.start("parent")).id, "failed");
    expect(error.message).toMatch(/nest 100 deep/);
    expect(error.message.length).toBeLessThan(2000);
  });
});

describe("a call that waits for a parent", () => {
  // As on a real table, starting a child takes longer than reading a run.
  function slowly(graphs) {
    const store = memoryStore();
    const slow = intercepted(store, async (name, _, call) => {
      if (name === "boxes.put") await delay(300);
      return call();
    });
    return open(graphs, { store: { ...slow, heads: store.heads } });
  }

  test("returns what a redrive makes of a child that has ended already", async () => {
    let calls = 0;
    const flaky = accountOf({ open: () => (++calls === 1 ? Promise.reject(new Error("No bank.")) : {}) });
    const runtime = slowly([parentOf(starting()), flaky]);
    const { id } = await runtime.start("parent");
    const failed = await childOf(runtime, id, "failed");
    await reaches(runtime, id, "failed");
    expect(await runtime.redrive(id)).toMatchObject({ status: "failed", error: { code: "child_failed" } });
    await runtime.redrive(failed.id);
    expect((await runtime.redrive(id)).status).toBe("completed");
  });

  test("goes on past a child that is not waited for", async () => {
    const runtime = slowly([parentOf(starting({ wait: false, into: "accountId" })), asking]);
    expect((await runtime.run("parent")).status).toBe("completed");
  });

  test("returns the failure of a child that cannot start", async () => {
    const runtime = slowly([parentOf(starting()), line("account", { vendor: z.string().min(9) }, { open() {} })]);
    expect((await runtime.run("parent")).status).toBe("failed");
  });

  test("returns once a child that goes on has started", async () => {
    const runtime = slowly([parentOf(starting()), asking]);
    const began = Date.now();
    const { status, awaiting } = await runtime.run("parent");
    expect([status, (await runtime.get(awaiting[0].child)).graph]).toEqual(["sleeping", "account"]);
    expect(Date.now() - began).toBeLessThan(1000);
  });
});

describe("a parent that stops waiting cancels its child", () => {
  const undone = accountOf(
    { ask: approval({ into: "ok" }), undo: () => ({ number: "undone" }) },
    { onCancel: "undo", edges: { ask: "end" } },
  );

  test.each([false, true])("when it is cancelled, with force: %s", async (force) => {
    const { runtime, id, started } = await waiting([parentOf(starting()), undone], { sweepMs: Infinity });
    await runtime.cancel(id, { force });
    expect((await reaches(runtime, started.id, "cancelled")).state.number).toBe("undone");
    expect((await eventsOfType(runtime, started.id, "run_cancelled"))[0].by).toEqual({ via: "parent" });
  });

  test("when its branch loses a race", async () => {
    const parent = parentOf(parallel({ opened: starting(), late: sleep(5000) }, { need: 1 }));
    const { runtime, id, started } = await waiting([parent, asking]);
    await reaches(runtime, id, "completed");
    await reaches(runtime, started.id, "cancelled");
  });

  test("even one whose start is still on the way", async () => {
    const store = memoryStore();
    const slow = intercepted(store, async (name, [log], call) => {
      if (name === "logs.append" && log.runId !== "p") await delay(1000);
      return call();
    });
    const graphs = [parentOf(starting()), numbered];
    const [first, second] = [open(graphs, { store: { ...slow, heads: store.heads } }), open(graphs, { store })];
    await first.start("parent", { runId: "p" });
    await delay(100);
    await second.cancel("p");
    await delay(5000);
    expect((await second.list({ graph: "account" })).runs).toEqual([]);
  });
});

test("the child of a failed parent that is erased runs to its end, and leaves nothing due", async () => {
  const store = memoryStore();
  const parent = parentOf(
    parallel({ a: starting(), b: () => delay(1000).then(() => Promise.reject(new Error("No."))) }),
  );
  const { runtime, id, started } = await waiting([parent, asking], { store, sweepMs: 1000 });
  await reaches(runtime, id, "failed");
  await runtime.delete(id);
  expect((await answer(runtime, started, true)).status).toBe("completed");
  await delay(400_000);
  expect(await store.boxes.first(`!mail-${id}`, "", 1)).toEqual([]);
  for await (const due of store.heads.due(Infinity)) expect.unreachable(`${due} is due.`);
});

describe("a map of children", () => {
  const opened = append(z.object({ number: z.string() }));
  const each = line(
    "each",
    { vendor: z.string().default(""), opened },
    {
      copy: (_, { item }) => ({ vendor: item }),
      opening: child("account", { input: ["vendor"], into: "opened" }),
    },
  );
  const parent = line("parent", { vendors: z.array(z.string()), opened }, { all: map({ over: "vendors", run: each }) });

  test("collects their states in the order of the items, and leaves no letter", async () => {
    const store = memoryStore();
    const runtime = open([parent, numbered], { store, sweepMs: Infinity });
    const vendors = Array.from({ length: 1200 }, (_, index) => `v${index}`);
    const { id } = await runtime.start("parent", { input: { vendors } });
    const { state } = await reaches(runtime, id, "completed");
    expect(state.opened).toEqual(vendors.map((vendor) => ({ number: `${vendor}-1` })));
    expect(await store.boxes.first(`!mail-${id}`, "", 1)).toEqual([]);
  });

  test("keeps what the others give while it is failed, also once they are erased", async () => {
    let isMended = false;
    const account = accountOf({
      open: async ({ vendor }) => {
        if (vendor === "bad" && !isMended) throw new Error("No bank.");
        return delay(1000, { number: vendor });
      },
    });
    const store = memoryStore();
    const runtime = open([parent, account], { store, sweepMs: 1000 });
    const { id } = await runtime.start("parent", { input: { vendors: ["good", "bad"] } });
    await reaches(runtime, id, "failed");
    const [good, bad] = (await eventsOfType(runtime, id, "child_started")).map((event) => event.child);
    await reaches(runtime, good, "completed");
    await runtime.delete(good);
    await delay(200_000);
    for await (const due of store.heads.due(Infinity)) expect.unreachable(`${due} is due.`);
    isMended = true;
    await runtime.redrive(bad);
    await runtime.redrive(id);
    expect((await reaches(runtime, id, "completed")).state.opened).toEqual([{ number: "good" }, { number: "bad" }]);
  });
});

test("a child's large state reaches a parent that is blocked until after the child is erased", async () => {
  const store = memoryStore();
  const large = accountOf({ ask: approval({ into: "ok" }), open: () => ({ number: "x".repeat(300_000) }) });
  const { runtime, id, started } = await waiting([parentOf(starting()), large], { store });
  await runtime.close();
  const broken = open([line("parent", state, { other() {} }), large], { store });
  await answer(broken, started, true);
  await reaches(broken, id, "blocked");
  await broken.delete(started.id);
  await broken.close();
  const mended = open([parentOf(starting()), large], { store });
  expect((await reaches(mended, id, "completed")).state.account.number).toHaveLength(300_000);
});

describe("a child whose key is in use", () => {
  const keyed = accountOf({ ask: approval({ into: "ok" }) }, { key: "vendor" });
  const graphs = [parentOf(starting()), keyed];
  const accounts = async (runtime) => (await runtime.list({ graph: "account" })).runs.map(({ id }) => id);

  test.each([0, 550_000, 700_000])("is started by a redrive %i ms later, once the key is free", async (ms) => {
    const runtime = open(graphs, { sweepMs: 10_000 });
    await runtime.start("account", { runId: "holder", input: { vendor: "acme" } });
    const { id } = await runtime.start("parent");
    expect((await reaches(runtime, id, "failed")).error.cause.code).toBe("key_in_use");
    await runtime.cancel("holder");
    await delay(ms);
    await runtime.redrive(id);
    await delay(120_000);
    await answer(runtime, await childOf(runtime, id, "paused"), true);
    await reaches(runtime, id, "completed");
  });

  test("is not started by a slower delivery, after its parent has been told that it could not", async () => {
    const store = memoryStore();
    const stall = gate();
    // It has found no note on the child, and has yet to claim the key.
    const slow = intercepted(store, async (name, _, call) => {
      const result = await call();
      if (name.startsWith("boxes.")) await stall.opened;
      return result;
    });
    const first = open(graphs, { store: { ...slow, heads: store.heads }, sweepMs: Infinity });
    const second = open(graphs, { store, sweepMs: 1000 });
    await second.start("account", { runId: "holder", input: { vendor: "acme" } });
    const { id } = await first.start("parent");
    await reaches(second, id, "failed");
    await second.cancel("holder");
    stall.open();
    await delay(5000);
    expect(await accounts(second)).toEqual(["holder"]);
  });
});

describe("between engines that are woken by hand", () => {
  const by = { via: "api" };
  const engineOn = (store, graphs) => createEngine({ app: { graphs }, store, waker: { wake: async () => {} } });
  const drive = (engine, runId) => engine.dispatch({ runId, owner: "test" });
  const awaited = async (engine) => (await engine.operations.get("p")).awaiting.map((each) => each.child);
  const statusOf = async (engine) => (await engine.operations.get("p")).status;

  /** Starts "p", and returns the ids of its children. */
  async function begin(engine) {
    await engine.operations.start("parent", { runId: "p" }, by);
    await drive(engine, "p");
    return awaited(engine);
  }

  /** Starts a sweep that stalls once it has read the journal of "p". Returns what lets it finish. */
  async function stalledSweep(store, graphs) {
    const stall = gate();
    const stalling = intercepted(store, async (name, [log], call) => {
      const result = await call();
      if (name === "logs.read" && log.runId === "p") await stall.opened;
      return result;
    });
    await delay(3000);
    const sweep = engineOn({ ...stalling, heads: store.heads }, graphs).sweep();
    await delay(10);
    return () => Promise.all([stall.open(), sweep]);
  }

  async function sweepsWake(store, graphs) {
    await delay(3000);
    const woken = [];
    await createEngine({ app: { graphs }, store, waker: { wake: async ({ runId }) => woken.push(runId) } }).sweep();
    return woken.includes("p");
  }

  test("a letter is read by one that last saw the parent before it began to wait", async () => {
    const [store, graphs] = [memoryStore(), [parentOf(starting()), numbered]];
    const [first, second] = [engineOn(store, graphs), engineOn(store, graphs)];
    await first.operations.start("parent", { runId: "p" }, by);
    await drive(second, "p");
    await drive(second, ...(await awaited(second)));
    await drive(first, "p");
    expect(await statusOf(second)).toBe("completed");
  });

  test("a slow sweep of a failed parent leaves the letters due that come after its redrive", async () => {
    let tries = 0;
    const failsOnce = action(() => (tries++ === 0 ? Promise.reject(new Error("Not yet.")) : undefined));
    const all = parallel({ a: starting(), b: starting(), c: failsOnce });
    const [store, graphs] = [memoryStore(), [parentOf(all), numbered]];
    const engine = engineOn(store, graphs);
    await engine.operations.start("parent", { runId: "p" }, by);
    await drive(engine, "p");
    expect(await statusOf(engine)).toBe("failed");
    const [a, b] = (await engine.operations.list({ graph: "account" })).runs.map(({ id }) => id);
    await drive(engine, a);
    const finish = await stalledSweep(store, graphs);
    await engine.operations.redrive("p", {}, by);
    await drive(engine, "p");
    await drive(engine, b);
    await finish();
    expect(await sweepsWake(store, graphs)).toBe(true);
  });

  test("a slow sweep of an erased parent's mailbox keeps the letters of a new run with its id", async () => {
    const [store, graphs] = [memoryStore(), [parentOf(starting()), numbered]];
    const engine = engineOn(store, graphs);
    const letter = JSON.stringify({ kind: "done", about: "old", at: 0, value: {} });
    await store.boxes.put("!mail-p", { key: "letter-old", body: letter, dueAt: 0 });
    const finish = await stalledSweep(store, graphs);
    await drive(engine, ...(await begin(engine)));
    await finish();
    await drive(engine, "p");
    expect(await statusOf(engine)).toBe("completed");
  });

  test("an erased child stays erased, though a delete of its parent failed half way", async () => {
    const [store, graphs] = [memoryStore(), [parentOf(starting()), numbered]];
    const engine = engineOn(store, graphs);
    const [id] = await begin(engine);
    await engine.operations.cancel(id, {}, by);
    await drive(engine, "p");
    const failing = { ...store, logs: { ...store.logs, append: () => Promise.reject(new Error("Down.")) } };
    await Promise.allSettled([engineOn(failing, graphs).operations.delete("p", by), delay(5000)]);
    await Promise.all([engine.operations.delete(id, by), delay(200_000)]);
    await engine.sweep();
    await engine.operations.redrive("p", {}, by);
    await drive(engine, "p");
    await refusal(engine.operations.get(id), "unknown_run");
    expect((await engine.operations.get("p")).error.message).toMatch(/starts only once/);
  });
});

describe("is refused before any run", () => {
  test.each([
    ["a graph that is not in the app", [parentOf(starting())], /Add graph "account" to the app/],
    [
      "an input that the child does not take",
      [parentOf(starting({ input: ["vendor", "secret"] })), asking],
      /does not take "secret"/,
    ],
    ["a required field that is left out", [parentOf(starting({ input: [] })), asking], /needs "vendor"/],
  ])("%s", (_, graphs, message) => expect(() => defineApp({ graphs })).toThrow(message));

  test("a field that cannot hold the outcome", () => {
    expect(() => parentOf(starting({ into: "accountId" }))).toThrow(/a field for an object/);
    expect(() => parentOf(starting({ wait: false }))).toThrow(/a field for a string/);
  });

  test("an append field whose items cannot be the outcome", () => {
    const into = (item, wait) => () =>
      line("parent", { all: append(item) }, { a: child("account", { into: "all", wait }) });
    expect(into(z.string(), true)).toThrow(/"all" gets the child's state, which is an object/);
    expect(into(z.object({}), false)).toThrow(/"all" gets the child's id, which is a string/);
    for (const wait of [true, false])
      for (const item of [z.unknown(), z.union([z.string(), z.object({ a: z.number() })])])
        expect(into(item, wait)).not.toThrow();
  });

  test("a pool that no node would take", () => {
    const pool = { name: "bank", size: 2 };
    const mapping = (node) => () =>
      line(
        "parent",
        { all: z.array(z.string()) },
        { each: map({ over: "all", run: line("one", {}, { node }), pool }) },
      );
    expect(mapping(child("account"))).toThrow(/no action node.*the child graph's own nodes/);
    expect(mapping(sleep(1))).toThrow(/no action node.*the nodes that do the work/);
    expect(() => parentOf(starting({ pool }))).toThrow(/the child graph's own nodes/);
  });

  test("a map whose graph lacks the field for its item", () => {
    const all = { all: z.array(z.string()) };
    expect(() => line("parent", all, { each: map({ over: "all", run: numbered }) })).toThrow(/set itemInto: "vendor"/);
    expect(() => line("parent", all, { numbered })).toThrow(/give it a default\.(?! If)/);
  });

  test.each([
    ["child", starting(), /not child\(…\)\. Put that node in a graph of its own.*itemInto/],
    ["sleep", sleep(1), /not sleep\(…\)\. Put that node in a graph/],
    ["action", action(() => {}), /its options to the map/],
  ])("a map that is given %s() to run", (_, run, message) => {
    expect(() => line("parent", { all: z.array(z.string()) }, { each: map({ over: "all", run }) })).toThrow(message);
  });

  test("a submitted spec", () => {
    const { spec } = line("parent", {}, { opening: child("account") });
    expect(compileGraph(spec).nodes.get("opening").spec).toMatchObject({ kind: "child", graph: "account" });
    expect(() => compileSubmitted(spec, {})).toThrow(/may not start child runs/);
  });
});

test("a runtime that has only the child's graph leaves the parent to one that has both", async () => {
  const [store, graphs, errors] = [memoryStore(), [parentOf(starting()), asking], []];
  const { id, started } = await waiting(graphs, { store, sweepMs: Infinity });
  const observer = { log: (level, message) => level === "error" && errors.push(message), metric() {} };
  await answer(open(asking, { store, observer }), started, true);
  await delay(60_000);
  expect(errors).toEqual([]);
  await reaches(open(graphs, { store }), id, "completed");
});
