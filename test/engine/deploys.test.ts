import { append, approval, interrupt, map, memoryStore, signal, sum } from "milepost";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { deployOutcomeOf } from "../../shared/engine/operations/deploy-check.ts";
import { createLocalEngine } from "../../shared/engine/runtime/in-process-engine.ts";
import { answer, eventsOfType, line, open, reaches, refusal } from "./setup.ts";

const ask = () => interrupt("?");
const report = (state, { resume }) => ({ log: [{ ...state, log: undefined, resume }] });
const log = append(z.unknown());
const v1 = line("g", { dollars: z.number().default(2), log }, { ask, pay: report });

/** A run paused on `before`, and a way to deploy other graphs over it. */
async function pausedOn(before, input) {
  const store = memoryStore();
  let runtime = open(before, { store });
  const run = await runtime.run("g", { input });
  async function deploy(graphs) {
    await runtime.close();
    runtime = open(graphs, { store });
    return runtime;
  }
  async function check(graph) {
    const { operations } = createLocalEngine({ app: { graphs: [before] }, store, sweepMs: Infinity });
    return deployOutcomeOf({ graphs: [graph] }, JSON.parse(JSON.stringify(await operations.export(run.id))));
  }
  return { run, deploy, check, history: await runtime.history(run.id) };
}

test("state and history read the same with other reducers and defaults, or no graph at all", async () => {
  const { run, deploy, history } = await pausedOn(
    line("g", { n: sum(), d: z.number().default(1) }, { a: () => ({ n: 2 }), b: () => ({ n: 3 }), ask }),
  );
  for (const graphs of [[line("g", { n: z.number().default(9), d: z.number().default(7) }, { ask })], []]) {
    const runtime = await deploy(graphs);
    expect([await runtime.get(run.id), await runtime.history(run.id)]).toEqual([run, history]);
  }
});

test("new fields, nested defaults and nodes are adopted, as an entry in the history", async () => {
  const { run, deploy, check } = await pausedOn(
    line("g", { user: z.object({ a: z.number(), old: z.number() }), log }, { ask, pay: report }),
    { user: { a: 1, old: 2 } },
  );
  const v2 = line(
    "g",
    { user: z.object({ a: z.number(), b: z.number().default(5) }), added: z.string().default("new"), log },
    { ask, pay: report, extra: () => ({ log: ["extra"] }) },
  );
  expect(await check(v2)).toEqual({ outcome: "continue" });
  const runtime = await deploy(v2);
  expect((await answer(runtime, run, 1)).state.log).toEqual([
    { user: { a: 1, old: 2, b: 5 }, added: "new", resume: 1 },
    "extra",
  ]);
  expect(await eventsOfType(runtime, run.id, "graph_adopted")).toMatchObject([
    { from: run.shape, to: v2.hash, migrated: false },
  ]);
});

describe("migrations", () => {
  const toCents = {
    version: 2,
    renameFields: { dollars: "cents" },
    renameNodes: { pay: "payOut" },
    state: ({ cents }) => ({ cents: cents * 100 }),
  };
  const v2 = line(
    "g",
    { cents: z.number().default(0), log },
    { ask, payOut: ask, last: report },
    { migrations: [toCents] },
  );

  test("they chain across deploys, and apply once", async () => {
    const { run, deploy, check } = await pausedOn(v1);
    const migrations = [toCents, { version: 3, dropFields: ["cents"], state: ({ cents }) => ({ label: `${cents}c` }) }];
    const v3 = line("g", { label: z.string(), log }, { ask, payOut: ask, last: report }, { migrations });
    expect(await check(v3)).toEqual({ outcome: "migrate" });
    const next = await answer(await deploy(v3), run, 1);
    const v4 = line(
      "g",
      { label: z.string(), log },
      { ask, payOut: ask, last: report, more: () => {} },
      { migrations },
    );
    expect((await answer(await deploy(v4), next, 2)).state.log).toEqual([{ label: "200c", resume: 2 }]);
  });

  test("a rollback past a rewritten state blocks instead of misreading it", async () => {
    const same = (migrations) =>
      line("g", { amount: z.number().default(2) }, { ask, again: ask, last: () => {} }, { migrations });
    const { run, deploy } = await pausedOn(same(undefined));
    const cents = same([{ version: 2, state: ({ amount }) => ({ amount: amount * 100 }) }]);
    const next = await answer(await deploy(cents), run, 1);
    expect((await answer(await deploy(same(undefined)), next, 1)).status).toBe("blocked");
    expect((await reaches(await deploy(cents), run.id, "completed")).state.amount).toBe(200);
  });

  test("a missing link in the chain blocks", async () => {
    const { check } = await pausedOn(v1);
    const v3 = line(
      "g",
      { dollars: z.number().default(2), log },
      { ask, pay: report },
      { migrations: [{ version: 3, state: () => ({}) }] },
    );
    expect((await check(v3)).error.message).toContain("migration to version 2");
    expect((await check(v2)).outcome).toBe("migrate");
  });

  test("they reach branches in flight and branches that have finished", async () => {
    const items = z.array(z.number());
    const spend =
      (key) =>
      (_, { item }) =>
        item > 1 ? interrupt("?", { [key]: item, log: [item] }) : { [key]: item, log: [item] };
    const before = line("g", { items, dollars: sum(), log }, { each: map({ over: "items", run: spend("dollars") }) });
    const after = line(
      "g",
      { list: items, cents: sum(), log },
      { all: map({ over: "list", run: spend("cents") }) },
      {
        migrations: [{ ...toCents, renameFields: { dollars: "cents", items: "list" }, renameNodes: { each: "all" } }],
      },
    );
    const { run, deploy } = await pausedOn(before, { items: [1, 2], dollars: 10, log: [0] });
    expect((await answer(await deploy(after), run, true)).state).toEqual({ list: [1, 2], cents: 1300, log: [0, 1, 2] });
  });

  test("a subgraph has migrations of its own", async () => {
    const parent = (child) => line("g", { log }, { child });
    const { run, deploy, check } = await pausedOn(
      parent(line("c", { dollars: z.number().default(2), log }, { ask, pay: report })),
    );
    const child = (rest) => line("c", { cents: z.number().default(0), log }, { ask, payOut: report }, rest);
    expect((await check(parent(child()))).outcome).toBe("block");
    expect((await answer(await deploy(parent(child({ migrations: [toCents] }))), run, 1)).state.log).toEqual([
      { cents: 200, resume: 1 },
    ]);
  });
});

