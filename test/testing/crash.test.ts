import { randomUUID } from "node:crypto";
import { setTimeout as realDelay } from "node:timers/promises";
import { action, defineGraph, route, signal } from "milepost";
import { crashTest, recordEffect } from "milepost/testing";
import { expect, test } from "vitest";
import * as z from "zod";
import { order, shipping } from "./graphs.ts";

const script = { answers: { review: true }, signals: { paid: 40 } };
const single = (charge) =>
  defineGraph("single", {
    state: { receipt: z.string().default("") },
    nodes: { charge },
    edges: { start: "charge", charge: "end" },
  });

test("a run that never ends is compared where its script leaves it", async () => {
  const listening = defineGraph("listening", {
    state: { said: z.string().optional() },
    nodes: { listen: signal("said", { into: "said" }), mail: () => recordEffect("mail") },
    edges: { start: "listen", listen: route(({ said }) => said ?? "", { more: "mail", bye: "end" }), mail: "listen" },
  });
  const report = await crashTest(listening, { signals: { said: ({ round }) => (round === 1 ? "more" : undefined) } });
  expect(report).toMatchObject({ run: { status: "sleeping" }, effectsRanTwice: ["mail"], stateDiffers: false });
});

test("an effect with no key is reported, with the one crash that repeats it", async () => {
  const ship = async (_, ctx) => {
    await realDelay(1);
    recordEffect("mail");
    recordEffect("charge", ctx.idempotencyKey);
    recordEffect("ledger", randomUUID());
  };
  const report = await crashTest(order, { ...script, handlers: { ship } });
  expect(report).toMatchObject({ nodesRanTwice: ["ship"], effectsRanTwice: ["mail", "ledger"], stateDiffers: false });
  expect(report.crashes.filter((crash) => crash.effectsRanTwice.length > 0).map(({ at }) => at)).toEqual([
    "before storing: ship completed, run completed",
  ]);
  expect(report.crashes.map(({ at }) => at)).toContain("after storing: review resumed");
  expect(report.crashes.every(({ run }) => run.state.paid === 40)).toBe(true);
});

test("a map's effects are each counted once under their keys", async () => {
  const wrap = async (_, ctx) => recordEffect("wrap", ctx.idempotencyKey);
  const report = await crashTest(
    { graphs: [order, shipping] },
    { graph: "shipping", input: { items: ["a", "b", "c"] }, handlers: { wrap, label: () => {} } },
  );
  expect(report).toMatchObject({ nodesRanTwice: ["wrap", "label"], effectsRanTwice: [], stateDiffers: false });
});

test("a state that depends on the repeat is reported", async () => {
  let calls = 0;
  const beforeEach = () => {
    calls = 0;
  };
  const report = await crashTest(
    single(() => ({ receipt: `no. ${++calls}` })),
    { beforeEach },
  );
  expect(report).toMatchObject({ stateDiffers: true, unstableFields: [] });
});

test("a field that differs with no crash is named and left out", async () => {
  const report = await crashTest(single(() => ({ receipt: randomUUID() })));
  expect(report).toMatchObject({ stateDiffers: false, unstableFields: ["receipt"] });
});

test("atMostOnce trades the repeat for a failed run", async () => {
  const report = await crashTest(single(action(() => recordEffect("charge"), { atMostOnce: true })));
  expect(report).toMatchObject({ nodesRanTwice: [], effectsRanTwice: [], stateDiffers: true });
  expect(new Set(report.crashes.map(({ run }) => run.error?.code))).toEqual(new Set([undefined, "outcome_unknown"]));
});

test("it says what is missing", async () => {
  await expect(crashTest(order, { answers: script.answers })).rejects.toThrow("Script signals.paid.");
  await expect(crashTest({ graphs: [order, shipping] })).rejects.toThrow("order, shipping");
});
