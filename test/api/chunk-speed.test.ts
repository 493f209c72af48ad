// What lets chunks through without a wait. The clock stands still, so no timer can stand in for it.
import { action, defineApp, defineGraph, memoryStore } from "milepost";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventStream } from "../../functions/api/event-stream.ts";
import { createEngine } from "../../shared/engine/runtime/engine.ts";
import { startHost } from "./hosts.ts";

async function talking() {
  let emit: (chunk: string) => void;
  const talk = action((_, ctx) => new Promise(() => (emit = ctx.emit)));
  const graph = defineGraph("talk", { state: {}, nodes: { talk }, edges: { start: "talk", talk: "end" } });
  const [store, app] = [memoryStore(), defineApp({ graphs: [graph] })];
  const host = await startHost("local", { store, app });
  onTestFinished(host.close);
  const id = "run";
  await host.operations.start("talk", { runId: id }, { name: "test" });
  await vi.waitUntil(() => emit, { timeout: 30_000 });
  async function say(chunk: string) {
    emit(chunk);
    await vi.waitUntil(() => store.logs.last({ runId: id, kind: "chunks" }), { timeout: 30_000 });
  }
  return { id, host, store, app, say };
}

test("a stream gives another thread's chunk when it is announced", async () => {
  const { id, store, app, say } = await talking();
  const after = vi.fn(() => () => {});
  const clock = { now: () => 0, randomId: () => "id", after };
  const engine = createEngine({ app, store, clock });
  const first = (async () => {
    for await (const item of engine.operations.stream(id, {})) if (item.type === "chunk") return item;
  })();
  await vi.waitUntil(() => after.mock.calls.length > 0, { timeout: 30_000 });
  await say("Hello");
  engine.announce(id);
  expect(await first).toMatchObject({ chunk: "Hello" });
});

test("a batch with a chunk is sent at once, and asks for no pause", async () => {
  const { id, host, say } = await talking();
  await say("Hello");
  const call = { operations: host.operations, header: () => undefined, receivedAt: Date.now() };
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  const reply = await eventStream(call, id, {}).finally(() => vi.useRealTimers());
  expect(reply.body).toMatch(/^retry: 0\n\n.*"chunk":"Hello"/s);
});
