/** When a slow node's slot comes free on the simulated AWS. */
import { action, parallel, sleep } from "milepost";
import { expect, test } from "vitest";
import { line } from "../engine/setup.ts";
import { by, cloudOf } from "./directed.ts";

const slow = (work, options) => action(work(30_000), { pool: { name: "p", size: 1 }, ...options });

test.each([
  ["is cancelled", (work) => slow(work), ({ cancel }) => cancel("r", {}, by)],
  ["loses a race", (work) => parallel({ slow: slow(work), late: sleep(6000) }, { need: 1 })],
  ["times out", (work) => slow(work, { timeoutMs: 6000 })],
])("a detached node that %s passes its slot on once it has stopped", async (_, nodeOf, request) => {
  const { start, send, pass, calls } = cloudOf((work) => line("g", {}, { node: nodeOf(work) }));
  start();
  await pass(4000);
  send(({ start }) => start("g", { runId: "next" }, by));
  await pass(1000);
  if (request) send(request);
  await pass(15_000);
  const [first, next] = calls;
  expect(next.began).toBeGreaterThanOrEqual(first.ended);
  expect(next.began - first.ended).toBeLessThan(1500);
});
