import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect, vi } from "vitest";
import { type Dev, type DevOptions, spawnDev, startDev } from "../support/dev.ts";

export const TRIALS = "test/host/apps/trials.ts";

export const until = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 90_000, interval: 25 });

const root = realpathSync(mkdtempSync(join(tmpdir(), "milepost-host-")));
const hosts: { kill(): Promise<unknown> }[] = [];
afterAll(async () => {
  await Promise.all(hosts.map((host) => host.kill()));
  rmSync(root, { recursive: true, force: true });
});

function keep<Host extends (typeof hosts)[number]>(host: Host) {
  hosts.push(host);
  return host;
}

/** A folder outside the project, so with no node_modules above it. */
export function folderWith(files: Record<string, string> = {}) {
  const folder = mkdtempSync(join(root, "f"));
  const write = (name: string, text: string) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  };
  for (const [name, text] of Object.entries(files)) write(name, text);
  return { folder, write, at: (name: string) => join(folder, name) };
}

/** Hosts that share a trace and, unless told otherwise, a data folder. */
export function site(common: Partial<DevOptions> = {}) {
  const { folder, write, at } = folderWith();
  const optionsOf = (more: Partial<DevOptions>) => ({
    app: TRIALS,
    data: at("data"),
    env: { TRACE: folder },
    ...common,
    ...more,
  });
  const trace = (runId: string) => {
    const file = at(`${runId}.jsonl`);
    return (existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : []).map((line) =>
      JSON.parse(line),
    );
  };
  const steps = (runId: string) => trace(runId).map(({ what }) => what);
  return {
    at,
    trace,
    steps,
    start: async (more: Partial<DevOptions> = {}) => keep(await startDev(optionsOf(more))),
    spawn: (more: Partial<DevOptions> = {}) => keep(spawnDev(optionsOf(more))),
    reached: (runId: string, what: string, times = 1) =>
      until(() => expect(steps(runId).filter((step) => step === what).length).toBeGreaterThanOrEqual(times)),
    open: (runId: string) => write(`${runId}.open`, ""),
  };
}

export async function begin(dev: Dev, graph: string, runId = graph, input = {}) {
  const { status, body } = await dev.request("POST", `/graphs/${graph}/runs`, { runId, input });
  expect(status, JSON.stringify(body)).toBe(201);
  return runId;
}

/** The run once it is neither running nor asleep. */
export const settled = (dev: Dev, runId: string) =>
  until(async () => {
    const { body } = await dev.request("GET", `/runs/${runId}?wait=5`);
    expect(["running", "sleeping"]).not.toContain(body.status);
    return body;
  });

export const outcome = async (dev: Dev, graph: string, runId = graph, input = {}) =>
  settled(dev, await begin(dev, graph, runId, input));

/** Every event, checked for gaps. */
export async function history(dev: Dev, runId: string) {
  const events = [];
  for (let after = 0; after !== undefined; ) {
    const { body } = await dev.request("GET", `/runs/${runId}/events?after=${after}`);
    events.push(...body.events);
    after = body.next;
  }
  expect(events.map(({ sequence }) => sequence)).toEqual(events.map((_, index) => index + 1));
  return events;
}
