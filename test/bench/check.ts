/** Times `milepost check` against a local host: `npx tsx test/bench/check.ts [RUNS...]`. */
import { createClient } from "milepost/client";
import pMap from "p-map";
import { milepost } from "../cli/spawn.ts";
import { startDev } from "../support/dev.ts";

const app = "test/cli/fixtures/app.ts";
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 10_000];
const dev = await startDev({ app });
try {
  const client = createClient({ url: dev.url });
  for (const [index, runs] of sizes.entries()) {
    await pMap(Array(runs - (sizes[index - 1] ?? 0)), () => client.run("parcel"), { concurrency: 16 });
    const started = performance.now();
    const { stdout, stderr } = await milepost(["check", app, "--json", "--url", dev.url], { NEXT_VERSION: "renamed" });
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    if (!stdout || JSON.parse(stdout).totals.block !== runs) throw new Error(`Not every run was found.\n${stderr}`);
    console.log(`${runs} waiting runs: ${seconds} s`);
  }
} finally {
  await dev.stop();
}
