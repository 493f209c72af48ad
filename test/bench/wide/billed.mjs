/** What only shows with the engine wired as on AWS: write units, and many functions that compete for one pool. */
import assert from "node:assert/strict";
import { action, child, createRuntime, defineApp, dynamoStore } from "milepost";
import pMap from "p-map";
import * as z from "zod";
import { pause } from "../../../dist/shared/engine/ports/clock.js";
import { FakeClock } from "../../../dist/shared/testing/fake-clock.js";
import { meteredDynamo, pathOf } from "../rig.mjs";
import { line } from "./graphs.mjs";

const BY = { id: "arn:aws:iam::123456789012:role/orders", via: "api" };
const RUNS = 20;
const BURST = 300;
const STEADY_SECONDS = 10;
const RATES = [10, 20, 30, 40, 50, 75, 100, 150, 200, 300, 500];

/** CDK is slow to load, and only these features need it. */
async function cloudMaker() {
  const [{ createCloud }, { synthesize }] = await Promise.all([
    import("../costs/cloud.mjs"),
    import("../deployment.mjs"),
  ]);
  const deployment = synthesize(pathOf("app.mjs"));
  return (app, clock, dynamo) => createCloud({ app, clock, dynamo, deployment });
}

const newClock = () => new FakeClock(Date.UTC(2027, 0));

/** Starts runs of one instant pooled step, evenly apart. Gives the time that their steps took, from first to last. */
async function throughPool(cloudOf, size, runs, apartMs) {
  const clock = newClock();
  const times = [];
  const work = action(() => void times.push(clock.now()), { pool: { name: "p", size } });
  const cloud = cloudOf(defineApp({ graphs: [line("pool", {}, { work })] }), clock);
  const start = (api, index) => pause(clock, Math.round(index * apartMs)).then(() => api.start("pool", {}, BY));
  await cloud.request((api) => pMap(Array(runs).keys(), (index) => start(api, index)));
  // A run that gave up on a crowded pool waits for the sweeper.
  for (let minutes = 0; times.length < runs && minutes < 30; minutes++) await cloud.request(() => pause(clock, 60_000));
  assert.equal(times.length, runs);
  return times.at(-1) - times[0];
}

export const BILLED = {
  "write-units": {
    venues: ["simulated"],
    async measure(_venue, _size, { figure }) {
      const state = { order: z.string() };
      const work = () => {};
      const graphs = {
        "a run of one step": line("plain", state, { work }),
        "more with a lookup": line("lookup", state, { work }, { lookup: ["order"] }),
        "more with a key": line("key", state, { work }, { key: "order" }),
        "more with a pool that has room": line("pool", state, { work: action(work, { pool: { name: "p", size: 1 } }) }),
        "more with a second step, which awaits such a run as a child": line("parent", state, {
          work,
          child: child("plain", { input: ["order"] }),
        }),
      };
      const [app, dynamo] = [defineApp({ graphs: Object.values(graphs) }), await meteredDynamo(0)];
      const store = dynamoStore({ table: "bench", clientConfig: dynamo.unmeteredConfig, createTable: true });
      const reader = createRuntime({ ...app, store, sweepMs: Infinity });
      await reader.list();
      const cloud = (await cloudMaker())(app, newClock(), dynamo);
      async function unitsOf(graph, atOnce = 1) {
        const start = (api) => api.start(graph, { input: { order: crypto.randomUUID() } }, BY);
        // The first stores the graph's shape.
        await cloud.request(start);
        cloud.take();
        for (let runs = 0; runs < RUNS; runs += atOnce) {
          const started = await cloud.request((api) => pMap(Array(atOnce).keys(), () => start(api)));
          for (const { run } of started) assert.equal((await reader.get(run.id)).status, "completed");
        }
        const { writeUnits, dueIndex, listIndex, graphIndex } = cloud.take();
        return (writeUnits + dueIndex + listIndex + graphIndex) / RUNS;
      }
      let plain;
      for (const [label, { id }] of Object.entries(graphs)) {
        const units = await unitsOf(id);
        figure(`write units: ${label}`, units - (plain ?? 0));
        plain ??= units;
      }
      figure(`write units: more with a pool of 1, for ${RUNS} runs at once`, (await unitsOf("pool", RUNS)) - plain);
    },
  },
  "pool-rate": {
    size: 10,
    unit: "slots",
    venues: ["simulated"],
    async measure(_venue, size, { figure }) {
      const cloudOf = await cloudMaker();
      let most = 0;
      for (const rate of RATES) {
        if ((await throughPool(cloudOf, size, rate * STEADY_SECONDS, 1000 / rate)) > (STEADY_SECONDS + 1) * 1000) break;
        most = rate;
      }
      figure("most instant steps a second that it keeps up with", most);
      figure(`seconds for ${BURST} runs that start at once`, (await throughPool(cloudOf, size, BURST, 0)) / 1000);
    },
  },
};
