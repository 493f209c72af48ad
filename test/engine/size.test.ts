import { DynamoDBClient, ScanCommand } from "@aws-sdk/client-dynamodb";
import { append, approval, interrupt, memoryStore, route, sum } from "milepost";
import { afterAll, describe, expect, test } from "vitest";
import * as z from "zod";
import { startDynalite } from "../support/dynalite.ts";
import {
  answer,
  collect,
  eventually,
  gate,
  intercepted,
  line,
  open,
  reaches,
  refusal,
  skippingClock,
} from "./setup.ts";

const dynalite = await startDynalite();
afterAll(() => dynalite.close());

const state = { count: sum(), log: append(z.string()), text: z.string().default("") };
const looping = (times, node) =>
  line(
    "g",
    state,
    { node, ask: () => interrupt("?") },
    {
      edges: { node: route(({ count }) => (count < times ? "on" : "off"), { on: "node", off: "ask" }) },
      limits: { maxSteps: times + 1, maxVisitsPerNode: times },
    },
  );
const kilobyte = (n) => String(n).padEnd(1000, "x");

function counting(store) {
  const calls = [];
  const counted = intercepted(store, (name, args, call) => {
    const result = call();
    calls.push({ name, args, result });
    return result;
  });
  return { calls, counted };
}

describe("size", () => {
  test("S12, S13: 5,000 appends of 1 KB cost one small write each, and come back whole", async () => {
    const graph = looping(5000, ({ count }) => ({ count: 1, log: [kilobyte(count)] }));
    const store = dynalite.store();
    const { calls, counted } = counting(store);
    const { id } = await open(graph, { store: counted, sweepMs: Infinity }).run("g");
    const sizes = calls.filter(({ name }) => name === "logs.append").map(({ args }) => args[1].body.length);
    expect(sizes.length).toBeLessThan(5020);
    expect(Math.max(...sizes)).toBeLessThan(1600);
    expect(calls.length).toBeLessThan(5500);
    expect((await open(graph, { store }).get(id)).state.log).toEqual(
      Array.from({ length: 5000 }, (_, n) => kilobyte(n)),
    );
  }, 300_000);

  test.each([30_000, 1_000_000])("%i CJK characters in one patch never make an item over 64 KB", async (length) => {
    const text = "承".repeat(length);
    const store = dynalite.store();
    const { calls, counted } = counting(store);
    const graph = looping(1, () => ({ count: 1, text }));
    const { id } = await open(graph, { store: counted }).run("g");
    for (const { name, args } of calls)
      if (name === "logs.append") expect(Buffer.byteLength(args[1].body)).toBeLessThan(65_536);
    expect((await open(graph, { store }).get(id)).state.text === text).toBe(true);
  });

  test("a lone surrogate survives DynamoDB", async () => {
    const [store, graph] = [dynalite.store(), looping(1, () => ({ count: 1, text: "\ud83d" }))];
    const { id } = await open(graph, { store }).run("g");
    expect((await open(graph, { store }).get(id)).state.text).toBe("\ud83d");
  });

  test("S12: past the state limit the run fails with the size and the limit, and keeps its last good state", async () => {
    const run = await open(looping(30, () => ({ count: 1, log: ["x".repeat(4_000_000)] }))).run("g");
    expect([run.error.code, run.state.count, run.state.log.length]).toEqual(["state_too_large", 16, 16]);
    expect(run.error.message).toMatch(/64\.\d+ MB; the limit is 64 MB/);
  });

  test("a result past the size or nesting limit is refused, also one that shares its parts", async () => {
    const nest = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, 1);
    const failure = async (data) =>
      (await open(line("g", { data: z.unknown().optional() }, { a: () => ({ data }) })).run("g")).error?.code;
    expect(await failure(nest(99, (inner) => [inner]))).toBeUndefined();
    expect(await failure(nest(100_000, (inner) => [inner]))).toBe("too_deep");
    expect(await failure(nest(60, (inner) => [inner, inner]))).toBe("too_large");
  });

  test("a snapshot keeps a cold read short, and gives what a replay gives", async () => {
    const graph = looping(3000, ({ count }) => ({ count: 1, text: kilobyte(count) }));
    const store = memoryStore();
    const paused = await open(graph, { store }).run("g");
    const { calls, counted } = counting(store);
    expect(await open(graph, { store: counted, sweepMs: Infinity }).get(paused.id)).toEqual(paused);
    const pages = await Promise.all(calls.map(({ result }) => result));
    expect([pages.length, pages.flatMap(({ slots }) => slots).length < 500]).toEqual([2, true]);
    await store.logs.erase({ runId: paused.id, kind: "journal" }, 1);
    expect(await open(graph, { store }).get(paused.id)).toEqual(paused);
  });
});

