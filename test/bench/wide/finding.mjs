/** Finding a few runs among many. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { median, timed } from "../rig.mjs";

const RUNS_EACH = 10;
const REVIEW_MS = 1500;
const CALLS = 101;

export const FINDING = {
  find: {
    size: 1000,
    unit: "runs",
    async measure(venue, n, { report }) {
      const customers = n / RUNS_EACH;
      const order = (runtime, index) =>
        runtime.start("order", {
          input: { number: `A-${index}`, email: `${index % customers}@example.com` },
          by: { endUser: `user-${index % customers}` },
        });
      await venue.close();
      await venue.seed(async (runtime) => {
        await pMap(Array(n).keys(), (index) => order(runtime, index), { concurrency: 16 });
        const { runs } = await runtime.list({ status: "running", limit: 1000 });
        await pMap(runs, ({ id }) => runtime.wait(id));
        await runtime.close();
      });
      await venue.open();
      // A host that is new to a graph looks at each of its waiting runs once, which would slow the first calls.
      await sleep(REVIEW_MS);
      async function typical(label, expected, optionsOf) {
        const times = [];
        for (let call = 0; call < CALLS; call++) {
          const options = optionsOf(call % customers);
          times.push(await timed(async () => assert.equal((await venue.caller.list(options)).runs.length, expected)));
        }
        report(`${label}, p50`, median(times), 1);
      }
      await typical("one run by its key", 1, (index) => ({ find: `a-${index}` }));
      await typical("10 runs by a lookup", RUNS_EACH, (index) => ({ find: `${index}@example.com` }));
      await typical("an owner's 10 runs", RUNS_EACH, (index) => ({ owner: `user-${index}` }));
      await typical("the same by status", RUNS_EACH, (index) => ({ owner: `user-${index}`, status: "sleeping" }));
    },
  },
};
