import { readFileSync } from "node:fs";
import { memoryStore } from "milepost";
import { createTestRuntime, type TestOptions } from "milepost/testing";
import { expect, onTestFinished, test } from "vitest";
import app from "../../examples/refund/app.ts";
import { createTriggerHandler } from "../../functions/trigger/index.ts";
import { createLocalEngine } from "../../shared/engine/runtime/in-process-engine.ts";

const DAY = 86_400_000;
const FINANCE = "finance@example.com";

async function refundOf(input: object, options?: TestOptions) {
  const runtime = createTestRuntime(app, options);
  onTestFinished(runtime.close);
  const run = await runtime.run("refund", { input });
  const answer = async (value: unknown, by = "clerk@example.com") =>
    runtime.resume(run.id, { interruptId: (await runtime.get(run.id)).interrupts[0].id, value, by });
  return { runtime, run, answer };
}

test.each([[{}], [{ order: "any" }]])("%j is priced over two pages, reviewed by anyone and paid", async (input) => {
  const { run, answer } = await refundOf(input);
  expect(run.interrupts).toMatchObject([{ node: "review", reason: { details: { amount: 143.5 } } }]);
  await expect(answer("yes")).rejects.toMatchObject({ code: "invalid_answer" });
  expect(await answer(true)).toMatchObject({
    status: "completed",
    state: { outcome: "paid", reviewedBy: "clerk@example.com", payment: expect.stringMatching(/^stand-in-/) },
  });
});

test("an input cannot set the amount, and a no pays nothing", async () => {
  await expect(refundOf({ order: "A-1001", amount: 900 })).rejects.toThrow(/amount/);
  const { answer } = await refundOf({ order: "A-1001" });
  const { state } = await answer(false);
  expect([state.outcome, state.payment]).toEqual(["declined", undefined]);
});

test("a refund is found by its order, also when a node chose that", async () => {
  const { runtime, run } = await refundOf({});
  const { order } = run.state;
  expect((await runtime.list({ find: order.toLowerCase() })).runs).toMatchObject([{ id: run.id, fields: { order } }]);
});

test("nobody is asked when nothing is owed", async () => {
  expect((await refundOf({ order: "A-3003" })).run.state.outcome).toBe("nothing owed");
});

test("a large refund needs finance too, who may send it back", async () => {
  const { answer } = await refundOf({ order: "A-2002" });
  expect((await answer(true)).next).toEqual(["finance"]);
  await expect(answer({ decision: "pay" })).rejects.toMatchObject({ code: "forbidden" });
  const again = await answer({ decision: "send back", note: "Check the frame." }, FINANCE);
  expect(again.interrupts[0].reason.details.notes).toEqual(["Sent back by finance: Check the frame."]);
  await answer(true);
  const { state } = await answer({ decision: "pay" }, FINANCE);
  expect(state).toMatchObject({ outcome: "paid", amount: 1850, signedOffBy: FINANCE });
});

test("silence brings reminders, then finance, and never a payment", async () => {
  const { runtime, run } = await refundOf({});
  await runtime.advance(2.5 * DAY);
  expect(runtime.notices.map(({ reminder }) => reminder)).toEqual([0, 1, 2]);
  await runtime.advance(DAY);
  expect(runtime.notices.at(-1)?.links.map(({ approver }) => approver)).toEqual([FINANCE, "controller@example.com"]);
  const { status, state } = await runtime.finish(run.id);
  expect([status, state.outcome, state.payment]).toEqual(["completed", "lapsed", undefined]);
});

test.each([
  ["event", "A-2002"],
  ["message", "A-4004"],
  ["upload", "A-5005"],
  ["schedule", "A-1001"],
])("the sample %s starts the refund of %s", async (name, order) => {
  const { operations, close } = createLocalEngine({ app, store: memoryStore(), sweepMs: Infinity });
  onTestFinished(() => close());
  const event = JSON.parse(readFileSync(`examples/refund/events/${name}.json`, "utf8"));
  await createTriggerHandler({ app, operations })({ event });
  expect(await operations.wait(`refund-${order}`)).toMatchObject({ status: "paused", state: { order } });
});
