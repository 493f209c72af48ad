/** What every benchmark needs: a DynamoDB in its own process, the meter, a local host, and a way to report. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { start } from "./meter.mjs";

Object.assign(process.env, {
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_REGION: "us-east-1",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  LANGSMITH_TRACING: "false",
  LANGCHAIN_TRACING_V2: "false",
});

// A signal would skip the exit handlers that end the servers.
process.on("SIGTERM", () => process.exit(143));

export const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
export const CLI = pathOf("../../dist/cli/main.js");
export const HARDWARE = `Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}`;

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "milepost-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Starts a server that prints its address, and ends with this process. */
async function serve(args) {
  const child = spawn(process.execPath, args, { cwd: pathOf("."), stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => child.kill("SIGKILL"));
  const [line] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    once(child, "exit").then(() => Promise.reject(new Error(`node ${args.join(" ")} ended`))),
  ]);
  return { url: /http:\S+/.exec(line)[0], pid: child.pid, stop: () => child.kill() && once(child, "exit") };
}

const DYNALITE = `const server = require("dynalite")({ createTableMs: 0 });
server.listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port));`;

export async function meteredDynamo(delayMs = 5) {
  const dynalite = await serve(["--input-type=commonjs", "-e", DYNALITE]);
  const meter = await start(dynalite.url, { delayMs });
  const credentials = { accessKeyId: "test", secretAccessKey: "test" };
  const clientConfig = { endpoint: meter.url, region: "us-east-1", credentials };
  return { meter, clientConfig, unmeteredConfig: { ...clientConfig, endpoint: dynalite.url } };
}

export const localHostOn = (data, app, ...args) => serve([CLI, "dev", app, "--port", "0", "--data", data, ...args]);
export const localHost = (app, ...args) => localHostOn(scratchFolder(), app, ...args);

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
export const median = (values) => percentile(values, 0.5);

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Runs each piece of work once to warm up, then in turn, so that a slow moment hits all alike. Gives the medians. */
export async function compare(meter, works, rounds = 3) {
  const samples = works.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, work] of works.entries()) {
      meter?.reset();
      const ms = await timed(work);
      if (round > 0) samples[index].push({ ms, ...meter?.stats() });
    }
  }
  const keys = ["ms", "requests", "writeUnits", "readUnits"];
  return samples.map((list) => Object.fromEntries(keys.map((key) => [key, median(list.map((sample) => sample[key]))])));
}

export function printTable(title, rows) {
  const cell = (value) =>
    typeof value === "number"
      ? Number(value.toPrecision(value < 1000 ? 3 : 21)).toLocaleString("en", {
          maximumFractionDigits: value < 1000 ? 3 : 0,
        })
      : value;
  const [head, ...body] = rows.map((row) => `| ${row.map(cell).join(" | ")} |`);
  console.log([`\n## ${title}\n`, head, `|${" --- |".repeat(rows[0].length)}`, ...body].join("\n"));
}
