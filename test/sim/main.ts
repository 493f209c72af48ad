/** `npm run sim` runs many schedules on all cores. `npm run sim -- --seed N` replays one, and prints all that happens. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { type Batch, describeFailure, runBatch } from "./batch.ts";
import { meetingsOf } from "./program.ts";

const BATCH = 200;
const text = { type: "string" } as const;
const { values } = parseArgs({
  options: { seed: text, from: text, count: text, jobs: text, only: text, coverage: { type: "boolean" } },
});

function whole(name: "seed" | "from" | "count" | "jobs", otherwise: number, least = 0): number {
  const value = Number(values[name] ?? otherwise);
  if (Number.isSafeInteger(value) && value >= least) return value;
  console.error(`--${name} must be a whole number, ${least} or more.`);
  process.exit(2);
}

const [{ only }, meetings] = [values, Object.keys(meetingsOf(0))];
if (only !== undefined && !meetings.includes(only)) {
  console.error(`--only must be one of: ${meetings.join(", ")}.`);
  process.exit(2);
}

async function runAll(from: number, count: number, jobs: number): Promise<void> {
  const coverage: Batch["coverage"] = {};
  let [next, failed] = [from, 0];
  async function work(): Promise<void> {
    const worker = fork(fileURLToPath(import.meta.url), process.argv.slice(2));
    worker.on("exit", (code) => code !== 0 && process.exit(1));
    while (next < from + count) {
      const size = Math.min(BATCH, from + count - next);
      worker.send([next, size]);
      next += size;
      const [batch] = (await once(worker, "message")) as [Batch];
      for (const failure of batch.failures) console.log(describeFailure(failure));
      for (const [name, times] of Object.entries(batch.coverage)) coverage[name] = (coverage[name] ?? 0) + times;
      failed += batch.failures.length;
    }
    worker.disconnect();
  }
  await Promise.all(Array.from({ length: jobs }, work));
  if (values.coverage) for (const name of Object.keys(coverage).sort()) console.log(`${coverage[name]}\t${name}`);
  const ran = (coverage.cloud ?? 0) + (coverage.local ?? 0);
  console.log(`${ran} schedules from seed ${from} in ${Math.round(process.uptime())} s: ${failed} failed.`);
  if (failed > 0) console.log("Replay one with: npm run sim -- --seed N");
  process.exitCode = failed > 0 ? 1 : 0;
}

if (process.send)
  process.on("message", async ([from, count]: number[]) => process.send?.(await runBatch(from, count, { only })));
else if (values.seed === undefined)
  await runAll(whole("from", 0), whole("count", 100_000, 1), whole("jobs", availableParallelism(), 1));
else {
  const { failures } = await runBatch(whole("seed", 0), 1, { trace: console.log });
  console.log(failures.map(describeFailure)[0] ?? "Every guarantee held.");
  process.exitCode = failures.length;
}
