import { action, approval, defineGraph, fail, memoryStore, route, signal } from "milepost";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { createContext } from "../../shared/engine/journal/context.ts";
import { listVisible } from "../../shared/engine/operations/list.ts";
import { start } from "../../shared/engine/operations/start.ts";
import { answer, delay, eventually, gate, intercepted, line, open, reaches } from "./setup.ts";

const state = { email: z.string().optional(), order: z.number().optional(), fate: z.string().default("") };
const graphOf = (id, options = { lookup: ["email", "order"] }) =>
  defineGraph(id, {
    state,
    nodes: { wait: signal("go", { into: "fate" }), refuse: fail({ code: "refused" }) },
    edges: {
      start: "wait",
      wait: route(({ fate }) => (fate === "fail" ? "bad" : "good"), { bad: "refuse", good: "end" }),
    },
    ...options,
  });
const shop = graphOf("shop");

const idsIn = async (runtime, options) => (await runtime.list(options)).runs.map(({ id }) => id);
const finish = (runtime, id, value = "") => runtime.signal(id, "go", { value }).then(() => runtime.wait(id));

async function paged(runtime, options) {
  const ids = [];
  for (let cursor: string | undefined; ; ) {
    const page = await runtime.list({ ...options, cursor });
    ids.push(...page.runs.map(({ id }) => id));
    if (!page.cursor) return ids;
    expect(page.runs).toHaveLength(options.limit);
    cursor = page.cursor;
  }
}

/** Operations that wake nothing, so only the writer can have made a run findable. */
const undispatched = (store, graphs = [shop]) =>
  createContext({ app: { graphs }, store, waker: { wake: async () => {} } });

