import { Level } from "level";
import { expect, test } from "vitest";
import { begin, history, outcome, settled, site, until } from "./harness.ts";

test("a paused run survives SIGKILL, and the node that paused it does not run again", async () => {
  const { start, steps } = site();
  const first = await start();
  const paused = await outcome(first, "ask", "ask", { order: "A-1", amount: 5 });
  expect(paused.status).toBe("paused");
  await first.kill();

  const second = await start();
  const answer = { interruptId: paused.interrupts[0].id, value: "yes" };
  const { body } = await second.request("POST", "/runs/ask/resume?wait=25", answer);
  expect(body).toMatchObject({ status: "completed", state: { notes: ["asked", "got yes"] } });
  expect(steps("ask")).toEqual(["ask"]);
  expect((await history(second, "ask")).at(-1).type).toBe("run_completed");
});

test("a node cut off by a kill runs again with the same key, unless it is atMostOnce", async () => {
  const { start, trace, steps, reached, open } = site();
  const first = await start();
  for (const graph of ["gated", "once"]) await reached(await begin(first, graph), "work");
  await first.kill();
  open("gated");
  open("once");

  const second = await start();
  expect(await settled(second, "gated")).toMatchObject({ status: "completed", state: { notes: ["through"] } });
  const [cutOff, again, next] = trace("gated");
  expect(again).toMatchObject({ what: "work", attempt: 2, key: cutOff.key });
  expect(next.key).not.toBe(cutOff.key);
  expect((await settled(second, "once")).error.code).toBe("outcome_unknown");
  expect(steps("once")).toEqual(["work"]);
});

test("a node allowed three attempts, whose process dies each time, gets no fourth", async () => {
  const { start, spawn, steps } = site();
  const first = await start();
  await first.request("POST", "/graphs/kill-thrice/runs", { runId: "killer" }).catch(() => {});
  await first.exited;
  await spawn().exited;
  await spawn().exited;
  const { error } = await settled(await start(), "killer");
  expect(error).toMatchObject({ code: "node_crashed", message: expect.stringContaining("lost 3 of 3 attempts") });
  expect(steps("killer")).toEqual(["work", "work", "work"]);
});

test("a node that kills the whole process fails its own run, and not a long one beside it", async () => {
  const { start, spawn, steps, reached, open } = site();
  const first = await start();
  await reached(await begin(first, "gated"), "work");
  await first.request("POST", "/graphs/kill/runs", { runId: "killer" }).catch(() => {});
  await first.exited;
  for (let attempt = 2; attempt <= 5; attempt++) await spawn().exited;
  const last = await start();
  expect((await settled(last, "killer")).error.code).toBe("node_crashed");
  expect(steps("killer")).toHaveLength(5);
  open("gated");
  expect((await settled(last, "gated")).status).toBe("completed");
});

test("a node that is slow to kill the process does not use up the last try of one beside it", async () => {
  const { start, spawn, steps, reached, open } = site();
  const first = await start();
  await reached(await begin(first, "gated"), "work");
  await first.request("POST", "/graphs/kill-later/runs", { runId: "killer" }).catch(() => {});
  await first.exited;
  for (let attempt = 2; attempt <= 4; attempt++) await spawn().exited;
  const fifth = await start();
  open("gated");
  await fifth.exited;
  const last = await start();
  expect((await settled(last, "killer")).error.code).toBe("node_crashed");
  expect((await settled(last, "gated")).status).toBe("completed");
  expect(steps("gated").filter((what) => what === "work")).toHaveLength(5);
});

test("index entries that a kill left missing or stale are repaired", async () => {
  const { start, at, reached, open } = site();
  const first = await start();
  await reached(await begin(first, "gated"), "work");
  await first.kill();

  const db = new Level(at("data/db"));
  const entries = await db.iterator({ gte: "index-", lt: "index." }).all();
  expect(entries).toHaveLength(4);
  for (const [key, value] of entries) {
    await db.del(key);
    await db.put(`${key}0`, value.replace("run#gated", "run#ghost"));
  }
  await db.close();

  open("gated");
  const second = await start();
  await reached("gated", "after");
  await until(async () => {
    expect((await second.request("GET", "/runs")).body.runs).toMatchObject([{ id: "gated", status: "completed" }]);
  });
});

test.each(["SIGINT", "SIGTERM"] as const)("%s lets a node finish, and closes cleanly", async (signal) => {
  const { start, steps, reached, open } = site();
  const first = await start();
  await reached(await begin(first, "once"), "work");
  const exited = first.kill(signal);
  await until(() => expect(fetch(first.url)).rejects.toThrow());
  open("once");
  expect(await exited).toBe(0);
  expect((await settled(await start(), "once")).status).toBe("completed");
  expect(steps("once")).toEqual(["work", "after"]);
});
