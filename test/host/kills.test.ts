import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { history, settled, site, until } from "./harness.ts";

const seed = Number(process.env.SEED ?? 1);
const KILLS = 20;
const IN_FLIGHT = 50;
const STEPS = 8;

vi.setConfig({ testTimeout: 600_000 });

test(`every acknowledged run completes through ${KILLS} kills (SEED=${seed})`, async () => {
  const { start, trace } = site();
  const acknowledged: string[] = [];
  let begun = 0;
  const hasWorkLeft = (runId: string) => !trace(runId).some(({ step }) => step === STEPS);

  for (const [round, delay] of fc.sample(fc.noBias(fc.nat(800)), { seed, numRuns: KILLS }).entries()) {
    const dev = await start();
    const missing = IN_FLIGHT - acknowledged.filter(hasWorkLeft).length;
    const starts = Array.from({ length: missing }, async () => {
      const runId = `run-${begun++}`;
      const reply = await dev.request("POST", "/graphs/count/runs", { runId, input: { to: STEPS } }).catch(() => {});
      if (reply?.status === 201) acknowledged.push(runId);
      return reply?.status;
    });
    if (round === 0) await Promise.all(starts);
    await sleep(delay);
    await dev.kill();
    expect((await Promise.all(starts)).filter((status) => status !== undefined && status !== 201)).toEqual([]);
  }

  const dev = await start();
  const numbers = Array.from({ length: STEPS }, (_, index) => index);
  let lost = 0;
  for (const runId of acknowledged) {
    const { status, state, error } = await settled(dev, runId);
    expect({ status, state, error }).toEqual({
      status: "completed",
      state: { seen: numbers, total: STEPS, to: STEPS },
    });
    const events = await history(dev, runId);
    const stored = events.filter(({ type }) => type === "node_completed");
    expect(stored.map(({ step }) => step - 1)).toEqual(numbers);
    // A stored step never runs again.
    expect(trace(runId).filter(({ step, attempt }) => attempt > stored[step - 1].attempt)).toEqual([]);
    lost += events.filter(({ type }) => type === "node_failed").length;
  }
  expect(acknowledged.length).toBeGreaterThanOrEqual(IN_FLIGHT);
  expect(lost).toBeGreaterThan(0);
  await until(async () => {
    const { runs } = (await dev.request("GET", "/runs?limit=1000")).body;
    expect(runs.filter(({ status }) => status !== "completed")).toEqual([]);
    expect(runs.map(({ id }) => id)).toEqual(expect.arrayContaining(acknowledged));
  });
});