describe("find", () => {
  test("matches a whole value in any case, and a number as text", async () => {
    const runtime = open(shop);
    await runtime.run("shop", { runId: "a", input: { email: "Straße@ΟΔΌΣ.é", order: 17 } });
    for (const find of ["STRASSE@οδός.É", "STRAẞE@οδόσ.e\u0301", "17"])
      expect(await idsIn(runtime, { find })).toEqual(["a"]);
    for (const find of ["Straße", "1", "17 ", "undefined"]) expect(await idsIn(runtime, { find })).toEqual([]);
    expect((await runtime.list()).runs[0].fields).toEqual({ email: "Straße@ΟΔΌΣ.é", order: 17 });
  });

  test("matches a long value whole, though lists clip it", async () => {
    const runtime = open(shop);
    const long = "😀".repeat(1000);
    for (const runId of ["a", "b"]) await runtime.run("shop", { runId, input: { email: long + runId } });
    const { runs } = await runtime.list({ find: `${long}A` });
    expect(runs).toMatchObject([{ id: "a", fields: { email: `${"😀".repeat(200)}…` } }]);
  });

  test("matches an id in any case, in a graph that declares nothing, and in order among other matches", async () => {
    const runtime = open([shop, graphOf("plain", {})]);
    const spellings = ["ord-x1", "ORD-X1", "Ord-x1", "oRd-X1"];
    for (const runId of spellings) {
      await runtime.run("plain", { runId });
      await delay(5);
      await runtime.run("shop", { runId: `of-${runId}`, input: { email: runId } });
      await delay(5);
    }
    const expected = spellings.flatMap((id) => [id, `of-${id}`]).reverse();
    for (const limit of [1, 3, 100]) expect(await paged(runtime, { find: "OrD-x1", limit })).toEqual(expected);
    expect(await idsIn(runtime, { find: "ord-x1", graph: "plain", status: "sleeping" })).toEqual(
      spellings.toReversed(),
    );
  });

  test("works before any dispatcher has seen the run", async () => {
    const store = memoryStore();
    const context = undispatched(store);
    await start(context, "shop", { runId: "a", input: { order: 1 } }, { via: "library" });
    expect((await listVisible(context, { find: "1" })).runs).toMatchObject([{ id: "a", fields: { order: 1 } }]);
  });

  test("follows a value that changes or is cleared while a long node runs", async () => {
    const slow = gate();
    const nodes = { change: action(() => ({ email: "new", order: undefined })), slow: action(() => slow.opened) };
    const runtime = open(line("g", state, nodes, { lookup: ["email", "order"] }), { sweepMs: Infinity });
    await runtime.start("g", { runId: "a", input: { email: "old", order: 1 } });
    await delay(100);
    const found = await Promise.all(["new", "old", "1"].map((find) => idsIn(runtime, { find })));
    expect(found).toEqual([["a"], [], []]);
    expect((await runtime.list()).runs[0].fields).toEqual({ email: "new" });
    slow.open();
  });

  test("never gives a run by a value that it has lost, and catches up once its rows can be written", async () => {
    let isDown = false;
    const store = intercepted(memoryStore(), (name, _, call) =>
      isDown && name === "heads.putLookup" ? Promise.reject(new Error("down")) : call(),
    );
    const nodes = { ask: signal("go", { into: "email" }), wait: signal("end", { into: "fate" }) };
    const runtime = open(line("g", state, nodes, { lookup: ["email"] }), { store });
    await runtime.run("g", { runId: "a", input: { email: "old" } });
    isDown = true;
    await finish(runtime, "a", "new");
    expect(await idsIn(runtime, { find: "old" })).toEqual([]);
    isDown = false;
    await eventually(async () => expect(await idsIn(runtime, { find: "new" })).toEqual(["a"]));
  });

  test("follows a fork's and a redrive's patch", async () => {
    const runtime = open(shop);
    await runtime.run("shop", { runId: "a", input: { email: "first" } });
    await finish(runtime, "a", "fail");
    await runtime.fork("a", { runId: "b", step: 0, patch: { email: "forked" } });
    await runtime.redrive("a", { patch: { email: "redriven" } });
    const found = await Promise.all(["first", "forked", "redriven"].map((find) => idsIn(runtime, { find })));
    expect(found).toEqual([[], ["b"], ["a"]]);
  });

  test("follows a deploy that adds or drops lookup, for a run that only waits", async () => {
    const store = memoryStore();
    const before = open(graphOf("shop", {}), { store });
    await before.run("shop", { runId: "a", input: { email: "x" } });
    await before.close();
    for (const [graph, expected] of [
      [shop, ["a"]],
      [graphOf("shop", {}), []],
    ]) {
      const runtime = open(graph, { store });
      await eventually(async () => expect(await idsIn(runtime, { find: "x" })).toEqual(expected));
      await runtime.close();
    }
  });

  test("leaves no row of an erased run, and a new run with its id has only its own", async () => {
    const store = memoryStore();
    const terms = [];
    const watched = intercepted(store, (name, [row], call) => {
      if (name === "heads.putLookup") terms.push(row.term);
      return call();
    });
    const runtime = open(shop, { store: watched });
    await runtime.run("shop", { runId: "aB", input: { email: "x", order: 1 } });
    await finish(runtime, "aB");
    await runtime.delete("aB");
    expect(terms).toHaveLength(2);
    for (const term of [undefined, ...terms]) expect((await store.heads.list({ term, limit: 5 })).items).toEqual([]);
    await runtime.run("shop", { runId: "aB", input: { email: "y" } });
    expect([await idsIn(runtime, { find: "x" }), await idsIn(runtime, { find: "y" })]).toEqual([[], ["aB"]]);
  });

  test("shows no trace of a match in a hidden field or graph", async () => {
    const store = memoryStore();
    const context = undispatched(store, [shop, graphOf("hidden")]);
    const by = { via: "api", endUser: "ann" };
    await start(context, "shop", { runId: "1", input: { email: "7" } }, by);
    await start(context, "hidden", { runId: "2", input: { order: 7 } }, by);
    await delay(5);
    await start(context, "shop", { runId: "myRun", input: { order: 7, email: "secret" } }, by);
    const visible = async ({ graph }) => (graph === "shop" ? new Map([["order", "order"]]) : undefined);
    const page = await listVisible(context, { owner: "ann", find: "7", limit: 1 }, visible);
    expect([page.cursor, page.runs.map(({ fields }) => fields)]).toEqual([undefined, [{ order: 7 }]]);
    expect(await listVisible(context, { owner: "ann", find: "MYRUN" }, visible)).toEqual(page);
    expect(await listVisible(context, { owner: "Ann", find: "myRun" }, visible)).toEqual({ runs: [] });
  });
});

