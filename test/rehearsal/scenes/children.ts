import { describe, expect, test } from "vitest";
import { folderOf } from "../../../shared/engine/journal/slots.ts";
import { announced, call, cloud, invoke, keysWith, MINUTE, settled, start, sweep } from "../stage.ts";

/** Starts a parent, and returns its child once that has paused. */
async function waitingChild(runId: string, input = {}) {
  await start("onboarding", runId, input);
  const { status, awaiting } = await settled(runId);
  const child = await settled(awaiting[0].child);
  expect([status, child.status, child.parent]).toEqual(["sleeping", "paused", runId]);
  return child;
}

const approve = ({ id, interrupts }) =>
  call(200, "POST", `/runs/${id}/resume`, { interruptId: interrupts[0].id, value: true });

describe("a child run", () => {
  test("is started by the dispatcher, and wakes its parent with no sweep and no execution", async () => {
    const child = await waitingChild("kin1");
    await approve(child);
    expect(await settled("kin1")).toMatchObject({ status: "completed", state: { account: { number: "acme-1" } } });
    expect([announced(child.id), announced("kin1")]).toEqual([["Run Paused", "Run Completed"], ["Run Completed"]]);
    expect([cloud.executions.of("kin1"), await keysWith("!mail-kin1")]).toEqual([[], []]);
  });

  test("in a map gives its state in the order of the items", async () => {
    const numbers = Array.from({ length: 8 }, (_, index) => index);
    await start("batch", "kin2", { numbers });
    expect((await settled("kin2")).state.squares).toEqual(numbers.map((n) => ({ n: n * n })));
    expect((await call(200, "GET", "/runs?graph=square&limit=100")).runs).toHaveLength(8);
    expect(await keysWith("!mail-kin2")).toEqual([]);
  });

  test("may start the next, in a longer chain than Lambda lets a function have by default", async () => {
    await start("chain", "kin3", { left: 20 });
    expect((await settled("kin3")).status).toBe("completed");
    expect((await call(200, "GET", "/runs?graph=chain&status=completed&limit=100")).runs).toHaveLength(20);
    expect(cloud.lambda("Dispatcher").resource.RecursiveLoop).toBe("Allow");
  });

  test.each([
    ["the API", "kin4", (runId) => call(200, "POST", `/runs/${runId}/cancel`, {})],
    ["the trigger function", "kin5", (runId) => invoke({ action: "cancel", runId })],
  ])("is cancelled with its parent, or fails it, through %s", async (_, runId, cancel) => {
    const child = await waitingChild(runId);
    await cancel(runId);
    expect((await settled(child.id)).status).toBe("cancelled");

    await cancel((await waitingChild(`${runId}b`)).id);
    expect(await settled(`${runId}b`)).toMatchObject({ status: "failed", error: { code: "child_failed" } });
  });

  test("is started by the sweeper if the dispatcher could not", async () => {
    const dispatcher = cloud.lambda("Dispatcher");
    dispatcher.copies = 0;
    await start("onboarding", "kin6");
    dispatcher.copies = 1;
    // Of all that the dispatcher writes here, only the child's first mark is an update.
    cloud.outages.add("dynamodb:UpdateItem");
    await dispatcher.invoke(dispatcher.lost.pop());
    const [{ child }] = (await settled("kin6")).awaiting;
    await call(404, "GET", `/runs/${child}`);
    cloud.outages.clear();
    cloud.clock.skewMs += MINUTE;
    await sweep();
    await approve(await settled(child));
    expect((await settled("kin6")).status).toBe("completed");
  });

  test("that is erased before its parent has woken still gives it a large state, and neither leaves anything", async () => {
    const child = await waitingChild("kin7", { vendor: "large" });
    const dispatcher = cloud.lambda("Dispatcher");
    dispatcher.copies = 0;
    await approve(child);
    await dispatcher.invoke(dispatcher.lost.pop());
    for (const wake of dispatcher.lost.splice(0)) if (wake.runId === child.id) await dispatcher.invoke(wake);
    expect((await settled(child.id)).status).toBe("completed");
    await call(204, "DELETE", `/runs/${child.id}`);
    expect((await settled("kin7")).status).toBe("sleeping");
    dispatcher.copies = 1;
    cloud.clock.skewMs += MINUTE;
    await sweep();
    expect((await settled("kin7")).state.account.number).toBe("道".repeat(100_000));

    await call(204, "DELETE", "/runs/kin7");
    cloud.clock.skewMs += 5 * MINUTE;
    await sweep();
    for (const runId of ["kin7", child.id]) {
      expect(await keysWith(runId)).toEqual([]);
      expect([...cloud.objects.keys()].filter((key) => key.includes(folderOf(runId)))).toEqual([]);
    }
  });

  test("that was erased is not started again by a redrive of its parent", async () => {
    const { id } = await waitingChild("kin8");
    await call(200, "POST", `/runs/${id}/cancel`, {});
    await cloud.idle();
    await call(204, "DELETE", `/runs/${id}`);
    cloud.clock.skewMs += 5 * MINUTE;
    await sweep();
    await call(200, "POST", "/runs/kin8/redrive", {});
    expect((await settled("kin8")).error).toMatchObject({
      code: "child_failed",
      message: expect.stringMatching(/erased/),
    });
    await call(404, "GET", `/runs/${id}`);
  });

  test("whose erasure was cut short is not started again either", async () => {
    const { id } = await waitingChild("kin9");
    await call(200, "POST", `/runs/${id}/cancel`, {});
    await cloud.idle();
    cloud.outages.add("dynamodb:BatchWriteItem");
    expect((await cloud.gateway.send("DELETE", `/runs/${id}`)).status).toBeGreaterThanOrEqual(500);
    await cloud.lambda("Api").kill();
    cloud.outages.clear();
    cloud.clock.skewMs += 5 * MINUTE;
    await call(200, "POST", "/runs/kin9/redrive", {});
    expect((await settled("kin9")).error).toMatchObject({
      code: "child_failed",
      message: expect.stringMatching(/erased/),
    });
    cloud.clock.skewMs += 5 * MINUTE;
    await sweep();
    await call(404, "GET", `/runs/${id}`);
  });
});
