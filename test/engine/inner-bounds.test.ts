import { append, defineGraph, map, parallel, route, signal, subgraph } from "milepost";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { aborted, line, open } from "./setup.ts";

const state = { log: append(z.string()) };
const looping = (limits) =>
  defineGraph("loop", {
    state,
    nodes: { spin: () => ({ log: ["spin"] }) },
    edges: { start: "spin", spin: route(() => "again", { again: "spin", done: "end" }) },
    limits,
  });
const caught = (_, ctx) => ({ log: [`${ctx.error.code} at ${ctx.error.node}`] });
const around = (node, rest = {}) =>
  line("outer", { ...state, items: z.array(z.int()).default([1, 2]) }, { inner: node, caught }, rest);

describe("a bound that a subgraph sets for itself", () => {
  test.each([
    [{ maxSteps: 2 }, "step_limit"],
    [{ maxVisitsPerNode: 2 }, "visit_limit"],
  ])("%o takes that node's onError", async (limits, code) => {
    const run = await open(around(subgraph(looping(limits), { onError: "caught" }))).run("outer");
    expect(run).toMatchObject({ status: "completed", state: { log: ["spin", "spin", `${code} at spin`] } });
  });

  test("stops a node that is past the subgraph's time, and hands it over as cut off", async () => {
    const slow = line(
      "slow",
      {},
      { hang: (_, ctx) => aborted(ctx.signal).then(() => {}) },
      { limits: { timeLimitMs: 2000 } },
    );
    const graph = line("outer", state, {
      inner: subgraph(slow, { onError: "caught" }),
      caught: (_, { error, cutOff }) => ({ log: [error.code, cutOff[0].node] }),
    });
    expect((await open(graph).run("outer")).state.log).toEqual(["time_limit", "hang"]);
  });

  test("takes the onError of a map, and none inside the subgraph", async () => {
    const middle = line(
      "middle",
      state,
      { deep: subgraph(looping(), { onError: "no" }), no: () => ({ log: ["no"] }) },
      { limits: { maxSteps: 3 } },
    );
    const run = await open(around(map({ over: "items", run: middle, onError: "caught" }))).run("outer");
    expect(run.state.log.at(-1)).toBe("step_limit at spin");
    expect(run.state.log).not.toContain("no");
  });

  test("fails the run where there is no onError, or where the bound is the run's or the caller's", async () => {
    const routed = (limits) => subgraph(looping(limits), { onError: "caught" });
    const runs = [
      await open(around(looping({ maxSteps: 2 }))).run("outer"),
      await open(around(routed(), { limits: { maxSteps: 4 } })).run("outer"),
      await open(around(routed({ maxSteps: 9 }), { limits: { maxSteps: 4 } })).run("outer"),
      await open(around(routed({ maxVisitsPerNode: 9 }))).run("outer", { limits: { maxVisitsPerNode: 2 } }),
    ];
    expect(runs.map(({ error }) => error?.code)).toEqual(["step_limit", "step_limit", "step_limit", "visit_limit"]);
  });
});

describe("failFast", () => {
  const raced = (work, options) =>
    line(
      "outer",
      { ...state, stop: z.null().optional() },
      {
        race: parallel({ work, stop: signal("stop", { into: "stop" }) }, { need: 1, failFast: true, ...options }),
        caught,
      },
    );

  test.each([
    [() => Promise.reject(new Error("no")), "node_failed"],
    [() => ({ nothing: 1 }), "unknown_state_field"],
  ])("ends a race with the error of the first branch that fails", async (work, code) => {
    const run = await open(raced(work, { onError: "caught" })).run("outer");
    expect(run.state.log).toEqual([`${code} at work`]);
  });

  test("leaves a run that a redrive takes up", async () => {
    let isBroken = true;
    const graph = line(
      "outer",
      { ...state, stop: z.null().optional() },
      {
        race: parallel(
          {
            work: () => (isBroken ? Promise.reject(new Error("no")) : { log: ["done"] }),
            stop: signal("stop", { into: "stop" }),
          },
          { need: 1, failFast: true },
        ),
      },
    );
    const runtime = open(graph);
    const { id, error } = await runtime.run("outer");
    expect(error).toMatchObject({ code: "node_failed", node: "work", path: "race[work]" });
    isBroken = false;
    expect(await runtime.redrive(id)).toMatchObject({ status: "completed", state: { log: ["done"] } });
  });

  test("needs need", () => {
    expect(() => raced(() => {}, { need: undefined, onError: "caught" })).toThrow(/failFast.*add need/s);
  });
});