describe("a list by status", () => {
  test("has the latest change first, takes since, and says why a run failed", async () => {
    const runtime = open(shop);
    for (const runId of ["old", "new"]) await runtime.run("shop", { runId }).then(() => delay(1000));
    await finish(runtime, "new", "fail").then(() => delay(1000));
    const { updatedAt: since } = await finish(runtime, "old", "fail");
    expect([await idsIn(runtime, { status: "failed" }), await idsIn(runtime, {})]).toEqual([
      ["old", "new"],
      ["new", "old"],
    ]);
    const { runs } = await runtime.list({ status: "failed", since });
    expect(runs.map(({ id, error }) => [id, error])).toEqual([["old", { code: "refused", node: "refuse" }]]);
  });

  test("leaves the inbox in the order of the runs' starts", async () => {
    const nodes = { one: approval({ question: "1?", into: "ok" }), two: approval({ question: "2?", into: "ok" }) };
    const runtime = open(line("g", { ok: z.boolean().default(false) }, nodes));
    const old = await runtime.run("g", { runId: "old" });
    await delay(1000).then(() => runtime.run("g", { runId: "new" }));
    await delay(1000).then(() => answer(runtime, old, true));
    await reaches(runtime, "old", "paused");
    expect(await idsIn(runtime, { status: "paused" })).toEqual(["old", "new"]);
    expect((await runtime.inbox()).items.map(({ runId }) => runId)).toEqual(["new", "old"]);
  });
});

describe("among many runs", () => {
  async function crowd(count) {
    const graphs = [shop, graphOf("rare")];
    const store = memoryStore();
    const read = { rows: 0 };
    function counting(page) {
      read.rows += page.items.length;
      return page;
    }
    const counted = intercepted(store, (name, _, call) => (name === "heads.list" ? call().then(counting) : call()));
    const runtime = open(graphs, { store: counted, sweepMs: Infinity });
    const context = undispatched(store, graphs);
    const runs = [];
    for (let n = 0; n < count; n++) {
      const [graph, owner, email] = [
        n < 4 ? "rare" : "shop",
        n < 9 ? "few" : `many${n % 2}`,
        n % 500 < 3 ? "odd" : "same",
      ];
      const { run } = await start(context, graph, { input: { email } }, { via: "api", endUser: owner });
      runs.push({ id: run.id, graph, owner, find: email, status: n % 3 ? "completed" : "failed", at: Date.now() });
      await delay(1);
    }
    for (const run of runs.toSorted((a, b) => (a.at % 7) - (b.at % 7))) {
      run.endedAt = Date.parse((await finish(runtime, run.id, run.status === "failed" ? "fail" : "")).updatedAt);
      await delay(1);
    }
    return { runtime, runs, read };
  }

  test("every mix of filters gives full pages in order, and a narrow one reads few rows", async () => {
    const { runtime, runs, read } = await crowd(700);
    const choices = {
      graph: ["rare", "shop"],
      owner: ["few", "many1"],
      find: ["odd", "same"],
      status: ["completed"],
      since: [runs[5].at, runs[5].endedAt].map((at) => new Date(at).toISOString()),
    };
    const mixes = Object.entries(choices).reduce(
      (all, [name, values]) => all.flatMap((mix) => [mix, ...values.map((value) => ({ ...mix, [name]: value }))]),
      [{}],
    );
    for (const mix of mixes) {
      const { since, ...rest } = mix;
      const timeOf = (run) => (mix.status ? run.endedAt : run.at);
      const expected = runs
        .filter((run) => Object.entries(rest).every(([name, value]) => run[name] === value))
        .filter((run) => !since || timeOf(run) >= Date.parse(since))
        .sort((a, b) => timeOf(b) - timeOf(a));
      const limit = expected.length > 20 ? 150 : 2;
      expect(await paged(runtime, { ...mix, limit }), JSON.stringify(mix)).toEqual(expected.map(({ id }) => id));
      read.rows = 0;
      await runtime.list({ ...mix, limit: 2 });
      const isNarrow = mix.graph === "rare" || mix.owner === "few" || mix.find === "odd";
      if (isNarrow) expect(read.rows, JSON.stringify(mix)).toBeLessThan(450);
    }
  });
});
