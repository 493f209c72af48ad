import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { createClient } from "../../shared/client/index.ts";
import { launchBrowser } from "../support/browser.ts";
import { type Dev, startDev } from "../support/dev.ts";
import { MARKUP } from "./console-app.ts";
import { accessibilityFaults, openPage, press, statusIs } from "./console-page.ts";
import { look } from "./inbox-page.ts";

const LONG_ID = "x".repeat(200);

let browser: Browser;
let dev: Dev;
let client: ReturnType<typeof createClient>;
let owned: string;

beforeAll(async () => {
  [browser, dev] = await Promise.all([launchBrowser(), startDev({ app: "test/browser/orders-app.ts" })]);
  client = createClient({ url: dev.url });
  await Promise.all(Array.from({ length: 70 }, () => client.run("broken")));
  const order = (runId: string, input: object) => client.run("order", { runId, input } as never);
  await order("first", { number: "A-1001", email: "Ada@example.com" });
  await order("declined", { number: "A-1002", email: "ada@example.com", isDeclined: true });
  await order(LONG_ID, { number: "9".repeat(1000), title: MARKUP, isDeclined: true });
  const input = { number: "A-1003" };
  await dev.request("POST", "/graphs/order/runs?wait=25", { input, runId: "own" }, { "x-milepost-end-user": "grace" });
  const count = async (query: object) => (await client.list(query)).runs.length;
  await vi.waitUntil(async () => (await count({ status: "failed" })) === 72, 30_000);
  await vi.waitUntil(async () => (await count({ status: "sleeping" })) === 2, 30_000);
  owned = (await client.list({ owner: "grace" })).runs[0].id;
});
afterAll(() => Promise.all([browser?.close(), dev?.stop()]));

const open = (route: string, options = {}) => openPage(browser, `${dev.url}/#/${route}`, options);
const lists = (page: Page, ids: string[]) =>
  expect.poll(() => page.locator(".run-link").allInnerTexts(), { timeout: 15_000 }).toEqual(ids);

async function search(page: Page, text: string) {
  await page.getByLabel(/^Find/).fill(text);
  await page.keyboard.press("Enter");
}

test("finds runs by key, lookup value and id, and shows their fields and failures", async () => {
  const page = await open("runs");
  await search(page, " a-1001 ");
  await lists(page, ["first"]);
  await search(page, "ADA@example.com");
  await lists(page, ["declined", "first"]);
  expect(await page.locator("tbody tr").first().innerText()).toMatch(/number A-1002.*failed\s+node_\w+ at charge/s);
  await page.getByLabel("Status").selectOption("failed");
  await lists(page, ["declined"]);
  await page.reload();
  await lists(page, ["declined"]);
  expect(await page.getByLabel(/^Find/).inputValue()).toBe("ADA@example.com");

  await search(page, "declined");
  await statusIs(page, "failed");
  await page.goBack();
  await lists(page, ["declined"]);
  expect(page.url()).toContain("find=declined");
});

test("says what can be searched when nothing matches, and that a filter may be why", async () => {
  const page = await open("runs?status=completed");
  await search(page, "A-1001");
  await page.getByText("No runs match “A-1001” with these filters").waitFor();
  await page.getByText("order: number, email, title").waitFor();
  await page.getByText("found only together with its owner").waitFor();
  await page.getByRole("link", { name: "Search all runs" }).click();
  await lists(page, ["first"]);
});

test("filters by owner, and by when a run got its status", async () => {
  const page = await open("runs?graph=order");
  await page.getByRole("link", { name: "grace" }).click();
  await lists(page, [owned]);
  await page.getByLabel("Owner").fill("");
  await page.getByLabel("Status").selectOption("failed");
  await page.getByLabel("Since").selectOption("Last hour");
  await lists(page, [LONG_ID, "declined"]);

  const since = new Date().toISOString();
  await client.redrive("declined");
  await page.goto(`${dev.url}/#/runs?status=failed&since=${since}`);
  await lists(page, ["declined"]);
  await page.goto(`${dev.url}/#/runs?status=failed&since=lately`);
  await page.getByRole("alert").getByText("Give a duration").waitFor();
});

test("Back from a run returns to its page and row", async () => {
  const page = await open("runs?graph=broken&status=failed&since=1h", { viewport: { width: 375, height: 700 } });
  await press(page, "Next");
  await expect.poll(() => page.locator("tbody tr").count(), { timeout: 15_000 }).toBe(20);
  const [address, ids] = [page.url(), await page.locator(".run-link").allInnerTexts()];
  await page.locator(".run-link").last().click();
  await statusIs(page, "failed");
  await page.goBack();
  await lists(page, ids);
  expect(page.url()).toBe(address);
  expect((await page.locator(".run-link").last().boundingBox())?.y).toBeLessThan(700);
});

test.each([
  ["light", 375],
  ["dark", 720],
  ["light", 1400],
])("is readable with long ids and values, in %s at %i pixels", async (colorScheme, width) => {
  const page = await open("runs?graph=order", { colorScheme, viewport: { width, height: 860 } });
  await page.getByText(MARKUP).waitFor();
  for (const ready of ["tbody", ".empty li"]) {
    await page.locator(ready).waitFor();
    expect(await page.locator("main img, main script").count()).toBe(0);
    expect(await accessibilityFaults(page)).toEqual([]);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
    expect(await page.locator(".card").evaluate((card) => card.scrollWidth - card.clientWidth)).toBe(0);
    await look(page, ready === "tbody" ? "list" : "no-match");
    await search(page, MARKUP + LONG_ID);
  }
});
