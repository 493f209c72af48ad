import { expect, test } from "vitest";
import { accessibilityFaults, nodeIs, statusIs } from "./console-page.ts";
import { look, useInbox, WIDTHS } from "./inbox-page.ts";

const { as, open } = useInbox("test/browser/family-app.ts");

const SOON = { timeout: 15_000 };

test.each(WIDTHS)(
  "leads from a parent to its child and back, also once the child has failed, at %i px",
  async (width) => {
    const { id, awaiting } = await as().run("vendor");
    const [{ child }] = awaiting;
    const page = await open(`runs/${id}`, width);
    await nodeIs(page, "opening", "waiting");
    expect(await accessibilityFaults(page)).toEqual([]);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
    await look(page, "parent");
    await page.locator(".notice", { hasText: "Waiting for a child run" }).getByRole("link", { name: child }).click();
    await nodeIs(page, "verdict", "waiting");
    await page.locator(".heading").getByRole("link", { name: id }).click();
    await nodeIs(page, "opening", "waiting");

    await as().signal(child, "verdict", { value: false });
    await nodeIs(page, "opening", "failed");
    await look(page, "child-failed");
    await page.locator(".notice", { hasText: "Failed at opening" }).getByRole("link", { name: child }).click();
    await nodeIs(page, "open", "failed");
  },
);

test("says to redrive a failed child first, and does not call its siblings stopped", async () => {
  const { id, awaiting } = await as().run("vendors");
  await as().signal(awaiting[0].child, "verdict", { value: false });
  const page = await open(`runs/${id}`);
  await page.locator(".notice", { hasText: "redrive the child first" }).waitFor();
  await expect.poll(() => page.locator(".row.step", { hasText: "waiting" }).count(), SOON).toBe(6);
  await page.getByRole("button", { name: "Redrive" }).click();
  await page.getByRole("dialog").getByText("redrive the child first").waitFor();
});

test("links the child that a run did not wait for", async () => {
  const page = await open(`runs/${(await as().run("launch")).id}`);
  await nodeIs(page, "aside", "done");
  await page.getByRole("tabpanel").getByRole("link").click();
  await nodeIs(page, "verdict", "waiting");
});

test("lists a map's children, and counts those that have ended", async () => {
  const { id, awaiting } = await as().run("vendors");
  const page = await open(`runs/${id}?step=1`);
  await page.getByText("and 2 more").waitFor();
  await as().signal(awaiting[0].child, "verdict", { value: true });
  await page.getByText("and 1 more").waitFor();
  await page.getByText("1 of 7 done").waitFor();
  for (const { child } of awaiting) await page.locator(".row.step", { hasText: `…${child.slice(-8)}` }).waitFor();
  const links = await page.locator(".branches a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  expect(links).toEqual(awaiting.map(({ child }) => `#/runs/${child}`));
  await look(page, "children");
});

test("says that a step waits for a pool, and then how long it waited", async () => {
  const holder = await as().start("summary", { input: { holds: true } });
  await expect.poll(async () => (await as().get(holder.id)).steps, SOON).toBe(1);
  const page = await open(`runs/${(await as().start("summary")).id}`);
  await page.getByRole("heading", { name: "Waiting for a slot in the pool model" }).waitFor();
  await nodeIs(page, "write", "waiting");
  await look(page, "pool");
  await as().cancel(holder.id);
  await statusIs(page, "completed");
  await page.getByRole("option", { name: /^1 write waited .* for the pool model/ }).waitFor();
  expect(await page.locator(".row.step").count()).toBe(1);
  expect(await page.getByRole("heading", { name: "Waiting for a slot" }).count()).toBe(0);
});
