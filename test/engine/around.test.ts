import { action, append, defineApp, doNotRetry, interrupt, map, retryAfter } from "milepost";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { answer, delay, line, open } from "./setup.ts";

const state = { log: append(z.string()), items: z.array(z.int()).default([1, 2]) };
const retry = { attempts: 2, delayMs: 1 };

async function once(around, work = async () => ({ log: ["worked"] }), options = {}) {
  const node = vi.fn(work);
  const run = await open(line("g", state, { work: action(node, { retry, ...options }) }), { around }).run("g");
  return { ...run, calls: node.mock.calls.length };
}

test("wraps each attempt of every kind of handler, and keeps patches and interrupts", async () => {
  const seen = [];
  const graph = line("g", state, {
    flaky: action((_, { attempt }) => (attempt === 1 ? Promise.reject(new Error("no")) : { log: ["a"] }), { retry }),
    quick: action(() => ({ log: ["b"] }), { inline: true }),
    inner: line("inner", state, { ask: () => interrupt("?") }),
    each: map({ over: "items", concurrency: 1, run: (_, { item }) => ({ log: [`${item}`] }) }),
  });
  const around = (ctx, next) => next().finally(() => seen.push(`${ctx.path ?? ctx.node} ${ctx.attempt}`));
  const runtime = open(graph, { around });
  expect((await answer(runtime, await runtime.run("g"), true)).state.log).toEqual(["a", "b", "1", "2"]);
  expect(seen).toEqual(["flaky 1", "flaky 2", "quick 1", "inner 1", "each[0] 1", "each[1] 1"]);
});

test("the attempt waits for what the hook does afterwards, up to the node's timeout", async () => {
  const lingering = (ms) => (_, next) => next().then(() => delay(ms));
  const options = { timeoutMs: 1000, retry: undefined };
  expect((await once(lingering(900), undefined, options)).status).toBe("completed");
  expect((await once(lingering(1100), undefined, options)).error.code).toBe("node_timeout");
});

test.each([
  ["does not return it", async (_, next) => void (await next())],
  ["does not wait for it", (_, next) => void next()],
  ["returns something else", (_, next) => next().then(() => ({ log: ["other"] }))],
  ["swallows its error", (_, next) => next().catch(() => {})],
])("the node's outcome counts if the hook %s", async (_, around) => {
  expect(await once(around, () => delay(50, { log: ["worked"] }))).toMatchObject({
    state: { log: ["worked"] },
    calls: 1,
  });
  const failed = await once(around, () => delay(50).then(() => Promise.reject(new Error("declined"))));
  expect(failed).toMatchObject({ error: { message: expect.stringContaining("declined") }, calls: 2 });
});

test.each([
  ["never calls next", () => {}, /without calling next/, 0],
  ["calls it after it has ended", (_, next) => void setTimeout(next, 0), /without calling next/, 0],
  ["calls it twice", (_, next) => next().then(next), /next\(\) twice/, 1],
])("a hook that %s fails the step, and says so", async (_, around, message, calls) => {
  const run = await once(around);
  expect(run).toMatchObject({ error: { message: expect.stringMatching(message) }, state: { log: [] }, calls });
});

test("a node does not start once its time is up", async () => {
  const node = vi.fn();
  const { error } = await once((_, next) => delay(200).then(next), node, { timeoutMs: 100 });
  await delay(1000);
  expect([error.code, node.mock.calls]).toEqual(["node_timeout", []]);
});

test("a hook that throws is retried, but repeats nothing that must not be repeated", async () => {
  const throwing = (_, next) => next().finally(() => Promise.reject(retryAfter(1, "hook")));
  expect(await once(throwing)).toMatchObject({ error: { message: expect.stringContaining("hook") }, calls: 2 });
  expect(await once(throwing, undefined, { atMostOnce: true })).toMatchObject({ status: "failed", calls: 1 });
  expect(await once(throwing, () => Promise.reject(doNotRetry("final")))).toMatchObject({
    error: { message: expect.stringContaining("final") },
    calls: 1,
  });
});

test("a retry waits for a node whose hook threw early", async () => {
  const seen = [];
  async function work() {
    seen.push("start");
    seen.push(await delay(500, "end"));
  }
  await once((_, next) => Promise.all([next(), Promise.reject(new Error("hook"))]), work);
  expect(seen).toEqual(["start", "end", "start", "end"]);
});

test("around must be a function", () => {
  expect(() => defineApp({ graphs: [], around: {} })).toThrow("around must be a function.");
});
