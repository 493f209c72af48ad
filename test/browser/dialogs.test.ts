import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { eventsOfType } from "../../cli/receipts.ts";
import { createClient } from "../../shared/client/index.ts";
import { launchBrowser } from "../support/browser.ts";
import { type Dev, startDev } from "../support/dev.ts";
import { accessibilityFaults, openPage, press, statusIs } from "./console-page.ts";

let browser: Browser;
let dev: Dev;
let client: ReturnType<typeof createClient>;

beforeAll(async () => {
  [browser, dev] = await Promise.all([launchBrowser(), startDev({ app: "test/browser/orders-app.ts" })]);
  client = createClient({ url: dev.url });
});
afterAll(() => Promise.all([browser?.close(), dev?.stop()]));

const open = (route: string) => openPage(browser, `${dev.url}/#/${route}`);
const says = (page: Page, text: string | RegExp) =>
  page.getByRole("dialog").getByRole("alert").getByText(text).waitFor();
const closes = (page: Page) => page.getByRole("dialog").waitFor({ state: "detached" });

/** Presses a button while no write gets its reply. Gives the body that was sent. */
async function pressUnanswered(page: Page, button: string, arrives: boolean) {
  let body = { runId: "" };
  await page.route("**/*", async (route) => {
    if (route.request().method() === "GET") return route.continue();
    body = route.request().postDataJSON();
    if (arrives) await route.fetch();
    await route.abort();
  });
  await press(page, button);
  await says(page, "may or may not");
  await page.unroute("**/*");
  return body;
}

describe("a signal", () => {
  async function begin(name = "address") {
    const { id } = await client.run("delivery");
    const page = await open(`runs/${id}`);
    await press(page, "Signal");
    const choose = (next: string) => page.getByRole("dialog").getByRole("combobox").selectOption(next);
    const type = (text: string) =>
      page
        .getByRole("dialog")
        .getByLabel(/^Value/)
        .fill(text);
    await choose(name);
    await type("Elm St");
    const values = async () => (await eventsOfType(client, id, "signal_received")).map(({ value }) => value);
    return { id, page, choose, type, values };
  }

  test.each([true, false])("counts once when it is sent again unchanged (first arrived: %s)", async (arrives) => {
    const { page, values } = await begin();
    await pressUnanswered(page, "Send signal", arrives);
    await press(page, "Send signal");
    await closes(page);
    expect(await values()).toEqual(["Elm St"]);
  });

  test("is stored as corrected when the first never arrived", async () => {
    const { page, type, values } = await begin();
    await pressUnanswered(page, "Send signal", false);
    await type("Oak St");
    await press(page, "Send signal");
    await closes(page);
    expect(await values()).toEqual(["Oak St"]);
  });

  test("says that the first arrived, and sends the correction only when asked again", async () => {
    const { page, type, values } = await begin();
    await pressUnanswered(page, "Send signal", true);
    await type("Oak St");
    await press(page, "Send signal");
    await says(page, "was not stored");
    await says(page, "Elm St");
    expect(await accessibilityFaults(page)).toEqual([]);
    expect(await values()).toEqual(["Elm St"]);
    await press(page, "Send signal");
    await closes(page);
    expect(await values()).toEqual(["Elm St", "Oak St"]);
  });

  test("says that the first arrived, when it overtakes its correction", async () => {
    const { id, page, type, values } = await begin();
    const first = await pressUnanswered(page, "Send signal", false);
    await page.route("**/signals/*", async (route) => {
      await dev.request("POST", `/runs/${id}/signals/address`, first);
      await route.continue();
    });
    await type("Oak St");
    await press(page, "Send signal");
    await says(page, "was not stored");
    expect(await values()).toEqual(["Elm St"]);
  });

  test("says that the first arrived, when the correction is another signal", async () => {
    const { page, choose, type, values } = await begin();
    await pressUnanswered(page, "Send signal", true);
    await choose("knock");
    await type("Hello");
    await press(page, "Send signal");
    await says(page, "The run got address");
    expect(await values()).toEqual(["Elm St"]);
  });

  test("says that it was dropped, and counts when it is sent again in time", async () => {
    const { id, page } = await begin("knock");
    await press(page, "Send signal");
    await says(page, "dropped it");
    await client.signal(id, "address", { value: "Oak St" });
    await client.wait(id);
    await press(page, "Send signal");
    await statusIs(page, "completed");
  });

  test("says what became of it although its dialog was closed meanwhile", async () => {
    const { page } = await begin("knock");
    await page.route("**/signals/*", async (route) => {
      await press(page, "Close");
      await route.continue();
    });
    await press(page, "Send signal");
    await page.getByLabel("Messages").getByText("dropped it").waitFor();
  });
});

