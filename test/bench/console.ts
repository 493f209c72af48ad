/** Times the console on large runs: `node --import tsx test/bench/console.ts`. */
import { createClient } from "../../shared/client/index.ts";
import { launchBrowser } from "../support/browser.ts";
import { startDev } from "../support/dev.ts";

const CASES = [
  ["50 steps", "long", { steps: 50 }],
  ["5,000 steps", "long", { steps: 5000 }],
  ["map of 10,000", "wide", { items: Array(10_000).fill(0) }],
] as const;
const PRESSES = 100;

/** Milliseconds from a key press until the page has been updated and laid out, as a median. */
const TIME_KEYS = `(async () => {
  const list = document.getElementById("steps");
  const times = [];
  for (let press = 0; press < ${PRESSES}; press++) {
    await new Promise(requestAnimationFrame);
    const before = list.getAttribute("aria-activedescendant");
    const began = performance.now();
    list.dispatchEvent(new KeyboardEvent("keydown", { key: press % 2 ? "End" : "Home" }));
    while (list.getAttribute("aria-activedescendant") === before) await scheduler.yield();
    list.offsetHeight;
    times.push(performance.now() - began);
  }
  return times.sort((a, b) => a - b)[${PRESSES / 2}];
})()`;

const [browser, dev] = await Promise.all([launchBrowser(), startDev({ app: "test/browser/console-app.ts" })]);
try {
  const client = createClient({ url: dev.url });
  const page = await browser.newPage({ viewport: { width: 1400, height: 860 } });
  await page.goto(dev.url);
  const rows = [];
  for (const [name, graph, input] of CASES) {
    const { id } = await client.run(graph, { input });
    await page.goto("about:blank");
    await page.goto(`${dev.url}/#/runs/${id}`);
    await page.waitForSelector('.row:has-text("Run completed")', { timeout: 120_000 });
    const loaded = await page.evaluate(() => performance.now());
    const jump = (await page.evaluate(TIME_KEYS)) as number;
    const elements = await page.locator("*").count();
    rows.push({ run: name, "load (ms)": Math.round(loaded), "Home or End (ms)": Math.round(jump), elements });
  }
  console.table(rows);
} finally {
  await Promise.all([browser.close(), dev.stop()]);
}
