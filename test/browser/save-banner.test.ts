import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../shared/client/index.ts";
import { launchBrowser } from "../support/browser.ts";
import { startDev } from "../support/dev.ts";
import { accessibilityFaults, openPage } from "./console-page.ts";

const source = (ask: string, rest = "") => `
import { defineApp, defineGraph, signal } from "milepost";
import * as z from "zod";
const graph = defineGraph("waiting", {
  state: { ok: z.boolean().optional() },
  nodes: { ${ask}: signal("go", { into: "ok" }) },
  edges: { start: "${ask}", ${ask}: "end" },
});
export default defineApp({ graphs: [graph] });
${rest}`;

test("a banner tells of a save that failed or that blocks runs, until that is mended", async () => {
  const folder = mkdtempSync(join(tmpdir(), "milepost-console-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const app = join(folder, "app.ts");
  writeFileSync(app, source("ask"));
  const [browser, dev] = await Promise.all([launchBrowser(), startDev({ app })]);
  onTestFinished(async () => void (await Promise.all([browser.close(), dev.stop()])));
  const client = createClient({ url: dev.url });
  for (const runId of ["one", "two"]) await client.run("waiting", { runId });
  await expect.poll(async () => (await client.list({ status: "sleeping" })).runs, { timeout: 10_000 }).toHaveLength(2);
  const page = await openPage(browser, `${dev.url}/#/runs/one`);
  const banner = page.getByRole("region", { name: "The last save" });
  async function save(text: string, printed: RegExp) {
    const from = dev.output().length;
    writeFileSync(app, text);
    await dev.printed(printed, from);
  }

  await save(source("renamed"), /will block/);
  await banner.getByText("blocks 2 runs").waitFor();
  await banner.getByText(/^one: .*"ask"/).waitFor();

  await save(source("renamed", 'throw new Error("<b>no key</b>");'), /not reloaded/);
  await banner.getByText("<b>no key</b>").waitFor();
  expect(await banner.getByRole("alert").count()).toBe(2);
  expect(await accessibilityFaults(page)).toEqual([]);
  expect(await page.evaluate("document.documentElement.scrollHeight - innerHeight")).toBe(0);

  await save(source("renamed", "// It loads again, and the graph is as it was."), /will block/);
  await banner.getByText("did not load").waitFor({ state: "detached" });
  await client.cancel("two");
  await banner.getByText("blocks 1 run,").waitFor();

  await save(source("ask"), /^reloaded/m);
  await banner.waitFor({ state: "detached" });
});
