import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../shared/client/index.ts";
import { launchBrowser } from "../support/browser.ts";
import { startDev } from "../support/dev.ts";
import { nodeIs, openPage, press, statusIs } from "./console-page.ts";

const source = (ask: string, last: string) => `
import { approval, defineApp, defineGraph } from "milepost";
import * as z from "zod";
const graph = defineGraph("changing", {
  state: { ok: z.boolean().optional() },
  nodes: { ${ask}: approval({ into: "ok" }), ${last}: () => {} },
  edges: { start: "${ask}", ${ask}: "${last}", ${last}: "end" },
});
export default defineApp({ graphs: [graph] });`;

test("explains a blocked run, redraws a changed graph, and says when the host is gone", async () => {
  const folder = mkdtempSync(join(tmpdir(), "milepost-console-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const app = join(folder, "app.ts");
  writeFileSync(app, source("ask", "finish"));
  const [browser, dev] = await Promise.all([launchBrowser(), startDev({ app })]);
  onTestFinished(async () => void (await Promise.all([browser.close(), dev.stop()])));
  const client = createClient({ url: dev.url });

  const page = await openPage(browser, dev.url);
  await press(page, "Start the first run");
  await press(page, "Start run");
  await statusIs(page, "paused");
  const before = await client.graphs();
  writeFileSync(app, source("renamed", "finish"));
  await expect.poll(() => client.graphs(), { timeout: 60_000 }).not.toEqual(before);
  await page.getByLabel("Yes").check();
  await press(page, "Send answer");
  await statusIs(page, "blocked");
  await page.getByText("this run does not fit the new version").waitFor();

  writeFileSync(app, source("ask", "wrapUp"));
  await nodeIs(page, "wrapUp", "done");
  await nodeIs(page, "ask", "done");

  await page.getByRole("link", { name: "Runs" }).click();
  await page.locator("tbody tr").waitFor();
  await dev.kill();
  await page.getByRole("alert").getByText("Cannot reach Milepost").waitFor();
  expect(await page.locator("tbody tr").count()).toBe(1);
});
