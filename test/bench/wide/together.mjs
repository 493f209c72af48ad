/** Child runs and pools. A `figure` is a measure that is no time. */
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { action, createRuntime, memoryStore } from "milepost";
import pMap from "p-map";
import { line, POOL_SIZE } from "./graphs.mjs";

const range = (n) => Array.from({ length: n }, (_, index) => index);
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

function countingStore(counts) {
  const counting = (method) =>
    function (...args) {
      counts.calls++;
      return method.apply(this, args);
    };
  const wrap = (port) => Object.fromEntries(Object.entries(port).map(([name, method]) => [name, counting(method)]));
  return Object.fromEntries(Object.entries(memoryStore()).map(([name, port]) => [name, wrap(port)]));
}

export const TOGETHER = {
  children: {
    size: 100,
    unit: "children",
    async measure({ caller }, n, { time }) {
      await time("map over them", async () => {
        const { id } = await caller.start("map-children", { input: { items: range(n) } });
        // Its parent sleeps while a child runs, and a stream would end there.
        while ((await caller.list({ graph: "map-children", status: "completed" })).runs.length === 0) await sleep(20);
        assert.equal((await caller.get(id)).state.results.length, n);
      });
    },
  },
  pool: {
    size: 100,
    unit: `runs of 1 s in a pool of ${POOL_SIZE}`,
    async measure({ caller }, n, { figure }) {
      const started = await pMap(range(n), () => caller.start("pooled"), { concurrency: 16 });
      const spans = [];
      for (const { id } of started) {
        let run = await caller.get(id);
        for (; run.status !== "completed"; run = await caller.get(id)) {
          assert.notEqual(run.status, "failed");
          await sleep(500);
        }
        spans.push(run.state);
      }
      const elapsed = Math.max(...spans.map(({ to }) => to)) - Math.min(...spans.map(({ from }) => from));
      figure(
        "time that its slots are busy (%)",
        (100 * total(spans.map(({ from, to }) => to - from))) / elapsed / POOL_SIZE,
      );
      const runningAt = (time) => spans.filter(({ from, to }) => from <= time && time < to).length;
      assert.equal(Math.max(...spans.map(({ from }) => runningAt(from))), POOL_SIZE);
    },
  },
  "pool-waiters": {
    size: 100,
    unit: "waiters",
    venues: ["library"],
    async measure(_, n, { figure }) {
      const counts = { calls: 0, steps: 0 };
      const events = new EventEmitter();
      const [opened, drained] = [once(events, "opened"), once(events, "drained")];
      async function work() {
        await opened;
        if (++counts.steps === n + POOL_SIZE) events.emit("drained");
      }
      const graph = line(
        "queued",
        {},
        { work: action(work, { timeoutMs: 120_000, pool: { name: "gated", size: POOL_SIZE } }) },
      );
      const runtime = createRuntime({ graphs: [graph], store: countingStore(counts), sweepMs: Infinity });
      await pMap(range(POOL_SIZE), () => runtime.start("queued"));
      await sleep(100);
      counts.calls = 0;
      // Nothing but the clock tells that the last has joined, short of a call to the store.
      await pMap(range(n), () => runtime.start("queued").then(() => sleep(1)), { concurrency: 1 });
      await sleep(100);
      figure("store calls to start a run and join the queue", counts.calls / n);
      assert.equal(counts.steps, 0);
      counts.calls = 0;
      events.emit("opened");
      await drained;
      await runtime.close();
      figure("store calls for each step, as the queue empties", counts.calls / counts.steps);
    },
  },
};