describe("erasing", () => {
  const graph = line(
    "g",
    { text: state.text, ok: z.boolean().default(false) },
    { talk: (_, ctx) => ctx.emit("hello"), ask: approval({ into: "ok", approvers: ["lead"] }) },
  );

  test("delete refuses a live run, then leaves nothing of a finished one, and frees its id", async () => {
    const clock = skippingClock();
    const store = dynalite.store({ table: "erasing" });
    const runtime = open(graph, { store, clock, notify: () => {} });
    const paused = await runtime.run("g", { runId: "r", input: { text: "x".repeat(100_000) } });
    await refusal(runtime.delete("r"), "run_not_finished");
    await answer(runtime, paused, true);
    await runtime.delete("r");
    clock.skip(120_000);
    await eventually(async () => expect(await store.logs.last({ runId: "r", kind: "journal" })).toBeUndefined());
    for (const call of [runtime.get, runtime.history, runtime.delete]) await refusal(call("r"), "unknown_run");
    const { Items } = await new DynamoDBClient(dynalite.clientConfig).send(new ScanCommand({ TableName: "erasing" }));
    expect(Items.map(({ pk }) => pk.S)).toEqual([expect.stringContaining("shape/")]);
    expect((await runtime.run("g", { runId: "r" })).state.text).toBe("");
  });

  test("an answer that is slower than another answer and the delete is not accepted, even by a new run with that id", async () => {
    const [store, appending, late] = [memoryStore(), gate(), gate()];
    const slow = intercepted(store, (name, _, call) =>
      name === "logs.append" ? (appending.open() ?? late.opened.then(call)) : call(),
    );
    const runtime = open(graph, { store });
    const paused = await runtime.run("g", { runId: "r", input: { text: "private" } });
    const loser = answer(open(graph, { store: slow, sweepMs: Infinity }), paused, false);
    await appending.opened;
    await answer(runtime, paused, true);
    await runtime.delete("r");
    const again = await runtime.run("g", { runId: "r" });
    late.open();
    await refusal(loser, "unknown_interrupt");
    expect(await open(graph, { store }).get("r")).toEqual(again);
    expect((await runtime.history("r"))[0]).toMatchObject({ sequence: 1, type: "run_started", input: {} });
    expect(JSON.stringify(await store.logs.read({ runId: "r", kind: "journal" }, 0))).not.toContain("private");
  });

  test("a node that outlives its cancelled and deleted run cannot bring it back", async () => {
    const [entered, finish, later] = [gate(), gate(), []];
    const slow = line("g", state, { slow: () => entered.open() ?? finish.opened, later: () => void later.push(1) });
    const [store, clock] = [memoryStore(), skippingClock()];
    // It never hears of the cancel, as if its reads were failing.
    const deaf = intercepted(store, (name, args, call) =>
      name === "logs.read" && args[1] === 2 ? Promise.reject(new Error("down")) : call(),
    );
    const worker = open(slow, { store: deaf, sweepMs: Infinity });
    await worker.start("g", { runId: "r", input: { text: "private" } });
    await entered.opened;
    const admin = open(slow, { store, clock });
    await admin.cancel("r");
    await admin.delete("r");
    const journal = () => store.logs.read({ runId: "r", kind: "journal" }, 0);
    expect(JSON.stringify(await journal())).not.toContain("private");
    finish.open();
    await worker.close();
    await refusal(admin.get("r"), "unknown_run");
    expect([later, (await admin.list()).runs]).toEqual([[], []]);
    clock.skip(120_000);
    await eventually(async () =>
      expect([(await journal()).slots, await store.heads.get("r")]).toEqual([[], undefined]),
    );
  });

  test("chunks from a node of an erased run stay out of the new run with its id", async () => {
    const [entered, late, store] = [gate(), gate(), memoryStore()];
    const talking = line("g", state, { talk: ({ text }, ctx) => ctx.emit(text) });
    const slow = intercepted(store, (name, [log], call) =>
      name === "logs.append" && log.kind === "chunks" ? (entered.open() ?? late.opened.then(call)) : call(),
    );
    await open(talking, { store: slow, sweepMs: Infinity }).start("g", { runId: "r", input: { text: "old" } });
    await entered.opened;
    const runtime = open(talking, { store });
    await runtime.cancel("r");
    await runtime.delete("r");
    late.open();
    await eventually(async () => expect(await store.logs.last({ runId: "r", kind: "chunks" })).toBeDefined());
    await runtime.run("g", { runId: "r", input: { text: "new" } });
    expect((await collect(runtime.stream("r"))).flatMap(({ chunk }) => chunk ?? [])).toEqual(["new"]);
  });

  test("retention erases finished runs only", async () => {
    const clock = skippingClock();
    const runtime = open(graph, { clock, retentionMs: 1e6 });
    const [waiting, done] = [await runtime.run("g"), await answer(runtime, await runtime.run("g"), true)];
    clock.skip(1e9);
    await eventually(() => refusal(runtime.get(done.id), "unknown_run"));
    await answer(runtime, waiting, true);
    await reaches(runtime, waiting.id, "completed");
  });

  test("a journal with a hole is reported, and never erased", async () => {
    const store = memoryStore();
    const { id } = await open(graph, { store }).run("g");
    const holed = intercepted(store, async (name, _, call) => {
      const result = await call();
      return name === "logs.read" ? { ...result, slots: result.slots.filter(({ seq }) => seq !== 2) } : result;
    });
    await expect(open(graph, { store: holed, sweepMs: Infinity }).run("g", { runId: id })).rejects.toThrow(
      /Entry 2 .* is missing/,
    );
  });
});
