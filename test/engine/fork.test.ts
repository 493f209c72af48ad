import { approval, interrupt, map } from "milepost";
import { describe, expect, test } from "vitest";
import { logs, state } from "./graphs.ts";
import { answer, delay, line, open, refusal } from "./setup.ts";

describe("fork", () => {
  test("has the state at its step, new keys and its own approvals, and leaves the original alone", async () => {
    const keys = [];
    const runtime = open(
      line("g", state, {
        a: logs("a"),
        ask: approval({ into: "ok" }),
        b: (_, ctx) => void keys.push(ctx.idempotencyKey),
      }),
    );
    const original = await answer(runtime, await runtime.run("g"), true);
    const history = await runtime.history(original.id);
    const states = await Promise.all([0, 1, 2].map((step) => runtime.stateAt(original.id, step)));
    expect(states.map(({ state }) => [state.log, state.ok])).toEqual([
      [[], false],
      [["a"], false],
      [["a"], true],
    ]);
    for (const step of [0, 1, 2]) {
      const fork = await runtime.fork(original.id, { step, patch: { log: ["forked"] } });
      expect(fork).toMatchObject({ status: "paused", forkedFrom: { runId: original.id, step }, state: { ok: false } });
      expect((await answer(runtime, fork, true)).state.log).toEqual(step ? ["a", "forked"] : ["forked", "a"]);
    }
    expect(new Set(keys).size).toBe(4);
    expect(await runtime.history(original.id)).toEqual(history);
    await refusal(runtime.fork(original.id, { step: 4 }), "unknown_step");
  });

  test("from inside a subgraph counts that subgraph's duration from the fork", async () => {
    const runtime = open(line("g", state, { inner: line("inner", state, { a: logs("a"), b: logs("b") }) }));
    const original = await runtime.run("g");
    await delay(60_000);
    const history = await runtime.history((await runtime.fork(original.id, { step: 2 })).id);
    expect(history.findLast(({ type }) => type === "node_completed")).toMatchObject({ node: "inner", durationMs: 0 });
  });

  test("from a subgraph that holds an approval asks again, and from one that holds none goes on after it", async () => {
    const child = (id, node) => line(id, state, { node });
    const runtime = open(
      line("g", state, {
        plain: child("plain", logs("a")),
        asks: child("asks", approval({ into: "ok" })),
        pay: logs("paid"),
      }),
    );
    const { id } = await answer(runtime, await runtime.run("g"), true);
    for (const step of [1, 3])
      expect(await runtime.fork(id, { step })).toMatchObject({
        status: "paused",
        steps: 4,
        state: { log: ["a"], ok: false },
      });
  });

  test("from an interrupt asks again, and from inside a map finishes the other branches", async () => {
    const runtime = open(
      line("g", state, {
        ask: () => interrupt("?"),
        each: map({ over: "items", concurrency: 1, run: (_, { item }) => ({ log: [item] }) }),
      }),
    );
    const original = await answer(runtime, await runtime.run("g", { input: { items: [1, 2, 3] } }), true);
    expect((await runtime.fork(original.id, { step: 1 })).status).toBe("paused");
    expect(await runtime.stateAt(original.id, 4)).toMatchObject({
      path: "each[1]",
      state: { log: [] },
      scope: { log: [2] },
    });
    expect((await runtime.fork(original.id, { step: 4 })).state).toEqual(original.state);
  });
});
