import { setTimeout as realDelay } from "node:timers/promises";
import { action, append, sleep } from "milepost";
import { crashTest, createTestRuntime, neverReturns } from "milepost/testing";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { line } from "../engine/setup.ts";

const DAY = 86_400_000;
const stamp = (_, ctx) => ({ times: [ctx.now()] });
const graph = line(
  "g",
  { times: append(z.number()) },
  { first: action(stamp, { timeoutMs: 600_000 }), nap: sleep(DAY), last: stamp },
);

test("ctx.now is the test's clock", async () => {
  const runtime = createTestRuntime({ graphs: [graph] }, { now: 5000 });
  expect((await runtime.finish((await runtime.run("g")).id)).state.times).toEqual([5000, 5000 + DAY]);
});

test("around wraps a mock once, and time does not skip past its real I/O", async () => {
  const seen = [];
  const around = async (ctx, next) => seen.push([ctx.node, await realDelay(20, await next())]);
  const runtime = createTestRuntime({ graphs: [graph], around }, { handlers: { first: () => ({ times: [1] }) } });
  expect((await runtime.run("g")).status).toBe("sleeping");
  expect(seen).toEqual([["first", { times: [1] }]]);
});

test("time still skips past a node that never returns", async () => {
  const around = vi.fn((_, next) => next());
  const runtime = createTestRuntime({ graphs: [graph], around }, { handlers: { first: neverReturns } });
  expect((await runtime.run("g")).error.code).toBe("node_timeout");
  expect(around).toHaveBeenCalledOnce();
});

test("a crash test goes through the hook", async () => {
  const around = vi.fn((_, next) => next());
  const { run, crashes } = await crashTest({ graphs: [graph], around });
  expect(run.status).toBe("completed");
  expect(around.mock.calls.length).toBeGreaterThan(2 * crashes.length);
});
