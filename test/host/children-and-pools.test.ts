import { appendFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { Dev } from "../support/dev.ts";
import { startDynalite } from "../support/dynalite.ts";
import { begin, history, settled, site, until } from "./harness.ts";

const app = "test/host/apps/together.ts";
const range = (count: number) => Array.from({ length: count }, (_, index) => index);

const waitsForSlot = (dev: Dev, runId: string) =>
  until(async () => expect((await dev.request("GET", `/runs/${runId}`)).body.awaiting).toHaveLength(1));

async function withTwoHosts(options: object, use: (shared: ReturnType<typeof site>, hosts: Dev[]) => Promise<void>) {
  const database = await startDynalite();
  const shared = site({ app, dynamodb: database.endpoint, ...options });
  const hosts = await Promise.all(["a", "b"].map((name) => shared.start({ data: shared.at(name) })));
  await use(shared, hosts).finally(async () => {
    await Promise.all(hosts.map((host) => host.kill()));
    await database.close();
  });
}

describe("a pool", () => {
  test("is never overfilled by two hosts on one table", () =>
    withTwoHosts({}, async ({ reached, open, trace }, hosts) => {
      const start = (n: number) => begin(hosts[n % 2], "three", `r${n}`, { tenant: "t" });
      const holders = await Promise.all(range(3).map(start));
      await reached("t", "in", 3);
      const waiters = await Promise.all(range(15).map((n) => start(3 + n)));
      for (const runId of waiters) await waitsForSlot(hosts[0], runId);
      open("t");
      const latecomers = await Promise.all(range(12).map((n) => start(18 + n)));
      for (const runId of [...holders, ...waiters, ...latecomers])
        expect((await settled(hosts[1], runId)).status).toBe("completed");
      let inside = 0;
      expect(Math.max(...trace("t").map(({ what }) => (what === "in" ? ++inside : --inside)))).toBe(3);
      const entries = trace("t").filter(({ what }) => what === "in");
      expect([entries.length, new Set(entries.map(({ pid }) => pid)).size]).toEqual([30, 2]);
    }));

  /** The holder's second attempt queues behind the waiter. */
  const AFTER_A_KILL = ["in holder", "in waiter", "out waiter", "in holder", "out holder"];
  const turns = (lines) => lines.map(({ what, runId }) => `${what} ${runId}`);

  test("gets back the slot of a host that is killed, once its lease has run out", () => {
    const nodeArgs = ["--import", "tsx", "--import", "./test/host/apps/moved-clock.ts"];
    return withTwoHosts({ nodeArgs }, async ({ reached, open, trace, at }, [a, b]) => {
      await begin(a, "one", "holder", { tenant: "t" });
      await reached("t", "in");
      await waitsForSlot(b, await begin(b, "one", "waiter", { tenant: "t" }));
      await a.kill();
      open("waiter");
      appendFileSync(at("seconds-ahead"), ".".repeat(45));
      for (const runId of ["waiter", "holder"]) expect((await settled(b, runId)).status).toBe("completed");
      expect(turns(trace("t"))).toEqual(AFTER_A_KILL);
    });
  });

  test("keeps its waiters through a restart", async () => {
    const { start, reached, open, trace } = site({ app });
    const first = await start();
    await begin(first, "one", "holder", { tenant: "t" });
    await reached("t", "in");
    await waitsForSlot(first, await begin(first, "one", "waiter", { tenant: "t" }));
    await first.kill();
    open("waiter");
    const second = await start();
    for (const runId of ["waiter", "holder"]) expect((await settled(second, runId)).status).toBe("completed");
    expect(turns(trace("t"))).toEqual(AFTER_A_KILL);
  });
});

describe("a child run", () => {
  test("starts once, and its ending reaches its parent, through three kills", async () => {
    const [PARENTS, PARTS] = [10, 12];
    const { start, trace, reached } = site({ app });
    let dev = await start();
    const ids = await Promise.all(
      range(PARENTS).map((n) => begin(dev, "whole", `w${n}`, { order: "o", count: PARTS })),
    );
    for (const _ of range(3)) {
      await reached("o", "made", trace("o").length + 7);
      await dev.kill();
      expect(new Set(trace("o").map(({ id }) => id)).size).toBeLessThan(PARENTS * PARTS);
      dev = await start();
    }
    const parts = [];
    for (const runId of ids) {
      const { status, state } = await settled(dev, runId);
      const started = (await history(dev, runId)).filter(({ type }) => type === "child_started");
      expect([status, state.parts.map(({ id }) => id)]).toEqual(["completed", started.map(({ child }) => child)]);
      parts.push(...state.parts);
    }
    // A child that began anew would have another idempotency key.
    const named = (list) => new Set(list.map(({ id, key }) => `${id} ${key}`));
    expect(named(trace("o"))).toEqual(named(parts));
    const { runs } = (await dev.request("GET", "/runs?graph=part&limit=1000")).body;
    expect([runs.length, named(parts).size]).toEqual([PARENTS * PARTS, PARENTS * PARTS]);
  });

  test("has its parent's owner, and no other end user can see it", async () => {
    const dev = await site({ app }).start();
    const as = (name: string) => ({ "x-milepost-end-user": name });
    await dev.request("POST", "/graphs/whole/runs", { runId: "mine", input: { order: "o" } }, as("ada"));
    const [part] = await until(async () => {
      const { body } = await dev.request("GET", "/runs/mine", undefined, as("ada"));
      expect(body.status).toBe("completed");
      return body.state.parts;
    });
    expect(part.owner).toBe("ada");
    const { runs } = (await dev.request("GET", "/runs?owner=ada&graph=part")).body;
    expect(runs.map(({ id }) => id)).toEqual([part.id]);
    const statusFor = async (name: string) =>
      (await dev.request("GET", `/runs/${part.id}`, undefined, as(name))).status;
    expect([await statusFor("ada"), await statusFor("bob")]).toEqual([200, 404]);
  });
});
