import { defineApp, interrupt, memoryStore, signal } from "milepost";
import { createClient } from "milepost/client";
import { describe, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { collect, gate, line, open } from "../engine/setup.ts";
import { DOORS, startHost } from "./hosts.ts";

const state = { sent: z.unknown() };
const says = (text) => (_, ctx) => void ctx.emit(text);
const turns = line("turns", state, {
  one: says("one"),
  ask: () => interrupt("More?"),
  two: says("two"),
  go: signal("go", { into: "sent" }),
  three: says("three"),
});
const chunksIn = (items) => items.flatMap(({ chunk }) => chunk ?? []);

async function clientAt(door, graph, store = memoryStore(), options = {}) {
  const host = await startHost(door, { store, app: defineApp({ graphs: [graph] }) });
  onTestFinished(async () => void (await host.close()));
  return createClient({ url: host.url, ...options });
}

describe.each(DOORS)("through the %s door", (door) => {
  test("a stream from the position of a view, start, resume or signal gives exactly what came later", async () => {
    const client = await clientAt(door, turns);
    const started = await client.start("turns");
    const { id } = started;
    const paused = await client.wait(id);
    const resumed = await client.resume(id, { interruptId: paused.interrupts[0].id, wait: false });
    await client.wait(id);
    const signalled = await client.signal(id, "go");
    const ended = await client.wait(id);
    const all = await collect(client.stream(id));
    for (const [{ position }, type, chunks] of [
      [started, "run_started", ["one", "two", "three"]],
      [paused, "interrupted", ["two", "three"]],
      [resumed, "resumed", ["two", "three"]],
      [signalled, "signal_received", ["three"]],
      [ended, "run_completed", []],
    ]) {
      const later = await collect(client.stream(id, { after: position }));
      expect(chunksIn(later)).toEqual(chunks);
      expect(later).toEqual(all.slice(all.length - later.length));
      expect(all.slice(0, all.length - later.length).slice(-2)).toContainEqual(expect.objectContaining({ type }));
    }
  });

  test("a position that is taken while a node emits lies between its chunks", async () => {
    const { open: goOn, opened } = gate();
    async function speak(_, ctx) {
      ctx.emit("before");
      await opened;
      ctx.emit("after");
    }
    const client = await clientAt(door, line("slow", state, { speak, go: signal("go", { into: "sent" }) }));
    const { id } = await client.start("slow");
    for await (const { type } of client.stream(id)) if (type === "chunk") break;
    const positions = [await client.get(id), await client.signal(id, "go")];
    goOn();
    for (const { position } of positions)
      expect(chunksIn(await collect(client.stream(id, { after: position })))).toEqual(["after"]);
  });

  test("what is no position is refused", async () => {
    const client = await clientAt(door, turns);
    const { id } = await client.run("turns");
    await expect(collect(client.stream(id, { after: "1:x" }))).rejects.toMatchObject({ code: "invalid_request" });
  });
});

test("an end user's stream from a position reads far fewer slots than the run has, on a cold host", async () => {
  const store = memoryStore();
  const nodes = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`n${index}`, says("old")]));
  const rest = { limits: { maxSteps: 1000 }, input: [], endUsers: {} };
  const graph = line("long", state, { ...nodes, go: signal("go", { into: "sent" }), last: says("new") }, rest);
  const runtime = open(graph, { store });
  const { id, position } = await runtime.run("long", { runId: "x", by: { endUser: "ann" } });
  await runtime.signal(id, "go");
  let slotsRead = 0;
  async function read(...args) {
    const page = await store.logs.read(...args);
    slotsRead += page.slots.length;
    return page;
  }
  const client = await clientAt("local", graph, { ...store, logs: { ...store.logs, read } }, { endUser: "ann" });
  expect(chunksIn(await collect(client.stream("x", { after: position })))).toEqual(["new"]);
  expect(slotsRead).toBeLessThan(60);
}, 120_000);
