import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { accessibilityFaults, nodeIs, press, statusIs } from "./console-page.ts";
import { look, useInbox, WIDTHS } from "./inbox-page.ts";

const { as, open } = useInbox("test/browser/mishaps-app.ts");

const SOON = { timeout: 10_000 };
const stepsIn = async (page: Page) =>
  (await page.locator(".row.step .row-name > bdi:first-child").allInnerTexts()).join();
const selectedIn = (page: Page) => page.getByRole("option", { selected: true }).first().innerText();

test.each(WIDTHS)("opens on the step whose router failed the run, at %i px", async (width) => {
  const page = await open(`runs/${(await as().run("depot")).id}`, width);
  await page.getByRole("option", { name: "Run failed" }).waitFor();
  expect(await selectedIn(page)).toMatch(/sort.*failed/s);
  for (const node of ["inside", "sort"]) await nodeIs(page, node, "failed");
  await page.getByRole("tabpanel").getByText("unknown_route").waitFor();
  await page.getByRole("option", { name: /warm.*handled/ }).waitFor();
  expect(await page.locator(".box-caption").allInnerTexts()).toEqual(["subgraph", "error handled", "action", "action"]);
  expect(await accessibilityFaults(page)).toEqual([]);
  await look(page, "router");
});

test("opens on the node that a bound kept from starting", async () => {
  const page = await open(`runs/${(await as().run("sorting", { input: { way: "round" } })).id}`);
  await page.getByRole("option", { name: "Run failed" }).waitFor();
  expect(await selectedIn(page)).toMatch(/sort.*not started.*failed/s);
  await nodeIs(page, "sort", "failed");
  expect(await page.locator("[data-node=sort] .box-caption").innerText()).toBe("action ×2");
  await look(page, "bound");
});

test("a cancelled run has taken only onCancel", async () => {
  const { id } = await as().run("trip");
  await as().cancel(id);
  const page = await open(`runs/${id}`);
  await nodeIs(page, "release", "done");
  expect(await page.locator(".arrow-label[data-taken=true]").allInnerTexts()).toEqual(["onCancel"]);
});

test("counts all the items of a map inside a subgraph, and filters by the status that it shows", async () => {
  const { id } = await as().start("shipping");
  const page = await open(`runs/${id}`);
  await expect.poll(() => page.locator("[data-node=each] .box-caption").innerText(), SOON).toBe("4 of 10 done");
  await as().cancel(id);
  await statusIs(page, "cancelled");
  await page.getByLabel("Filter steps").fill("stopped");
  await expect.poll(() => stepsIn(page), SOON).toBe("packing,each,each,each");
  await page.getByLabel("Filter steps").fill("running");
  await page.getByText("No steps to show").waitFor();
});

test("a fork from inside a subgraph lists that subgraph before its steps", async () => {
  const { id } = await as().fork((await as().run("letter")).id, { step: 2 });
  const page = await open(`runs/${id}`);
  await nodeIs(page, "send", "waiting");
  expect(await stepsIn(page)).toBe("draft,write,check,send");
  await page.getByRole("option", { name: /write.*before the fork/ }).waitFor();
  await look(page, "forked");
});

test.each(["depot", "post"])("after a redrive of %s, its failure's row has the state that failed", async (graph) => {
  const { id } = await as().run(graph);
  await as().redrive(id, { patch: { way: "out" } });
  const page = await open(`runs/${id}?tab=state`);
  await statusIs(page, "completed");
  await nodeIs(page, "sort", "done");
  const state = () => page.getByRole("tabpanel").innerText();
  await page.getByRole("option", { name: "Run failed" }).click();
  await expect.poll(state, SOON).toMatch(/State after step.*"nowhere"/s);
  expect(await state()).not.toContain('"out"');
  await page.getByRole("option", { name: "Redriven" }).click();
  await expect.poll(state, SOON).toMatch(/"nowhere".*Then patched with.*"out"/s);
  await look(page, `redriven-${graph}`);
});

test.each(WIDTHS)("offers no step of the undo path to fork from, and takes an id, at %i px", async (width) => {
  const { id } = await as().run("trip");
  await as().cancel(id);
  async function forkAs(runId: string) {
    const page = await open(`runs/${id}`, width);
    await nodeIs(page, "release", "done");
    await press(page, "Fork");
    const offered = await page.getByLabel("From").locator("option").allInnerTexts();
    expect(offered).toEqual(["The start", "Step 1: book", "Step 2: confirm"]);
    await page.getByLabel("Run id").fill(runId);
    await press(page, "Fork run");
    return page;
  }
  await (await forkAs(`again-${width}`)).getByText(`forked from ${id} at step 2`).waitFor();
  const repeated = await forkAs(`again-${width}`);
  await repeated.getByRole("alert").getByText("Nothing new started").waitFor();
  await look(repeated, "fork");
  await (await forkAs(id)).getByRole("alert").getByRole("link", { name: id }).waitFor();
});
