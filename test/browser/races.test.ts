import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { accessibilityFaults, nodeIs, press, statusIs } from "./console-page.ts";
import { look, useInbox, WIDTHS } from "./inbox-page.ts";

const { as, open, printed } = useInbox("test/browser/together-app.ts");

const captionOf = (page: Page, node: string) => page.locator(`[data-node=${node}] .box-caption`).first().innerText();
const branchesIn = async (page: Page) =>
  (await page.locator(".branches li").allInnerTexts()).map((text) => text.replace(/\s+/g, " "));

async function signal(page: Page, name: string, note?: string) {
  await press(page, "Signal");
  await page.getByRole("dialog").getByRole("combobox").selectOption(name);
  if (note) await page.getByText(note).waitFor();
  await page.getByRole("dialog").getByLabel("Value").pressSequentially("Too dear");
  await press(page, "Send signal");
  if (note)
    await page
      .getByText("and dropped it")
      .waitFor()
      .then(() => press(page, "Close"));
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

test.each(WIDTHS)("shows a race that a callback wins, and never its token, at %i px", async (width) => {
  const { id } = await as().run("contract");
  const [, url] = await printed(new RegExp(`callback ${id} (http\\S+)`));
  const page = await open(`runs/${id}`, width);
  await nodeIs(page, "signed", "waiting");
  await nodeIs(page, "registry", "failed");
  expect(await captionOf(page, "wait")).toBe("first 1 of 5, 0 done, 1 failed");
  await look(page, "racing");

  await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body: '"Acme"' });
  await nodeIs(page, "rest", "waiting");
  await nodeIs(page, "wait", "done");
  for (const node of ["withdrew", "late", "waive"]) await nodeIs(page, node, "stopped");
  expect(await captionOf(page, "wait")).toBe("first 1 of 5, won by signed");
  expect((await page.locator(".lane-title").allInnerTexts()).join()).toBe("won,stopped,stopped,waived: stopped,failed");
  await page.getByText("no longer asks this").waitFor();
  await page.locator("[data-node=wait] .box-button").first().click();
  expect((await branchesIn(page)).join()).toBe(
    "signed won,withdrew stopped,late stopped,waived stopped,registry failed",
  );
  await look(page, "won");

  await signal(page, "withdrew", "the run will drop it");
  await page.getByLabel("Filter steps").fill("signal");
  await page.getByRole("option", { name: /withdrew sent.*dropped/ }).waitFor();
  await page.getByRole("option", { name: /signed sent.*callback URL/ }).click();
  await page.getByText('"Acme"').waitFor();
  expect(await page.getByRole("option").count()).toBe(2);
  expect(await page.content()).not.toContain(url.split("/").at(-1));
  expect(await accessibilityFaults(page)).toEqual([]);
  await look(page, "signals");
});

test("sends a signal to a branch that is a single node", async () => {
  const page = await open(`runs/${(await as().run("contract")).id}`);
  await signal(page, "withdrew");
  await page.getByRole("option", { name: /won by withdrew/ }).waitFor();
});

test("a map that is won shows no failure of the run, though a branch failed", async () => {
  const page = await open(`runs/${(await as().run("quotes")).id}`);
  await statusIs(page, "completed");
  await nodeIs(page, "ask", "done");
  await page.getByText("Not started: 2").waitFor();
  expect(await captionOf(page, "ask")).toBe("first 2 of 5, won by [0], [2]");
  expect(await branchesIn(page)).toEqual(["ask[0] won", "ask[2] won", "ask[1] failed"]);
  expect(await page.locator(".notice").count()).toBe(0);
  await look(page, "quotes");
  await press(page, "ask[1]");
  await page.getByText("The registry is down.").first().waitFor();
});
