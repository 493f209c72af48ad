import { setTimeout as realDelay } from "node:timers/promises";
import { action, append, approval, child, defineGraph, map, parallel, signal, sleep } from "milepost";
import { crashTest, createTestRuntime, neverReturns, recordEffect } from "milepost/testing";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { DAY } from "./graphs.ts";

const offline = (): never => {
  throw new Error("The real service is not there.");
};

const account = defineGraph("account", {
  state: {
    vendor: z.string(),
    ok: z.boolean().optional(),
    deposit: z.number().optional(),
    number: z.string().optional(),
  },
  nodes: {
    review: approval({ into: "ok", timeoutMs: 30 * DAY }),
    payment: signal("paid", { into: "deposit" }),
    coolOff: sleep(14 * DAY),
    open: offline,
  },
  edges: { start: "review", review: "payment", payment: "coolOff", coolOff: "open", open: "end" },
});

const parentOf = (wait: boolean) =>
  defineGraph("onboarding", {
    state: { vendor: z.string().default("acme"), account: z.unknown() },
    nodes: { opening: child(account, { input: ["vendor"], into: "account", wait }), welcome: () => {} },
    edges: { start: "opening", opening: "welcome", welcome: "end" },
  });

const app = { graphs: [parentOf(true), account] };
const open = ({ vendor }) => ({ number: `${vendor}-1` });
const script = { answers: { review: true }, signals: { paid: 40 }, handlers: { open } };
const opened = { vendor: "acme", ok: true, deposit: 40, number: "acme-1" };

describe("a child run", () => {
  test("gets the script and the swapped handlers, and finish skips its sleep", async () => {
    const runtime = createTestRuntime(app, { ...script, now: 0 });
    const { id, status, awaiting } = await runtime.run("onboarding");
    expect(status).toBe("sleeping");
    expect(await runtime.get(awaiting[0].child)).toMatchObject({ status: "sleeping", state: { deposit: 40 } });
    expect(await runtime.finish(id)).toMatchObject({ status: "completed", state: { account: opened } });
    expect(Math.floor(runtime.now() / DAY)).toBe(14);
  });

  test("that an answer starts lets the call return, with no time skipped", async () => {
    const asking = defineGraph("asking", {
      state: { vendor: z.string().default("acme"), ok: z.boolean().optional() },
      nodes: { ask: approval({ into: "ok" }), opening: child(account, { input: ["vendor"] }) },
      edges: { start: "ask", ask: "opening", opening: "end" },
    });
    const runtime = createTestRuntime({ graphs: [asking, account] }, { now: 0 });
    const { id, interrupts } = await runtime.run("asking");
    expect((await runtime.resume(id, { interruptId: interrupts[0].id, value: true })).status).toBe("sleeping");
    expect(runtime.now()).toBe(0);
  });

  test("times out as time is moved on, and its parent has failed by then", async () => {
    const runtime = createTestRuntime(app);
    const { id } = await runtime.run("onboarding");
    expect(runtime.notices).toHaveLength(1);
    await runtime.advance(30 * DAY);
    expect((await runtime.get(id)).error).toMatchObject({ code: "child_failed", node: "opening" });
  });

  test("that is moved by hand has brought its parent to rest when the call returns", async () => {
    const runtime = createTestRuntime(app, { handlers: { open, welcome: () => realDelay(20) } });
    const { id, awaiting } = await runtime.run("onboarding");
    const { id: childId, interrupts } = await runtime.get(awaiting[0].child);
    await runtime.resume(childId, { interruptId: interrupts[0].id, value: true });
    await runtime.signal(childId, "paid", { value: 40 });
    await runtime.finish(childId);
    expect((await runtime.get(id)).status).toBe("completed");
  });

  test("is finished without the timers that its parent goes on to", async () => {
    const parent = defineGraph("onboarding", {
      state: { vendor: z.string().default("acme") },
      nodes: { opening: child(account, { input: ["vendor"] }), trial: sleep(30 * DAY) },
      edges: { start: "opening", opening: "trial", trial: "end" },
    });
    const runtime = createTestRuntime({ graphs: [parent, account] }, { ...script, now: 0 });
    const { id, awaiting } = await runtime.run("onboarding");
    await runtime.finish(awaiting[0].child);
    expect(Math.floor(Date.parse((await runtime.get(id)).wakesAt) / DAY)).toBe(44);
  });

  test("is cancelled by the time its parent's cancel returns", async () => {
    const runtime = createTestRuntime(app);
    const { id, awaiting } = await runtime.run("onboarding");
    await runtime.cancel(id);
    expect((await runtime.get(awaiting[0].child)).status).toBe("cancelled");
  });

  test("that its parent does not wait for is not finished with it", async () => {
    const runtime = createTestRuntime({ graphs: [parentOf(false), account] }, { ...script, now: 0 });
    const { id } = await runtime.start("onboarding");
    const { status, state } = await runtime.finish(id);
    expect([status, (await runtime.get(state.account)).status]).toEqual(["completed", "sleeping"]);
    expect((await runtime.finish(state.account)).state).toEqual(opened);
  });
});

const pool = { name: "model", size: 2 };
const asking = defineGraph("asking", {
  state: { questions: z.array(z.int()).default([]), answers: append(z.int()) },
  nodes: { ask: map({ over: "questions", run: offline, pool }) },
  edges: { start: "ask", ask: "end" },
});
const single = defineGraph("single", {
  state: {},
  nodes: { call: action(offline, { pool: { name: "one", size: 1 }, timeoutMs: 10 * 60_000 }) },
  edges: { start: "call", call: "end" },
});

