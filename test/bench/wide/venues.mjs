/** Where a feature is timed. Each venue has the same `caller`, and only the local host has a command line. */
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { createRuntime, memoryStore } from "milepost";
import { createClient } from "milepost/client";
import { CLI, localHostOn, pathOf, scratchFolder } from "../rig.mjs";
import { appOf } from "./graphs.mjs";
import { copyInto } from "./seed.mjs";

export function library() {
  const store = memoryStore();
  const venue = {
    name: "library",
    async open(changed = false) {
      venue.caller = createRuntime({ ...appOf(changed), store });
    },
    close: () => venue.caller.close(),
    seed: (work) => work(createRuntime({ ...appOf(false), store, sweepMs: Infinity })),
    peakMb: () => process.resourceUsage().maxRSS / 1024,
  };
  return venue;
}

export function http() {
  const data = scratchFolder();
  let host;
  let peakMb = 0;
  const venue = {
    name: "HTTP",
    async open(changed = false) {
      host = await localHostOn(data, pathOf(changed ? "wide/changed-app.mjs" : "wide/app.mjs"));
      venue.caller = createClient({ url: host.url });
    },
    async close() {
      // Only Linux tells another process's peak.
      const status = process.platform === "linux" ? readFileSync(`/proc/${host.pid}/status`, "utf8") : "";
      peakMb = Math.max(peakMb, /VmHWM:\s*(\d+)/.exec(status)?.[1] / 1024);
      await host.stop();
    },
    seed: (work) => copyInto(data, work),
    peakMb: () => peakMb,
    async command(args) {
      const env = { ...process.env, MILEPOST_URL: host.url };
      return (await promisify(execFile)(process.execPath, [CLI, ...args], { env, maxBuffer: Infinity })).stdout;
    },
  };
  return venue;
}