test("an open approval's link shows, and takes, the deployed form", async () => {
  const form = (shape) => line("g", { reply: z.object(shape).optional() }, { ask: approval({ into: "reply" }) });
  const { run, deploy } = await pausedOn(form({ ok: z.boolean() }));
  const runtime = await deploy(form({ ok: z.boolean(), team: z.string() }));
  const token = (await runtime.createLink(run.id, { interruptId: run.interrupts[0].id })).url.split("/").at(-1);
  expect((await runtime.viewLink(token)).interrupt.answer.required).toEqual(["ok", "team"]);
  expect((await runtime.get(run.id)).shape).toBe(run.shape);
  await runtime.answerLink(token, { ok: true, team: "a" });
  expect((await runtime.wait(run.id)).state.reply).toEqual({ ok: true, team: "a" });
});

test("a kept signal is renamed or dropped only by a migration", async () => {
  const waiting = (name, change) =>
    line(
      "g",
      { got: z.string().default("") },
      { ask, wait: signal(name, { into: "got" }) },
      { migrations: change && [{ version: 2, ...change }] },
    );
  const { run, deploy, check } = await pausedOn(waiting("shipped"));
  await (await deploy(waiting("shipped"))).signal(run.id, "shipped", { value: "early" });
  expect((await check(waiting("delivered"))).error.message).toContain('signal "shipped"');
  expect((await check(waiting("delivered", { dropSignals: ["shipped"] }))).outcome).toBe("migrate");
  const runtime = await deploy(waiting("delivered", { renameSignals: { shipped: "delivered" } }));
  expect((await answer(runtime, run, 1)).state.got).toBe("early");
});

