import { setTimeout as realDelay } from "node:timers/promises";
import { createTestRuntime, neverReturns } from "milepost/testing";
import { describe, expect, test, vi } from "vitest";
import { DAY, order, shipping } from "./graphs.ts";

const app = { graphs: [order, shipping] };
const script = { answers: { review: true }, signals: { paid: 40 } };
const runOrder = async (options) => {
  const runtime = createTestRuntime(app, { ...script, ...options });
  return runtime.finish((await runtime.run("order")).id);
};

describe("time", () => {
  test("a timeout fires at its moment, and not a millisecond before", async () => {
    const runtime = createTestRuntime(app, { now: new Date("2030-01-01T00:00:00Z") });
    const { id, interrupts } = await runtime.run("order");
    expect(interrupts[0].expiresAt).toBe("2030-01-31T00:00:00.000Z");
    await runtime.advance(30 * DAY - 1);
    expect((await runtime.get(id)).status).toBe("paused");
    await runtime.advance(1);
    expect(await runtime.get(id)).toMatchObject({ status: "completed", state: { log: ["lapsed"] } });
    expect(runtime.notices.map(({ reminder }) => reminder)).toEqual([0, 1, 2, 3, 4]);
  });

  test("run leaves a sleep alone, and finish skips it", async () => {
    const runtime = createTestRuntime(app, { ...script, now: 0 });
    const run = await runtime.run("order");
    expect(run).toMatchObject({ status: "sleeping", next: ["coolOff"], state: { approved: true, paid: 40 } });
    expect((await runtime.finish(run.id)).state.log).toEqual(["shipped"]);
    expect(runtime.now()).toBe(14 * DAY);
  });

  test("finish returns a run that waits with no deadline", async () => {
    expect(await runOrder({ signals: {} })).toMatchObject({ status: "sleeping", signals: ["paid"] });
  });

  test("real I/O is not timed out, and backoff is skipped", async () => {
    const ship = async (_, { attempt }) => {
      await realDelay(20);
      if (attempt < 3) throw new Error("busy");
      return { log: [`attempt ${attempt}`] };
    };
    expect((await runOrder({ handlers: { ship } })).state.log).toEqual(["attempt 3"]);
  });

  test("advance waits for real I/O that falls due at its end", async () => {
    const runtime = createTestRuntime(app, { ...script, handlers: { ship: () => realDelay(20) } });
    const { id } = await runtime.run("order");
    await runtime.advance(14 * DAY);
    expect((await runtime.get(id)).status).toBe("completed");
  });

  test("neverReturns times its node out", async () => {
    expect((await runOrder({ handlers: { ship: neverReturns } })).error.code).toBe("node_timeout");
  });

  test("an open stream neither moves time nor slows a skip", async () => {
    const runtime = createTestRuntime(app, { now: 0 });
    const { id } = await runtime.run("order");
    const read = (async () => {
      const events = [];
      for await (const event of runtime.stream(id)) events.push(event);
      return events;
    })();
    await realDelay(20);
    expect(runtime.now()).toBe(0);
    await runtime.finish(id);
    expect(await read).toEqual(await runtime.history(id));
  });

  test("it works under the test's own fake timers", async ({ onTestFinished }) => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    expect((await runOrder({})).status).toBe("completed");
  });

  test.each([0, 119_000, DAY])("a run can be deleted %i ms after its end, and its id used again", async (ms) => {
    const runtime = createTestRuntime(app);
    await runtime.finish((await runtime.run("order", { runId: "same" })).id);
    await runtime.advance(ms);
    await runtime.delete("same");
    expect((await runtime.run("order", { runId: "same" })).status).toBe("paused");
  });

  test("retention erases a run", async () => {
    const runtime = createTestRuntime({ ...app, retentionMs: DAY });
    const { id } = await runtime.finish((await runtime.run("order")).id);
    await runtime.advance(2 * DAY);
    await expect(runtime.get(id)).rejects.toMatchObject({ code: "unknown_run" });
  });
});

describe("handlers", () => {
  const input = { items: ["a", "b", "c", "d"] };

  test("are swapped in subgraphs and maps, and by graph where names repeat", async () => {
    const handlers = {
      wrap: async (_, { item }) => ({ log: [item] }),
      label: () => ({ log: ["outer"] }),
      "pack/label": () => ({ log: ["inner"] }),
    };
    const run = await createTestRuntime(app, { handlers }).run("shipping", { input });
    expect(run.state.log).toEqual(["a", "b", "c", "d", "inner", "outer"]);
    expect((await createTestRuntime(app).run("shipping", { input })).error.message).toMatch(/real service/);
  });

  test("one that the test holds can be cancelled", async () => {
    const signals = [];
    const wrap = (_, ctx) => new Promise(() => signals.push(ctx.signal));
    const runtime = createTestRuntime(app, { handlers: { wrap } });
    const { id } = await runtime.start("shipping", { input });
    await vi.waitUntil(() => signals.length === 4);
    expect((await runtime.cancel(id)).status).toBe("cancelled");
    expect(signals.every(({ aborted }) => aborted)).toBe(true);
    await runtime.close();
  });

  test.each([
    [{ handlers: { shpi() {} } }, /"shpi" for handlers.*ship/],
    [{ handlers: { review() {} } }, /"review" for handlers/],
    [{ handlers: { ship: 1 } }, /must be a function/],
    [{ answers: { reveiw: true } }, /"reveiw" for answers.*review/],
    [{ signals: { payment: 1 } }, /"payment" for signals.*paid/],
    [{ answer: {} }, /"answer" for createTestRuntime/],
  ])("%o is refused", (options, message) => {
    expect(() => createTestRuntime(app, options)).toThrow(message);
  });
});

describe("scripts", () => {
  test("a function answers each round", async () => {
    const run = await runOrder({ answers: { review: ({ round }) => round === 3 } });
    expect(run).toMatchObject({ status: "completed", visits: { review: 3 } });
  });

  test("a refused answer fails the call", async () => {
    await expect(runOrder({ answers: { review: "yes" } })).rejects.toMatchObject({ code: "invalid_answer" });
  });

  test("a captured link answers", async () => {
    const runtime = createTestRuntime(app);
    const { id } = await runtime.run("order");
    await runtime.answerLink(runtime.notices[0].links[0].url.split("/").at(-1), true);
    expect((await runtime.wait(id)).signals).toEqual(["paid"]);
  });
});
