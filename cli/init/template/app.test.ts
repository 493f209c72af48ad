import { createTestRuntime } from "milepost/testing";
import { expect, onTestFinished, test } from "vitest";
import app from "./app.ts";

const input = { item: "desk", amount: 250 };

test("a large expense is paid once it is approved", async () => {
  const runtime = createTestRuntime(app, { answers: { review: true } });
  onTestFinished(() => runtime.close());
  const run = await runtime.run("expense", { input });
  expect(run.state.notes).toEqual(["claimed 250 for desk", "paid 250"]);
  expect((await runtime.list({ find: "desk" })).runs).toMatchObject([{ id: run.id }]);
});

test("it is declined if nobody answers within a week", async () => {
  const runtime = createTestRuntime(app);
  onTestFinished(() => runtime.close());
  const waiting = await runtime.run("expense", { input });
  expect(waiting.status).toBe("paused");
  const run = await runtime.finish(waiting.id);
  expect(run.state.notes).toEqual(["claimed 250 for desk", "declined"]);
});