describe("a pool", () => {
  test("limits swapped handlers too, and run returns once its run has had its turn", async () => {
    const seen = { now: 0, most: 0 };
    async function ask(_, { item }) {
      seen.most = Math.max(seen.most, ++seen.now);
      await realDelay(5).then(() => seen.now--);
      return { answers: [item] };
    }
    const runtime = createTestRuntime({ graphs: [asking] }, { handlers: { ask } });
    const runs = await Promise.all([1, 2, 3].map((n) => runtime.run("asking", { input: { questions: [n, n, n] } })));
    expect(runs.map(({ state }) => state.answers.join(""))).toEqual(["111", "222", "333"]);
    expect(seen.most).toBe(2);
  });

  test("lets time skip past each holder that never returns", async () => {
    const runtime = createTestRuntime({ graphs: [single] }, { handlers: { call: neverReturns }, now: 0 });
    const runs = await Promise.all([1, 2, 3].map(() => runtime.run("single")));
    expect(runs.map(({ error }) => error.code)).toEqual(Array(3).fill("node_timeout"));
    expect(Math.floor(runtime.now() / 60_000)).toBe(30);
  });

  test("passes on the slot of a cancelled holder that never returns", async () => {
    let calls = 0;
    const call = () => (++calls === 1 ? new Promise(() => {}) : {});
    const runtime = createTestRuntime({ graphs: [single] }, { handlers: { call } });
    const [first, second] = [await runtime.start("single"), await runtime.start("single")];
    await runtime.cancel(first.id);
    expect((await runtime.finish(second.id)).status).toBe("completed");
  });
});

describe("crashTest", () => {
  const effect = (_, { idempotencyKey }) => {
    recordEffect("account", idempotencyKey);
    recordEffect("mail");
  };

  test.each([true, false])("crashes a child as well, which starts once, with wait: %s", async (wait) => {
    const graphs = [parentOf(wait), account];
    const report = await crashTest({ graphs }, { ...script, graph: "onboarding", handlers: { open: effect } });
    expect(report).toMatchObject({ effectsRanTwice: ["mail"], stateDiffers: false, run: { status: "completed" } });
    expect(report.crashes.filter((crash) => crash.effectsRanTwice.length > 0).map(({ at }) => at)).toEqual([
      'before storing: open completed, run completed, in a child of graph "account"',
    ]);
  });

  test("does not blame a crash for a value that comes from a child's random key", async () => {
    const open = (_, { idempotencyKey }) => ({ number: idempotencyKey });
    const report = await crashTest(app, { ...script, graph: "onboarding", handlers: { open } });
    expect(report).toMatchObject({ stateDiffers: false, unstableFields: ["account"] });
  });

  test("undoes a child that has lost a race, wherever the crash comes", async () => {
    const booking = defineGraph("booking", {
      state: {},
      nodes: { wait: sleep(DAY), ship: offline, undo: offline },
      edges: { start: "wait", wait: "ship", ship: "end", undo: "end" },
      onCancel: "undo",
    });
    const hasty = defineGraph("hasty", {
      state: {},
      nodes: { race: parallel({ booked: child(booking), late: sleep(60_000) }, { need: 1 }) },
      edges: { start: "race", race: "end" },
    });
    const [undone, shipped] = [[], []];
    const handlers = { undo: () => void undone.splice(-1, 1, true), ship: () => void shipped.push(true) };
    await crashTest({ graphs: [hasty, booking] }, { graph: "hasty", handlers, beforeEach: () => undone.push(false) });
    expect([new Set(undone), shipped]).toEqual([new Set([true]), []]);
  });

  test("names what a child waits for", async () => {
    await expect(crashTest(app, { graph: "onboarding", answers: script.answers })).rejects.toThrow(
      "Script signals.paid.",
    );
  });

  test("gets through a pool, wherever the crash leaves a slot", async () => {
    const ask = (_, { item, idempotencyKey }) => {
      recordEffect("question", idempotencyKey);
      return { answers: [item] };
    };
    const report = await crashTest(asking, { input: { questions: [1, 2, 3, 4] }, handlers: { ask } });
    expect(report).toMatchObject({ nodesRanTwice: ["ask"], effectsRanTwice: [], stateDiffers: false });
    expect(report.run.state.answers).toEqual([1, 2, 3, 4]);
  });
});

test("crashTest gets through a map of children that share a pool", async () => {
  const worker = defineGraph("worker", {
    state: { answers: append(z.int()) },
    nodes: { ask: action(offline, { pool: { name: "one", size: 1 } }) },
    edges: { start: "ask", ask: "end" },
  });
  const results = append(z.object({ answers: z.array(z.int()) }));
  const each = defineGraph("each", {
    state: { results },
    nodes: { work: child(worker, { into: "results" }) },
    edges: { start: "work", work: "end" },
  });
  const all = defineGraph("all", {
    state: { items: z.array(z.int()), results },
    nodes: { all: map({ over: "items", run: each }) },
    edges: { start: "all", all: "end" },
  });
  const ask = (_, { idempotencyKey }) => {
    recordEffect("question", idempotencyKey);
    return { answers: [1] };
  };
  const options = { graph: "all", input: { items: [1, 2, 3] }, handlers: { ask } } as const;
  const report = await crashTest({ graphs: [all, worker] }, options);
  expect(report).toMatchObject({ nodesRanTwice: ["ask"], effectsRanTwice: [], stateDiffers: false });
  expect(report.run.state.results).toEqual(Array(3).fill({ answers: [1] }));
});
