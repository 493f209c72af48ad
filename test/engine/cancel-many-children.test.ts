import { child, map, memoryStore, sleep } from "milepost";
import { expect, test } from "vitest";
import * as z from "zod";
import { createEngine } from "../../shared/engine/runtime/engine.ts";
import { delay, intercepted, line } from "./setup.ts";

const by = { via: "api" };
const state = { items: z.array(z.number()) };
const overEach = (id, node) =>
  line(id, state, { all: map({ over: "items", run: line(`${id}-one`, state, { node }) }) });
const graphs = [
  line("leaf", {}, { nap: sleep(1e9) }),
  overEach("parent", child("leaf")),
  overEach("grandparent", child("parent", { input: ["items"] })),
];

test.each([
  ["parent", 300, 300, "wake"],
  ["parent", 300, 300, "sweep"],
  ["grandparent", 15, 225, "wake"],
])("a request to cancel a %s of %i leaves its %i leaves to a %s", async (graph, length, leaves, way) => {
  const store = memoryStore();
  let calls = 0;
  const counted = intercepted(store, (_name, _args, call) => {
    calls++;
    return call();
  });
  const woken = new Set();
  const waker = { wake: async ({ runId }) => void woken.add(runId) };
  const engine = createEngine({ app: { graphs }, store: { ...counted, heads: store.heads }, waker });
  async function drain() {
    for (const runId of woken) {
      woken.delete(runId);
      await engine.dispatch({ runId, owner: "test" });
    }
  }
  const count = async (status) => (await engine.operations.list({ graph: "leaf", status, limit: 1000 })).runs.length;
  await engine.operations.start(graph, { runId: "p", input: { items: Array(length).fill(0) } }, by);
  await drain();
  expect(await count("sleeping")).toBe(leaves);

  calls = 0;
  expect((await engine.operations.cancel("p", {}, by)).status).toBe("cancelled");
  expect(calls).toBeLessThan(100);
  if (way === "sweep") {
    woken.clear();
    await delay(60_000);
    await engine.sweep();
  }
  await drain();
  expect(await count("cancelled")).toBe(leaves);
});
