import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export interface DevOptions {
  /** Absolute, or from the project's root. */
  app: string;
  /** @default a new folder, removed by `stop` */
  data?: string;
  /** @default 0 */
  port?: number;
  dynamodb?: string;
  /** More options for the command. */
  args?: string[];
  env?: Record<string, string>;
  /** For node itself, such as a memory cap. */
  nodeArgs?: string[];
}

export type Dev = Awaited<ReturnType<typeof startDev>>;

/** Collects what a process prints, on both streams. */
export function follow(child: ChildProcess) {
  let text = "";
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", (chunk) => (text += chunk));
  let ended = false;
  const closed = once(child, "close");
  const exited = once(child, "exit").then(async ([code]) => {
    // A process that it started may keep the pipes open.
    await Promise.race([closed, sleep(2000, undefined, { ref: false })]);
    ended = true;
    return code as number | null;
  });
  return {
    exited,
    output: () => text,
    /** Waits for a match at or after `from`. It rejects, with all the output, if the process ends first. */
    async printed(pattern: RegExp, from = 0) {
      for (const deadline = Date.now() + 90_000; ; await sleep(10)) {
        const match = pattern.exec(text.slice(from));
        if (match) return match;
        if (ended || Date.now() > deadline) throw new Error(`Nothing matched ${pattern} in:\n${text}`);
      }
    },
  };
}

/** Spawns `milepost dev`, and does not wait for it. */
export function spawnDev(options: DevOptions & { data: string }) {
  const { app, data, port = 0, dynamodb, env, nodeArgs = [], args: more = [] } = options;
  const args = ["dev", app, "--port", String(port), "--data", data, ...(dynamodb ? ["--dynamodb", dynamodb] : [])];
  const child = spawn(process.execPath, [...nodeArgs, "--import", "tsx", "cli/main.ts", ...args, ...more], {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const followed = follow(child);
  return {
    ...followed,
    /** Resolves with the exit code. */
    kill(signal: NodeJS.Signals = "SIGKILL") {
      child.kill(signal);
      return followed.exited;
    },
  };
}

/** The real `milepost dev` in a process of its own, once it listens. */
export async function startDev(options: DevOptions) {
  const data = options.data ?? mkdtempSync(join(tmpdir(), "milepost-dev-"));
  const host = spawnDev({ ...options, data });
  async function stop() {
    await host.kill();
    if (!options.data) rmSync(data, { recursive: true, force: true });
  }
  const [, url = ""] = await host.printed(/^listening on (\S+)\n/m).catch(async (error) => {
    await stop();
    throw error;
  });
  return {
    ...host,
    url,
    data,
    stop,
    /** JSON in and out. */
    async request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
      const response = await fetch(url + path, {
        method,
        headers: { ...(body !== undefined && { "content-type": "application/json" }), ...headers },
        body: body === undefined ? undefined : JSON.stringify(body),
      });
      const text = await response.text();
      return { status: response.status, body: text ? JSON.parse(text) : undefined };
    },
  };
}
