/** The chat example's page in Chromium, against `milepost dev` in a process of its own. */
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import axe from "axe-core";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { POLICY } from "../../examples/chat/scripted.ts";
import { servePage } from "../../examples/chat/serve-page.ts";
import { listen } from "../api/hosts.ts";
import { launchBrowser } from "../support/browser.ts";
import { type Dev, startDev } from "../support/dev.ts";

const BEFORE_HOLD = POLICY.slice(0, POLICY.indexOf(" You "));
const folder = mkdtempSync(join(tmpdir(), "milepost-chat-"));
const eventually = (read) => expect.poll(read, { timeout: 60_000 });

let browser: Browser;
let site: Awaited<ReturnType<typeof servePage>>;
let dev: Dev;
let port: number;

async function startHost() {
  const [data, env] = [join(folder, "data"), { HOLDS: folder, BEDROCK_MODEL_ID: "" }];
  dev = await startDev({ app: "test/browser/chat-app.ts", port, data, env, args: ["--origin", site.url] });
}

beforeAll(async () => {
  const free = await listen(() => {});
  port = Number(new URL(free.url).port);
  site = await servePage(free.url, 0);
  await free.close();
  await Promise.all([startHost(), launchBrowser().then((launched) => (browser = launched))]);
});
afterAll(async () => {
  await Promise.all([browser?.close(), site?.close(), dev?.stop()]);
  rmSync(folder, { recursive: true, force: true });
});

function hold(place: string) {
  const release = () => rmSync(join(folder, place), { force: true });
  writeFileSync(join(folder, place), "");
  onTestFinished(release);
  return release;
}

function timesReached(place: string) {
  const file = join(folder, `${place}.reached`);
  return existsSync(file) ? readFileSync(file).length : 0;
}

async function open(query = "") {
  const page = await browser.newPage({ viewport: { width: 800, height: 640 } });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(`${site.url}/${query}`);
  const lines = async () => (await page.locator("article p").allTextContents()).map((text) => text.trim());
  const shows = (...expected) => eventually(lines).toEqual(expected);
  async function settlesOn(...expected) {
    await shows(...expected);
    await eventually(() => page.getByRole("status").textContent()).toBe("");
    expect([await lines(), await page.getByRole("alert").allTextContents()]).toEqual([expected, []]);
  }
  return {
    page,
    shows,
    settlesOn,
    /** The page shows this once the turn is over, and so does the stored transcript. */
    async keeps(...expected) {
      await settlesOn(...expected);
      await page.reload();
      await settlesOn(...expected);
    },
    press: (name: string) => page.getByRole("button", { name }).click(),
    async say(text: string) {
      await page.getByLabel("Message").fill(text);
      await page.keyboard.press("Enter");
    },
  };
}

const found = (order: string) => `Order ${order} is packed, and leaves tomorrow.`;

test("runs two tools at once, and takes a second message, whose markup stays text", async () => {
  const { say, shows, settlesOn, keeps } = await open();
  const places = ["find-ann-A-1", "find-ann-A-2"];
  const releases = places.map(hold);
  await say("Where are A-1 and A-2?");
  await eventually(() => places.map(timesReached)).toEqual([1, 1]);
  releases[1]();
  await shows("Where are A-1 and A-2?", "Find order A-1: working", "Find order A-2: done");
  releases[0]();
  const first = [
    "Where are A-1 and A-2?",
    "Find order A-1: done",
    "Find order A-2: done",
    `${found("A-1")} ${found("A-2")}`,
  ];
  await settlesOn(...first);
  await say("<img src=x onerror=fail()> A-3");
  await keeps(...first, "<img src=x onerror=fail()> A-3", "Find order A-3: done", found("A-3"));
});

test("runs an approved call once and a denied one never, also after a reload, on an accessible page", async () => {
  const { page, say, press, keeps } = await open();
  await say("Cancel B-1 and B-2");
  await keeps("Cancel B-1 and B-2", "Cancel order B-1: needs your approval", "Cancel order B-2: needs your approval");
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    expect(await page.evaluate("axe.run().then(({ violations }) => violations)")).toEqual([]);
  }
  expect(timesReached("cancel-ann-B-1")).toBe(0);
  await press("Approve: Cancel order B-1");
  await press("Deny: Cancel order B-2");
  const answer = expect.stringMatching(/^Order B-1 is cancelled, with refund \w{6}\. I left that order as it is\.$/);
  await keeps("Cancel B-1 and B-2", "Cancel order B-1: done", "Cancel order B-2: denied", answer);
  expect(["cancel-ann-B-1", "cancel-ann-B-2"].map(timesReached)).toEqual([1, 0]);
});

async function inMidAnswer() {
  const chat = await open();
  const release = hold("answer");
  await chat.say("Hello");
  await chat.shows("Hello", BEFORE_HOLD);
  return { ...chat, release };
}

test("takes up an answer after a reload", async () => {
  const { page, shows, keeps, release } = await inMidAnswer();
  await page.reload();
  await shows("Hello", BEFORE_HOLD);
  release();
  await keeps("Hello", POLICY);
});

test("Stop ends the turn and keeps its text, and the chat goes on", async () => {
  const { say, press, settlesOn, keeps } = await inMidAnswer();
  await press("Stop");
  await settlesOn("Hello", BEFORE_HOLD);
  await say("C-1");
  await keeps("Hello", BEFORE_HOLD, "C-1", "Find order C-1: done", found("C-1"));
});

test("answers a message that was sent during a turn after that turn", async () => {
  const { say, shows, keeps, release } = await inMidAnswer();
  await say("D-1");
  await shows("Hello", BEFORE_HOLD, "D-1");
  release();
  await keeps("Hello", POLICY, "D-1", "Find order D-1: done", found("D-1"));
});

test("finishes an answer whose host was killed, and shows no text twice", async () => {
  const { keeps, release } = await inMidAnswer();
  const before = timesReached("answer");
  await dev.kill();
  release();
  await startHost();
  await keeps("Hello", POLICY);
  expect(timesReached("answer")).toBeGreaterThan(before);
});

test("keeps two users apart, even under one chat id", async () => {
  const ann = await open("?user=ann&chat=same");
  await ann.say("E-1");
  await ann.settlesOn("E-1", "Find order E-1: done", found("E-1"));
  const bob = await open("?user=bob&chat=same");
  await bob.settlesOn();
  await bob.say("E-2");
  await bob.keeps("E-2", "Find order E-2: done", found("E-2"));
  await ann.keeps("E-1", "Find order E-1: done", found("E-1"));
  expect(timesReached("find-bob-E-2")).toBe(1);
});

test("shows why a message was refused", async () => {
  const { page, say } = await open();
  await say("F-1");
  await page.getByText(found("F-1")).waitFor();
  await dev
    .request("GET", "/runs?owner=ann")
    .then(({ body }) => dev.request("POST", `/runs/${encodeURIComponent(body.runs[0].id)}/cancel`, {}));
  await say("Hello");
  await eventually(() => page.getByRole("alert").textContent()).toMatch(/The run has finished/);
});
