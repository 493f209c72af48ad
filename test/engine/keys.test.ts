import {
  approval,
  child,
  defineApp,
  defineGraph,
  fail,
  interrupt,
  map,
  memoryStore,
  parallel,
  route,
  signal,
} from "milepost";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { createContext } from "../../shared/engine/journal/context.ts";
import { claimName } from "../../shared/engine/journal/keys.ts";
import { redrive } from "../../shared/engine/operations/redrive.ts";
import { start } from "../../shared/engine/operations/start.ts";
import { answer, delay, eventually, gate, intercepted, line, open, reaches, refusal } from "./setup.ts";

const state = { vendor: z.string().optional(), email: z.string().optional(), fate: z.string().default("") };
const graphOf = (options = { key: "vendor" }, id = "onboard", fields = state) =>
  defineGraph(id, {
    state: fields,
    nodes: { wait: signal("go", { into: "fate" }), refuse: fail({ code: "refused" }) },
    edges: {
      start: "wait",
      wait: route(({ fate }) => (fate === "fail" ? "bad" : "good"), { bad: "refuse", good: "end" }),
    },
    ...options,
  });
const onboard = graphOf();

const begin = (runtime, runId, vendor = "acme") => runtime.run("onboard", { runId, input: { vendor } });
const finish = (runtime, id, value = "") => runtime.signal(id, "go", { value }).then(() => runtime.wait(id));
const heldBy = (promise, runId) => expect(promise).rejects.toMatchObject({ code: "key_in_use", runId });
const claimOn = (store, key = "acme") => store.records.get(claimName({ graph: "onboard" }, key));

/** A process of its own that moves no run. */
const writer = (store) =>
  createContext({ app: defineApp({ graphs: [onboard] }), store, waker: { wake: async () => {} } });
const startIn = (store, runId, by = { via: "api" }) =>
  start(writer(store), "onboard", { runId, input: { vendor: "acme" } }, by);

/** A store whose first append waits until the test lets it go on. */
function stalling(store) {
  const [arrived, allowed] = [gate(), gate()];
  const stalled = intercepted(store, (name, _, call) => {
    if (name !== "logs.append") return call();
    arrived.open();
    return allowed.opened.then(call);
  });
  return { stalled, arrived: arrived.opened, allow: allowed.open };
}