describe("blocking", () => {
  test.each([
    ['node "pay"', [line("g", { dollars: z.number().default(2), log }, { ask, other: report })]],
    ['field "dollars"', [line("g", { log }, { ask, pay: report })]],
    ['field "dollars"', [line("g", { dollars: z.number().min(5).default(5), log }, { ask, pay: report })]],
    ['Field "added"', [line("g", { dollars: z.number().default(2), added: z.string(), log }, { ask, pay: report })]],
  ])("names %s, leaves the run whole, and keeps its answer for the next deploy that fits", async (cause, graphs) => {
    const { run, deploy } = await pausedOn(v1);
    const runtime = await deploy(graphs);
    const blocked = await answer(runtime, run, "kept");
    expect(blocked).toMatchObject({ status: "blocked", state: run.state });
    expect(blocked.error.message).toContain(cause);
    await refusal(answer(runtime, run, "other"), "already_settled");
    expect((await reaches(await deploy(v1), run.id, "completed")).state.log).toEqual([{ dollars: 2, resume: "kept" }]);
  });

  test("a deployment blocks a run whose graph is gone, and keeps its answer", async () => {
    const store = memoryStore();
    const run = await open(v1, { store, sweepMs: Infinity }).run("g");
    const { operations } = createLocalEngine({ app: { graphs: [] }, store, sweepMs: Infinity });
    const blocked = await operations.resume(
      run.id,
      { interruptId: run.interrupts[0].id, value: "kept" },
      { via: "api" },
    );
    expect(blocked).toMatchObject({ status: "blocked", error: { message: expect.stringContaining('Graph "g"') } });
    expect((await reaches(open(v1, { store }), run.id, "completed")).state.log).toEqual([
      { dollars: 2, resume: "kept" },
    ]);
  });

  test("making a link, which puts off the sweeper's look, unblocks a run that fits again", async () => {
    const store = memoryStore();
    const before = line("g", { got: z.string().default("") }, { ask, wait: signal("go", { into: "got" }) });
    const run = await open(before, { store, sweepMs: Infinity }).run("g");
    const deploy = (...graphs) => createLocalEngine({ app: { graphs }, store, sweepMs: Infinity }).operations;
    await deploy().signal(run.id, "go", { value: "x" }, { via: "api" });
    const back = deploy(before);
    expect((await back.get(run.id)).status).toBe("blocked");
    await back.createLink(run.id, { interruptId: run.interrupts[0].id }, { via: "api" });
    expect((await back.get(run.id)).status).toBe("paused");
  });

  test("a blocked run checks and keeps a signal, and can be cancelled", async () => {
    const before = line("g", { got: z.string().default("") }, { wait: signal("go", { into: "got" }) });
    const broken = line("g", {}, { other: ask });
    const [kept, dropped] = [await pausedOn(before), await pausedOn(before)];
    const runtime = await kept.deploy(broken);
    await refusal(runtime.signal(kept.run.id, "go", { value: 1 }), "invalid_signal");
    expect(await runtime.signal(kept.run.id, "go", { value: "x" })).toMatchObject({
      status: "blocked",
      state: { got: "" },
    });
    expect((await reaches(await kept.deploy(before), kept.run.id, "completed")).state.got).toBe("x");
    expect((await (await dropped.deploy(broken)).cancel(dropped.run.id)).status).toBe("cancelled");
  });
});

test("a link from 30 deploys ago still finishes its run", async () => {
  const version = (n) =>
    line(
      "g",
      { ok: z.boolean().default(false), kept: z.string(), [`v${n}`]: z.number().default(n) },
      { ask: approval({ into: "ok" }), [`step${n}`]: () => {} },
    );
  const { run, deploy } = await pausedOn(
    line("g", { ok: z.boolean().default(false), kept: z.string() }, { ask: approval({ into: "ok" }) }),
    { kept: "saved" },
  );
  let runtime = await deploy(version(0));
  const { url } = await runtime.createLink(run.id, { interruptId: run.interrupts[0].id });
  for (let n = 1; n <= 30; n++) runtime = await deploy(version(n));
  await runtime.answerLink(url.split("/").at(-1), true);
  expect(await runtime.wait(run.id)).toMatchObject({
    status: "completed",
    state: { ok: true, kept: "saved", v30: 30 },
  });
});

describe("a migration converts what the run has been given and has not used", () => {
  const amount = z.number().default(0);
  const toCents = { version: 2, renameFields: { dollars: "cents" }, state: ({ cents }) => ({ cents: cents * 100 }) };

  test("an answer that came while it was blocked", async () => {
    const graph = (into, rest) => line("g", { [into]: amount }, { ask: approval({ into }) }, rest);
    const { run, deploy } = await pausedOn(graph("dollars"));
    expect((await answer(await deploy(graph("cents")), run, 5)).status).toBe("blocked");
    const runtime = await deploy(graph("cents", { migrations: [toCents] }));
    expect((await reaches(runtime, run.id, "completed")).state).toEqual({ cents: 500 });
  });

  test.each([
    ["the run's", (into, rest) => line("g", { [into]: amount, log }, { ask, ...taking(into) }, rest)],
    [
      "a subgraph's",
      (into, rest) => line("g", { log }, { ask, child: line("c", { [into]: amount, log }, taking(into), rest) }),
    ],
  ])("a signal that is kept for %s field", async (whose, graph) => {
    const { run, deploy } = await pausedOn(graph("dollars"), whose === "the run's" ? { dollars: 5 } : {});
    await (await deploy(graph("dollars"))).signal(run.id, "paid", { value: 5 });
    const runtime = await deploy(graph("cents", { migrations: [toCents] }));
    expect((await answer(runtime, run, true)).state.log).toEqual([500]);
  });

  function taking(into) {
    return { wait: signal("paid", { into }), note: (state) => ({ log: [state[into]] }) };
  }
});
