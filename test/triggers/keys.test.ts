import { append, defineApp, defineGraph, memoryStore, onMessage, route, signal } from "milepost";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { createTriggerHandler } from "../../functions/trigger/index.ts";
import { createLocalEngine } from "../../shared/engine/runtime/in-process-engine.ts";
import { batch, message } from "./fixtures.ts";

const cartOf = (options) =>
  defineGraph("cart", {
    state: { user: z.string(), item: z.string().default(""), items: append(z.string()) },
    nodes: { next: signal("add", { into: "item" }), keep: ({ item }) => ({ items: [item] }) },
    edges: {
      start: "next",
      next: route(({ item }) => (item === "checkout" ? "done" : "more"), { done: "end", more: "keep" }),
      keep: "next",
    },
    ...options,
  });

function setUp(more = { input: { user: "ann@example.com" } }, cart = cartOf({ key: "user" })) {
  const add = onMessage(cart, ({ body }) => ({
    key: "ann@example.com",
    signal: { name: "add", value: body },
    ...more,
  }));
  const app = defineApp({ graphs: [cart], triggers: { add } });
  const { operations, close } = createLocalEngine({ app, store: memoryStore(), sweepMs: Infinity });
  onTestFinished(() => close());
  const letters = [];
  const handle = createTriggerHandler({ app, operations, deadLetter: async ({ reason }) => void letters.push(reason) });
  const carts = async () => Promise.all((await operations.list({})).runs.map(({ id }) => operations.wait(id)));
  async function send(...items) {
    const { batchItemFailures } = await handle(batch(...items.map((item) => message(item, item.split("#")[0]))));
    await carts();
    return batchItemFailures;
  }
  const contents = async () => (await carts()).map(({ status, state }) => [status, ...state.items.toSorted()]).sort();
  return { operations, letters, send, contents };
}

test("events that come together start one run, which gets each of them", async () => {
  const { send, contents, letters } = setUp();
  expect(await send("a", "b", "c", "d")).toEqual([]);
  expect([await contents(), letters]).toEqual([[["sleeping", "a", "b", "c", "d"]], []]);
});

test("the next event after a run's end starts another, and a repeat reaches neither", async () => {
  const { send, contents, letters } = setUp();
  for (const item of ["a", "b", "checkout", "checkout", "a"]) await send(item);
  expect(await contents()).toEqual([["completed", "a", "b"]]);
  for (const item of ["c", "checkout", "b", "c"]) await send(item);
  expect(await contents()).toEqual([
    ["completed", "a", "b"],
    ["sleeping", "c"],
  ]);
  expect(letters).toEqual([]);
});

test("with no input it starts nothing, and is tried again until a run holds the key", async () => {
  const { send, contents, operations } = setUp({});
  expect(await send("a")).toEqual([{ itemIdentifier: "a" }]);
  await operations.start("cart", { input: { user: "ann@example.com" } }, { via: "api" });
  expect(await send("a")).toEqual([]);
  expect(await contents()).toEqual([["sleeping", "a"]]);
});

test.each([
  [/either a runId or a key/, { runId: "a" }],
  [/A key goes with a signal/, { signal: undefined }],
  [/another value for "user"/, { input: { user: "bo@example.com" } }],
  [/has no key/, {}, cartOf({})],
])("a mistake is a dead letter: %s", async (reason, more, cart) => {
  const { send, contents, letters } = setUp(more, cart);
  await send("a");
  expect([await contents(), letters]).toEqual([
    [],
    [{ code: "invalid_request", message: expect.stringMatching(reason) }],
  ]);
});
