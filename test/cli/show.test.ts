import { afterAll, beforeAll, expect, test } from "vitest";
import { createClient } from "../../shared/client/index.ts";
import { type Dev, startDev } from "../support/dev.ts";
import { milepost } from "./spawn.ts";

const SOON = { timeout: 15_000 };

let dev: Dev;
let client: ReturnType<typeof createClient>;
beforeAll(async () => {
  dev = await startDev({ app: "test/browser/family-app.ts" });
  client = createClient({ url: dev.url });
});
afterAll(() => dev.stop());

const show = async (id: string) => (await milepost(["show", id], { MILEPOST_URL: dev.url })).stdout;
const naming = (title: string, node: string, child: string) => new RegExp(`${title}:\n  ${node}  .*show ${child}`);

test("leads from a parent to its child and back, also once the child has failed", async () => {
  const { id, awaiting } = await client.run("vendor");
  const [{ child }] = awaiting;
  const waiting = await show(id);
  expect(waiting).toMatch(naming("Waiting for a child run", "opening", child));
  expect(waiting).not.toContain("that it started");
  expect(await show(child)).toMatch(new RegExp(`parent +${id}\n`));

  await client.signal(child, "verdict", { value: false });
  await expect.poll(async () => (await client.get(id)).status, SOON).toBe("failed");
  const failed = await show(id);
  expect(failed).toMatch(/failed +at opening\n/);
  expect(failed).toMatch(naming("Child runs that it started", "opening", child));
});

test("says what to do about a child that has failed its parent, as that child stands now", async () => {
  const { id, awaiting } = await client.run("vendors");
  const [{ child }] = awaiting.slice(-1);
  await client.signal(child, "verdict", { value: false });
  await expect.poll(async () => (await client.get(id)).status, SOON).toBe("failed");
  const failed = await show(id);
  expect(failed).toMatch(
    /started:\n {2}each\[6]\/opening {2}failed .*\n( {2}each\S+ {2}sleeping .*\n){4} {2}and 2 more/,
  );
  const childFirst = new RegExp(`the child first, and then this run:\n.*redrive ${child}.*\n.*redrive ${id}`);
  expect(failed).toMatch(childFirst);
  const early = await milepost(["redrive", id], { MILEPOST_URL: dev.url });
  expect(early).toMatchObject({ code: 1, stdout: expect.stringMatching(childFirst) });

  await client.redrive(child, { patch: { isGood: true } });
  expect(await show(id)).toMatch(new RegExp(`Once the cause is fixed:\n.*redrive ${id}`));
});

test("says to fork a run whose child was cancelled or erased", async () => {
  const { id, awaiting } = await client.run("vendor");
  await client.cancel(awaiting[0].child);
  await expect.poll(async () => (await client.get(id)).status, SOON).toBe("failed");
  expect(await show(id)).toMatch(new RegExp(`The child was cancelled, .*:\n.*fork ${id} --step STEP`));
  await client.delete(awaiting[0].child);
  expect((await client.redrive(id)).status).toBe("failed");
  expect(await show(id)).toMatch(/opening {2}not found .*The child has been erased/s);
});

test("names the child that a run did not wait for", async () => {
  const { id } = await client.run("launch");
  const { child } = (await client.history(id)).find(({ type }) => type === "child_started");
  expect(await show(id)).toMatch(naming("Child runs that it started", "aside", child));
});

test("lists five of a map's children, and counts the rest", async () => {
  expect(await show((await client.run("vendors")).id)).toMatch(
    /child runs:\n( {2}each\[\d]\/opening .*\n){5} {2}and 2 more/,
  );
});

test("says that a step waits for a pool", async () => {
  const holder = await client.start("summary", { input: { holds: true } });
  await expect.poll(async () => (await client.get(holder.id)).steps, SOON).toBe(1);
  const { id } = await client.start("summary");
  await expect.poll(async () => (await client.get(id)).awaiting, SOON).toHaveLength(1);
  expect(await show(id)).toContain("Waiting for a slot in the pool model:\n  write\n");
});