describe("a key", () => {
  test.each([
    ["completes", (runtime) => finish(runtime, "a")],
    ["fails", (runtime) => finish(runtime, "a", "fail")],
    ["is cancelled", (runtime) => runtime.cancel("a")],
  ])("refuses a second run, and leaves no trace of it, until the first %s", async (_, end) => {
    const store = memoryStore();
    const runtime = open(onboard, { store });
    await begin(runtime, "a");
    await heldBy(begin(runtime, "b"), "a");
    await heldBy(begin(runtime, undefined), "a");
    expect(await store.heads.get("b")).toBeUndefined();
    expect((await begin(runtime, "a")).id).toBe("a");
    await end(runtime);
    await begin(runtime, "b");
    await heldBy(begin(runtime, "c"), "b");
    expect((await begin(runtime, "a")).id).toBe("a");
  });

  test("is held while the undo path runs", async () => {
    const nodes = { wait: signal("go", { into: "fate" }), undo: signal("undone", { into: "fate" }) };
    const runtime = open(line("onboard", state, nodes, { key: "vendor", onCancel: "undo", edges: { wait: "end" } }));
    await begin(runtime, "a");
    await runtime.cancel("a");
    await heldBy(begin(runtime, "b"), "a");
  });

  test("is any text of up to 1,000 bytes, in which case counts", async () => {
    const runtime = open(onboard);
    for (const [index, key] of ["acme", "Acme", " acme", "", "a/b#\0", "é", "e\u0301", "😀".repeat(250)].entries()) {
      await begin(runtime, `run-${index}`, key);
      await heldBy(begin(runtime, undefined, key), `run-${index}`);
    }
    await expect(begin(runtime, undefined, `${"😀".repeat(250)}x`)).rejects.toThrow(/up to 1000 bytes/);
    for (const runId of ["none", "neither"]) await runtime.run("onboard", { runId });
  });

  test("may be a number, and is of one graph and one owner", async () => {
    const store = memoryStore();
    const runtime = open([onboard, graphOf(undefined, "other", { ...state, vendor: z.unknown() })], { store });
    await runtime.run("other", { runId: "seven", input: { vendor: 7 } });
    await heldBy(runtime.run("other", { input: { vendor: "7" } }), "seven");
    await refusal(runtime.run("other", { input: { vendor: {} } }), "invalid_state_value");
    await begin(runtime, "a", "7");
    await begin(runtime, "b");
    for (const endUser of ["ann", "bo"]) {
      const { run } = await startIn(store, "mine", { via: "api", endUser });
      await heldBy(startIn(store, "too", { via: "api", endUser }), run.id);
    }
  });

  test("refuses a redrive or a fork while another run has it", async () => {
    const runtime = open(onboard);
    await begin(runtime, "a");
    await heldBy(runtime.fork("a", { step: 0 }), "a");
    await finish(runtime, "a", "fail");
    await runtime.fork("a", { step: 0, runId: "b" });
    await runtime.fork("a", { step: 0, runId: "b" });
    await heldBy(runtime.redrive("a"), "b");
    expect((await runtime.get("a")).status).toBe("failed");
    await finish(runtime, "b");
    await runtime.redrive("a");
  });

  test("costs one call of the store, and none in a graph without one", async () => {
    async function callsOf(graph) {
      const calls = [];
      const store = intercepted(memoryStore(), (name, [key], call) => {
        if (name.startsWith("records.") && key.startsWith("key/")) calls.push(name);
        return call();
      });
      const runtime = open(graph, { store });
      await begin(runtime, "a");
      await finish(runtime, "a");
      return calls;
    }
    expect(await callsOf(onboard)).toEqual(["records.swap"]);
    expect(await callsOf(graphOf({ lookup: ["vendor"] }))).toEqual([]);
  });

  test("is removed with its run, by a delete or by retention, but not from a later holder", async () => {
    const store = memoryStore();
    const runtime = open(onboard, { store, retentionMs: 30_000 });
    for (const runId of ["a", "b"]) await begin(runtime, runId).then(() => finish(runtime, runId));
    await begin(runtime, "c");
    await runtime.delete("a");
    await heldBy(begin(runtime, "d"), "c");
    await finish(runtime, "c");
    await runtime.delete("c");
    expect(await claimOn(store)).toBeUndefined();
    await begin(runtime, "e").then(() => finish(runtime, "e"));
    expect(await claimOn(store)).toBeDefined();
    await eventually(async () => expect(await claimOn(store)).toBeUndefined());
  });
});

describe("writers that race for a key", () => {
  test("leave one holder, whom each loser is told", async () => {
    const store = memoryStore();
    const results = await Promise.allSettled(Array.from({ length: 50 }, (_, index) => startIn(store, `r${index}`)));
    const winners = results.flatMap(({ value }) => value?.run.id ?? []);
    expect(winners).toHaveLength(1);
    expect(results.flatMap(({ reason }) => reason?.runId ?? [])).toEqual(Array(49).fill(winners[0]));
  });

  test("all succeed if they repeat one start", async () => {
    const store = memoryStore();
    const results = await Promise.all(Array.from({ length: 10 }, () => startIn(store, "a")));
    expect(results.filter(({ created }) => created)).toHaveLength(1);
    await heldBy(startIn(store, "b"), "a");
  });

  test("wait for one that has claimed and is about to append", async () => {
    const store = memoryStore();
    const { stalled, arrived, allow } = stalling(store);
    const first = startIn(stalled, "a");
    await arrived;
    await Promise.all([heldBy(startIn(store, "b"), "a"), delay(500).then(allow), first]);
  });

  test("shut out a start that has stalled since its claim", async () => {
    const store = memoryStore();
    const { stalled, arrived, allow } = stalling(store);
    const first = startIn(stalled, "a");
    await arrived;
    await startIn(store, "b");
    allow();
    await heldBy(first, "b");
    const runtime = open(onboard, { store });
    await refusal(runtime.get("a"), "unknown_run");
    await finish(runtime, "b");
    expect((await begin(runtime, "a")).status).toBe("sleeping");
  });

  test("shut out a redrive that has stalled, although its run reads as ended", async () => {
    const store = memoryStore();
    const runtime = open(onboard, { store, sweepMs: Infinity });
    await begin(runtime, "a").then(() => finish(runtime, "a", "fail"));
    const { stalled, arrived, allow } = stalling(store);
    const first = redrive(writer(stalled), "a", {}, { via: "api" });
    await arrived;
    await begin(runtime, "b");
    allow();
    await heldBy(first, "b");
  });

  test("know their own claim when its reply was lost", async () => {
    const store = memoryStore();
    const repeating = intercepted(store, (name, _, call) => (name === "records.swap" ? call().then(call) : call()));
    await startIn(repeating, "a");
    await heldBy(startIn(store, "b"), "a");
  });
});

