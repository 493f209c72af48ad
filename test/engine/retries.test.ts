import {
  action,
  append,
  defineGraph,
  doNotRetry,
  fail,
  interrupt,
  map,
  memoryStore,
  retryAfter,
  route,
  sum,
} from "milepost";
import { describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { aborted, answer, eventsOfType, line, open, reaches, refusal, skippingClock } from "./setup.ts";

const state = { log: append(z.unknown()), cost: sum(), items: z.array(z.number()).default([]) };
const throwing = (error) => vi.fn(() => Promise.reject(error));
const mending = (node) =>
  line("g", state, { node, mend: (_, { error }) => ({ log: [error.code] }) }, { edges: { node: "end" } });

describe("retries", () => {
  test("attempts share a key and an answer, are no visits, and are each in the history", async () => {
    const seen = [];
    const flaky = (_, { attempt, resume, idempotencyKey }) => {
      seen.push([attempt, resume, idempotencyKey]);
      if (attempt < 3) throw new Error("not yet");
    };
    const runtime = open(
      line("g", state, { ask: () => interrupt("?"), flaky: action(flaky, { retry: { attempts: 3, delayMs: 10 } }) }),
    );
    const run = await answer(runtime, await runtime.run("g"), "yes");
    expect(run).toMatchObject({ status: "completed", steps: 2, visits: { flaky: 1 } });
    expect(seen).toEqual([1, 2, 3].map((attempt) => [attempt, "yes", seen[0][2]]));
    const delays = (await eventsOfType(runtime, run.id, "retry_scheduled")).map(
      ({ at, until }) => Date.parse(until) - Date.parse(at),
    );
    expect(delays.map((ms, n) => ms >= 10 * 2 ** n && ms <= 15 * 2 ** n)).toEqual([true, true]);
  });

  test.each([
    [new Error("x"), 3],
    [doNotRetry("x"), 1],
  ])("%o is tried %i times", async (error, times) => {
    const node = throwing(error);
    const run = await open(line("g", state, { node: action(node, { retry: { attempts: 3, delayMs: 1 } }) })).run("g");
    expect(run.error).toMatchObject({ code: "node_failed", message: "x" });
    expect(node).toHaveBeenCalledTimes(times);
  });

  test("a long retryAfter parks the run, and another runtime takes it up", async () => {
    const [store, clock] = [memoryStore(), skippingClock()];
    const node = action((_, { attempt }) => (attempt === 1 ? Promise.reject(retryAfter(3_600_000)) : {}), {
      retry: { attempts: 2, delayMs: 1 },
    });
    const first = open(line("g", state, { node }), { store, clock });
    const { id, status } = await first.run("g");
    expect(status).toBe("sleeping");
    await first.close();
    clock.skip(3_600_000);
    await reaches(open(line("g", state, { node }), { store, clock }), id, "completed");
  });

  test("an error and a timeout both take the error route", async () => {
    const thrown = await open(mending(action(throwing(new Error("x")), { onError: "mend" }))).run("g");
    const late = await open(mending(action((_, ctx) => aborted(ctx.signal), { timeoutMs: 10, onError: "mend" }))).run(
      "g",
    );
    expect([thrown.state.log, late.state.log]).toEqual([["node_failed"], ["node_timeout"]]);
  });

  test("an atMostOnce node that times out is not tried again", async () => {
    const node = vi.fn((_, ctx) => aborted(ctx.signal));
    const options = { atMostOnce: true, timeoutMs: 10, retry: { attempts: 3, delayMs: 1 } };
    expect((await open(line("g", state, { node: action(node, options) })).run("g")).error.code).toBe("node_timeout");
    expect(node).toHaveBeenCalledTimes(1);
  });

  test("a graph can end as failed on purpose", async () => {
    const graph = defineGraph("g", {
      state,
      nodes: { stop: fail({ code: "declined", message: "No." }) },
      edges: { start: "stop" },
    });
    expect((await open(graph).run("g")).error).toEqual({ code: "declined", message: "No.", node: "stop" });
  });
});

describe("budgets", () => {
  const spending = (onExceed) =>
    line(
      "g",
      state,
      { spend: () => ({ cost: 4 }) },
      {
        edges: { spend: route(({ cost }) => (cost < 20 ? "on" : "off"), { on: "spend", off: "end" }) },
        budgets: [{ field: "cost", max: 10, onExceed }],
      },
    );

  test("one that is passed fails the run before the next node", async () => {
    expect(await open(spending()).run("g")).toMatchObject({ state: { cost: 12 }, error: { code: "budget_exceeded" } });
  });

  test("or pauses it until a person raises it", async () => {
    const runtime = open(spending("pause"));
    const paused = await runtime.run("g");
    expect(paused.interrupts).toMatchObject([
      { kind: "budget", reason: { details: { field: "cost", spent: 12, max: 10 } } },
    ]);
    await refusal(answer(runtime, paused, 11), "invalid_answer");
    const again = await answer(runtime, paused, 13);
    expect(again).toMatchObject({ status: "paused", state: { cost: 16 } });
    expect((await answer(runtime, again, 100)).status).toBe("completed");
  });

  test('with per: "wait", raising one restarts the bounds of the subgraph that it held up', async () => {
    const spend = () => ({ cost: 1 });
    const child = line("child", state, { a: spend, b: spend, c: spend, d: spend, e: spend });
    const rest = { limits: { maxSteps: 4, per: "wait" }, budgets: [{ field: "cost", max: 1, onExceed: "pause" }] };
    const runtime = open(line("g", state, { child }, rest));
    expect((await answer(runtime, await runtime.run("g"), 10)).status).toBe("completed");
  });

  test("branches that have not merged count, and ask once", async () => {
    const spend = vi.fn(() => ({ cost: 1 }));
    const graph = line(
      "g",
      state,
      { each: map({ over: "items", run: spend, concurrency: 2 }) },
      { budgets: [{ field: "cost", max: 5, onExceed: "pause" }] },
    );
    const runtime = open(graph);
    const paused = await runtime.run("g", { input: { items: Array(100).fill(0) } });
    expect([paused.interrupts.length, spend.mock.calls.length]).toEqual([1, 6]);
    expect((await answer(runtime, paused, 100)).state.cost).toBe(100);
  });
});