describe("a start", () => {
  async function begin(runId = "") {
    const page = await open("runs?graph=delivery");
    await press(page, "New run");
    await page.getByLabel(/^note/).fill("first");
    await page.getByText("More fields").click();
    await page.getByLabel(/^Run id/).fill(runId);
    return page;
  }
  async function opened(page: Page) {
    await page.locator(".heading").waitFor();
    await closes(page);
    return client.get(await page.locator("h1").innerText());
  }

  test.each([
    ["first", "Nothing new started"],
    ["other", "Nothing started"],
  ])("with the id of a run whose note is %s says so, and links to it", async (note, message) => {
    await client.run("delivery", { runId: note, input: { note } });
    const page = await begin(note);
    await press(page, "Start run");
    await says(page, message);
    await page.getByRole("alert").getByRole("link", { name: note }).click();
    expect((await opened(page)).state).toEqual({ note });
  });

  test.each([
    [true, "first"],
    [false, "first"],
    [false, "second"],
  ])("makes one run after a lost reply (first arrived: %s, then sent: %s)", async (arrives, note) => {
    const page = await begin();
    const { runId } = await pressUnanswered(page, "Start run", arrives);
    await page.getByLabel(/^note/).fill(note);
    await press(page, "Start run");
    expect(await opened(page)).toMatchObject({ id: runId, state: { note } });
  });

  test.each([
    [/^note/, "second"],
    [/^maxSteps/, "7"],
    [/^Run id/, "renamed"],
  ])("says that the first arrived when %s is corrected, and starts another only when asked", async (label, text) => {
    const page = await begin();
    const { runId } = await pressUnanswered(page, "Start run", true);
    await page.getByLabel(label).fill(text);
    await press(page, "Start run");
    await says(page, `did arrive, and started run ${runId}`);
    await press(page, "Start run");
    expect((await opened(page)).id).not.toBe(runId);
  });

  test("with a key in use links to the run that holds it", async () => {
    const holder = await client.run("order", { input: { number: "A-1" } });
    const page = await open("runs?graph=order");
    await press(page, "New run");
    await page.getByLabel(/^number/).fill("A-1");
    await press(page, "Start run");
    await says(page, "Nothing started");
    await page.getByRole("alert").getByRole("link", { name: holder.id }).click();
    expect((await opened(page)).id).toBe(holder.id);
  });
});

describe("a fork", () => {
  test.each([true, false])("starts once when corrected after a lost reply (first arrived: %s)", async (arrives) => {
    const page = await open(`runs/${(await client.run("broken")).id}`);
    await press(page, "Fork");
    await page.getByLabel(/^Patch/).fill('{"notes": ["first"]}');
    const { runId } = await pressUnanswered(page, "Fork run", arrives);
    await page.getByLabel(/^Patch/).fill('{"notes": ["corrected"]}');
    await press(page, "Fork run");
    await (arrives ? says(page, `did arrive, and started run ${runId}`) : page.waitForURL(new RegExp(runId)));
    expect(await client.state(runId)).toEqual({ notes: [arrives ? "first" : "corrected"] });
  });

  test("warns for as long as its own run holds the key", async () => {
    const { id } = await client.run("order", { input: { number: "F-1" } });
    const page = await open(`runs/${id}`);
    await press(page, "Fork");
    const warning = page.getByText("Only one unfinished run may have this number");
    await warning.waitFor();
    await client.cancel(id);
    await warning.waitFor({ state: "detached" });
    await press(page, "Fork run");
    await page.getByText(`forked from ${id}`).waitFor();
  });
});

test("a redrive whose reply was lost does not apply its patch twice", async () => {
  const { id } = await client.run("broken");
  const page = await open(`runs/${id}`);
  await press(page, "Redrive");
  await page.getByLabel(/^Patch/).fill('{"notes": ["mended"]}');
  await pressUnanswered(page, "Redrive run", true);
  await client.wait(id);
  await press(page, "Redrive run");
  await says(page, "this one was not sent");
  expect(await client.state(id)).toEqual({ notes: ["mended"] });
});

test("a cancel that comes too late says so, and a delete whose reply was lost ends well", async () => {
  const { id } = await client.run("delivery");
  const page = await open(`runs/${id}`);
  await press(page, "Cancel");
  for (const name of ["address", "knock"]) await client.signal(id, name, { value: "x" }).then(() => client.wait(id));
  await press(page, "Cancel run");
  await says(page, "Nothing was cancelled. The run had already completed.");
  await press(page, "Close");
  await press(page, "Delete");
  await pressUnanswered(page, "Delete run", true);
  await press(page, "Delete run");
  await page.getByRole("heading", { name: "Runs" }).waitFor();
});