describe("the key's field", () => {
  test("takes no new value from a resume, a redrive or a fork", async () => {
    const asking = defineGraph("onboard", {
      key: "vendor",
      state,
      nodes: { ask: (_, ctx) => (ctx.resume ? {} : interrupt("why")), refuse: fail({ code: "refused" }) },
      edges: { start: "ask", ask: "refuse" },
    });
    const runtime = open(asking);
    const run = await begin(runtime, "a");
    const refused = (promise) => expect(promise).rejects.toThrow(/"vendor" is the graph's key/);
    await refused(answer(runtime, run, true, { patch: { vendor: "other" } }));
    await answer(runtime, run, true, { patch: { vendor: "acme" } });
    await reaches(runtime, "a", "failed");
    for (const vendor of ["other", { $unset: true }]) {
      await refused(runtime.redrive("a", { patch: { vendor } }));
      await refused(runtime.fork("a", { step: 0, patch: { vendor } }));
    }
  });

  test.each([
    ["at the top", (node) => node],
    ["in a subgraph", (node) => line("middle", state, { inner: line("inner", state, { node }) })],
    ["in a map", (node) => map({ over: "items", run: node })],
    ["in a branch", (node) => parallel({ node, idle: () => {} })],
  ])("may be repeated but not changed by a node %s", async (_, placed) => {
    const node = ({ email, vendor }) => ({ vendor: email === "clear" ? undefined : (email ?? vendor) });
    const fields = { ...state, items: z.array(z.number()).default([1]) };
    const runtime = open(line("onboard", fields, { work: placed(node) }, { key: "vendor" }));
    expect((await begin(runtime, "a")).status).toBe("completed");
    for (const email of ["other", "clear"]) {
      expect(await runtime.run("onboard", { input: { vendor: "acme", email } })).toMatchObject({
        status: "failed",
        state: { vendor: "acme" },
        error: { code: "invalid_state_value", message: expect.stringContaining("is the graph's key") },
      });
    }
  });

  const writing = signal("go", { into: "vendor" });
  const inner = line("inner", state, { writing });
  test.each([
    ["nodes[0].into", { writing }, {}],
    ["nodes[0].approverInto", { ask: approval({ into: "fate", approverInto: "vendor" }) }, {}],
    ["nodes[0].branches.a.into", { both: parallel({ a: writing, b: () => {} }) }, {}],
    ["nodes[0].ref", { middle: line("middle", state, { inner }) }, {}],
    ["editable[0]", { idle: () => {} }, { editable: ["vendor"] }],
    ["input", { idle: () => {} }, { input: ["email"] }],
  ])("has no other writer than the input: %s", (path, nodes, options) => {
    expect(() => line("onboard", state, nodes, { key: "vendor", ...options })).toThrow(
      expect.objectContaining({ issues: [{ code: "unsuitable_field", path, message: expect.stringMatching(/key/) }] }),
    );
  });

  test("is not a field of the same name that a subgraph keeps to itself", async () => {
    const middle = line("middle", { email: state.email }, { inner });
    const runtime = open(line("onboard", state, { middle }, { key: "vendor" }));
    await begin(runtime, "a");
    expect(await finish(runtime, "a", "other")).toMatchObject({ status: "completed", state: { vendor: "acme" } });
  });
});

describe("a deploy", () => {
  async function deployed(before, after, runs = { a: "acme" }) {
    const store = memoryStore();
    const old = open(before, { store });
    for (const [runId, vendor] of Object.entries(runs))
      await old.run("onboard", { runId, input: { vendor, email: "e" } });
    await old.close();
    const runtime = open(after, { store });
    await delay(2000);
    return { runtime, store };
  }

  test("that adds a key gives it to one waiting run for each value, and lets the others go on", async () => {
    const { runtime, store } = await deployed(graphOf({}), onboard, { a: "acme", b: "acme", c: "bolt" });
    await heldBy(begin(runtime, "d"), expect.stringMatching(/^[ab]$/));
    await heldBy(begin(runtime, "d", "bolt"), "c");
    for (const runId of ["a", "b", "c"]) {
      expect((await finish(runtime, runId)).status).toBe("completed");
      await runtime.delete(runId);
    }
    expect([await claimOn(store), await claimOn(store, "bolt")]).toEqual([undefined, undefined]);
  });

  test("that adds a key refuses the redrive of an older run while another has it", async () => {
    const store = memoryStore();
    const old = open(graphOf({}), { store });
    await begin(old, "a").then(() => finish(old, "a", "fail"));
    await old.close();
    const runtime = open(onboard, { store });
    await begin(runtime, "b");
    await heldBy(runtime.redrive("a"), "b");
  });

  test("that makes another field the key frees the old value", async () => {
    const { runtime, store } = await deployed(onboard, graphOf({ key: "email" }));
    await heldBy(runtime.run("onboard", { input: { email: "e" } }), "a");
    await runtime.run("onboard", { input: { vendor: "acme", email: "other" } });
    await finish(runtime, "a").then(() => runtime.delete("a"));
    expect([await claimOn(store), await claimOn(store, "e")]).toEqual([undefined, undefined]);
  });

  test("that drops the key refuses nothing, and the claim still goes with its run", async () => {
    const { runtime, store } = await deployed(onboard, graphOf({}));
    await begin(runtime, "b");
    await finish(runtime, "a").then(() => runtime.delete("a"));
    expect(await claimOn(store)).toBeUndefined();
  });

  test("may rename the field", async () => {
    const { vendor: supplier, ...rest } = state;
    const migrations = [{ version: 2, renameFields: { vendor: "supplier" } }];
    const { runtime } = await deployed(
      onboard,
      graphOf({ key: "supplier", migrations }, "onboard", { ...rest, supplier }),
    );
    await heldBy(runtime.run("onboard", { input: { supplier: "acme" } }), "a");
    expect((await finish(runtime, "a")).status).toBe("completed");
  });

  test("blocks a run whose key a migration would change, and the run keeps the key", async () => {
    const migrations = [{ version: 2, state: ({ vendor }) => ({ vendor: vendor.toUpperCase() }) }];
    const { runtime } = await deployed(onboard, graphOf({ key: "vendor", migrations }), { a: "acme", b: "BOLT" });
    expect(await finish(runtime, "a")).toMatchObject({
      status: "blocked",
      error: { message: expect.stringContaining("would change its key") },
    });
    expect((await finish(runtime, "b")).status).toBe("completed");
    await heldBy(begin(runtime, "c"), "a");
  });
});

describe("a child whose key is in use", () => {
  const inUse = (holder) => ({
    code: "child_failed",
    message: expect.stringContaining(`Run "${holder}" has the same "vendor"`),
    cause: { code: "key_in_use" },
  });
  const starting = (options) => child("onboard", { input: ["vendor"], ...options });

  test.each([true, false])("fails its parent's node, which a redrive tries again (wait: %s)", async (wait) => {
    const runtime = open([onboard, line("parent", state, { opening: starting({ wait }) })]);
    await begin(runtime, "a");
    await runtime.start("parent", { runId: "p", input: { vendor: "acme" } });
    expect((await reaches(runtime, "p", "failed")).error).toMatchObject({ node: "opening", ...inUse("a") });
    await finish(runtime, "a");
    await runtime.redrive("p");
    await reaches(runtime, "p", wait ? "sleeping" : "completed");
    await eventually(async () => expect((await runtime.list({ graph: "onboard" })).runs).toHaveLength(2));
  });

  test("fails a parent that itself has the key", async () => {
    const runtime = open(line("onboard", state, { again: starting() }, { key: "vendor" }));
    await begin(runtime, "a");
    expect((await reaches(runtime, "a", "failed")).error).toMatchObject(inUse("a"));
  });

  test("fails a map whose children share it", async () => {
    const each = map({ over: "items", run: line("each", state, { opening: starting() }) });
    const runtime = open([onboard, line("parent", { ...state, items: z.array(z.number()) }, { each })]);
    await runtime.start("parent", { runId: "p", input: { vendor: "acme", items: [1, 2, 3] } });
    expect((await reaches(runtime, "p", "failed")).error).toMatchObject({ cause: { code: "key_in_use" } });
  });
});
