import { describe, expect, test, vi } from "vitest";
import { PATIENTLY } from "../cloud.ts";
import { call, cloud, invoke, keysWith, letGo, MINUTE, notes, settled, start, sweep } from "../stage.ts";

const dispatcherLeft = () => vi.waitUntil(() => !cloud.lambda("Dispatcher").busy, PATIENTLY);

/** Starts runs for one tenant, one after the other. The first `size` are then at work, and the others wait. */
async function lineUp(graph: string, tenant: string, size: number, count: number) {
  const ids = Array.from({ length: count }, (_, index) => `${tenant}-${index}`);
  for (const [index, runId] of ids.entries()) {
    await start(graph, runId, { tenant });
    if (index < size) await notes(runId);
    else await vi.waitUntil(async () => (await keysWith("!pool-")).filter(isWaiter).length > index - size, PATIENTLY);
  }
  return ids;
}

const isWaiter = (key: string) => key.includes("waiter-");

describe("a pool", () => {
  test("holds no function for its waiters, and passes each slow node's slot on with no sweep", async () => {
    const dispatcher = cloud.lambda("Dispatcher");
    const ids = await lineUp("pair", "q1", 2, 5);
    await dispatcherLeft();
    expect(cloud.lambda("Node").busy).toBe(2);
    expect(await call(200, "GET", "/runs/q1-4")).toMatchObject({ status: "running", awaiting: [{ pool: "pair" }] });
    const waited = dispatcher.metric("SlotWaitTime");
    cloud.skip(5000);
    for (const [index, runId] of ids.entries()) {
      letGo(runId);
      await notes("q1", Math.min(4 + 2 * index, 6 + index));
    }
    for (const runId of ids) expect((await settled(runId)).status).toBe("completed");
    const [a, b, c, d, e] = ids;
    expect(await notes("q1")).toEqual([
      ...[{ in: a }, { in: b }, { out: a }, { in: c }, { out: b }],
      ...[{ in: d }, { out: c }, { in: e }, { out: d }, { out: e }],
    ]);
    expect(dispatcher.metric("SlotWaitTime") - waited).toBeGreaterThanOrEqual(3 * 5000);
  });

  test("skips the waiters that the API and the trigger function have cancelled", async () => {
    const [first, second, third, last] = await lineUp("single", "q2", 1, 4);
    await call(200, "POST", `/runs/${second}/cancel`, {});
    await invoke({ action: "cancel", runId: third });
    for (const runId of [first, last]) letGo(runId);
    expect((await settled(last)).status).toBe("completed");
    expect(await notes("q2")).toEqual([{ in: first }, { out: first }, { in: last }, { out: last }]);
  });

  async function cancelHolder(tenant: string, [first, second]: string[]) {
    letGo(second);
    await call(200, "POST", `/runs/${first}/cancel`, {});
    expect(await notes(tenant, 4)).toEqual([{ in: first }, { out: first }, { in: second }, { out: second }]);
    expect((await settled(second)).status).toBe("completed");
  }

  test("passes on the slot of a cancelled node that no dispatcher waits for, once it must have stopped", async () => {
    cloud.executions.waits.isReal = true;
    const ids = await lineUp("single", "q3", 1, 2);
    await dispatcherLeft();
    await cancelHolder("q3", ids);
  });

  test("needs no timer to pass on the slot of a cancelled node that its dispatcher sees stop", async () => {
    cloud.outages.add("states:StartExecution");
    await cancelHolder("q4", await lineUp("guarded-single", "q4", 1, 2));
  });

  test("gets back the slot of a node whose function is killed", async () => {
    const [first, second] = await lineUp("single", "q5", 1, 2);
    await dispatcherLeft();
    await cloud.lambda("Node").kill();
    letGo(second);
    cloud.clock.skewMs += MINUTE;
    await sweep();
    for (const runId of [first, second]) expect((await settled(runId)).status).toBe("completed");
    expect(await notes("q5")).toEqual([{ in: first }, { in: second }, { out: second }, { in: first }, { out: first }]);
  });

  test("that is idle is removed by the sweeper", async () => {
    expect((await sweep()).result).toMatchObject({ failed: 0 });
    expect([await keysWith("!pool-"), await keysWith("!mail-q")]).toEqual([[], []]);
  });
});
