import { execFile } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Dev, follow, ROOT, startDev } from "../support/dev.ts";
import { milepost, RAW_CONTROL, spawnCli } from "./spawn.ts";

const APP = "test/cli/fixtures/app.ts";
const NOTE = "\u001b[2J\u009b31m\u202e\r日本";

let dev: Dev;
beforeAll(async () => {
  dev = await startDev({ app: APP });
});
afterAll(() => dev.stop());

const cli = (args: string, { stdin = "", env = {} } = {}) =>
  milepost(args.split(" "), { MILEPOST_URL: dev.url, ...env }, stdin);
const start = (graph: string, runId: string, input = {}) =>
  dev.request("POST", `/graphs/${graph}/runs?wait=25`, { runId, input });
const get = async (id: string) => (await dev.request("GET", `/runs/${id}?wait=25`)).body;

test("a run pauses, and the command that it suggests finishes it", async () => {
  const stdin = `\ufeff${JSON.stringify({ note: NOTE }, null, 2).replaceAll("\n", "\r\n")}`;
  const paused = await cli(`run order --id first --input - --url ${dev.url}`, { stdin });
  expect(paused).toMatchObject({ code: 0, stdout: expect.stringContaining("first  paused") });
  expect(paused.stderr).toContain("✓ reserve");
  expect(paused.stdout + paused.stderr).not.toMatch(RAW_CONTROL);

  const follower = follow(spawnCli(["events", "first", "--follow"], { MILEPOST_URL: dev.url }));
  await follower.printed(/interrupted +review {2}Ship it\?/);
  const suggested = /milepost (resume .* yes .*)/.exec(paused.stdout)?.[1] ?? "";
  const done = await cli(suggested.replaceAll("'", ""), { env: { MILEPOST_URL: undefined } });
  expect(done).toMatchObject({ code: 0, stdout: expect.stringContaining("first  completed") });
  expect(done.stderr).toContain("✓ ship");
  expect(done.stderr).not.toContain("reserve");
  expect(await follower.exited).toBe(0);
  expect(follower.output()).toMatch(/chunk +reserve.*resumed +review {2}"yes" {2}by zoë@example.com.*run_completed/s);
  expect(follower.output()).not.toMatch(RAW_CONTROL);

  const shown = await cli("show first --step 1 --json");
  expect(shown.stdout).not.toMatch(RAW_CONTROL);
  expect(JSON.parse(shown.stdout).state).toEqual({ note: NOTE, stock: true });
});

test.each(["auth0|o'neil+1@example.com", "-k3JpQ9x"])(
  "a shell runs the command that is suggested for run %s",
  async (id) => {
    const paused = await milepost(["run", "order", "--id", id, "--url", dev.url], {});
    const suggested = /milepost (resume .* yes .*)/.exec(paused.stdout)?.[1];
    const line = `"$0" --import tsx cli/main.ts ${suggested}`;
    const { stdout } = await promisify(execFile)("sh", ["-c", line, process.execPath], { cwd: ROOT });
    expect(stdout).toContain(`${id}  completed`);
  },
);

test("a failed run exits with 1, and can be redriven, forked, cancelled and erased", async () => {
  const failed = await cli("run order --id short --input -", { stdin: JSON.stringify({ stock: false, note: NOTE }) });
  expect(failed).toMatchObject({ code: 1, stdout: expect.stringMatching(/out of stock.*milepost redrive short/s) });
  expect(failed.stdout + failed.stderr).not.toMatch(RAW_CONTROL);
  expect(JSON.parse((await cli('redrive short --patch {"stock":true} --json')).stdout).status).toBe("paused");
  expect((await cli("fork short --step 1 --id copy")).stdout).toMatch(/copy {2}paused.*short, step 1/s);

  const refused = await cli("delete copy --json");
  expect([refused.code, JSON.parse(refused.stderr).error.code]).toEqual([3, "run_not_finished"]);
  expect((await cli("cancel copy")).stdout).toBe("copy is cancelled\n");
  expect((await cli("delete copy")).code).toBe(0);
  expect((await get("copy")).code).toBe("unknown_run");
});

test("a start, fork or signal with a used id says that nothing new came of it", async () => {
  expect((await cli("run order --id twice")).stderr).not.toContain("Nothing new");
  const again = await cli("run order --id twice --json");
  expect(again.stderr).toMatch(/^Nothing new started: the same request started twice at 2/);
  expect([again.code, JSON.parse(again.stdout).id]).toEqual([0, "twice"]);
  expect((await cli("fork twice --step 0 --id twin --detach")).stderr).toBe("");
  expect((await cli("fork twice --step 0 --id twin --detach")).stderr).toContain("Nothing new started");

  await start("parcel", "scales");
  expect((await cli("signal scales weighed --value 1 --id a")).stdout).toBe("weighed is stored for scales\n");
  expect((await cli("signal scales weighed --value 2 --id a")).stdout).toMatch(/^Nothing new is stored.* value 1 /);
});

test("a signal that the run drops is not called stored", async () => {
  await start("doorbell", "door");
  expect((await cli("signal door ring --value true")).stdout).toMatch(/^ring was dropped by door/);
});

test("lists show what waits, and link and resume find the only question", async () => {
  await start("order", "older");
  await start("order", "newer");
  const listed = await cli("runs --status paused --limit 1");
  expect(listed.stdout).toMatch(/^ID +GRAPH +STATUS.*\nnewer +order +paused.*ago\n$/);
  expect(listed.stderr).toContain("--all");
  expect((await cli("inbox --approver zoë@example.com")).stdout).toMatch(/^older .* review .* Ship it\?$/m);

  const link = (await cli("link older --approver zoë@example.com")).stdout.trim();
  expect((await dev.request("POST", new URL(link).pathname, { value: "no" })).status).toBe(200);
  expect((await cli("resume newer --text no --as zoë@example.com --detach")).code).toBe(0);
  expect([(await get("older")).state.answer, (await get("newer")).state.answer]).toEqual(["no", "no"]);
});

test("an event starts a run, check sees it block, and a signal finishes it", async () => {
  const stdin = JSON.stringify({ id: "7", source: "shop", "detail-type": "Sent", time: "2027-01-01T00:00:00Z" });
  expect((await cli("emit -", { stdin })).stdout).toBe("sent: started parcel-7\n");
  const before = await get("parcel-7");

  const blocked = await cli(`check ${APP}`, { env: { NEXT_VERSION: "renamed" } });
  expect(blocked).toMatchObject({ code: 1, stdout: expect.stringContaining('removed node "hold"') });
  expect(blocked.stdout).toMatch(/1 run would block\n.*"hold".*\n +parcel-7/);
  const same = await cli(`check ${APP} --json`, { env: { NEXT_VERSION: "same" } });
  expect(same.code).toBe(0);
  expect(JSON.parse(same.stdout).graphs[1]).toMatchObject({ change: "unchanged", continue: ["parcel-7"] });
  expect(await get("parcel-7")).toEqual(before);

  expect((await cli("signal parcel-7 weighed --value 2.5")).code).toBe(0);
  expect(await get("parcel-7")).toMatchObject({ status: "completed", state: { kg: 2.5 } });
});

test("check tells an unreachable server from a verdict", async () => {
  const gone = spawnCli(["console", "--port", "0"], { MILEPOST_URL: dev.url });
  const proxy = follow(gone);
  const [, url] = await proxy.printed(/listening on (\S+)\n/);
  expect(await (await fetch(`${url}/graphs`)).text()).toContain("parcel");
  gone.kill("SIGTERM");
  expect(await proxy.exited).toBe(0);
  expect(await cli(`check ${APP} --url ${url}`)).toMatchObject({
    code: 4,
    stdout: "",
    stderr: expect.stringContaining("Cannot reach"),
  });
});

test("validate gives each issue's path, and graph draws a spec, an app or a served graph", async () => {
  const specTo = (to: string) =>
    JSON.stringify({
      id: "g",
      schema: [{ key: "n", type: "integer", default: 0 }],
      nodes: [{ name: "work", kind: "action", ref: "anything" }],
      edges: [
        { kind: "fixed", from: "start", to: "work" },
        { kind: "fixed", from: "work", to },
      ],
    });
  const invalid = await cli("validate -", { stdin: specTo("ned") });
  expect(invalid).toMatchObject({ code: 1, stdout: expect.stringMatching(/edges\[1\]\.to: .*"ned"/) });
  expect((await cli("graph -", { stdin: specTo("end") })).stdout).toMatch(/^flowchart TD\n.*"work"/s);
  const drawn = await cli(`graph ${APP} --graph order`);
  expect(drawn.stdout).toMatch(/^flowchart TD\n.*review/s);
  expect((await cli("graph order")).stdout).toBe(drawn.stdout);
});

test.each([
  ["rnus\u001b", 2, /Did you mean runs\?/],
  ["runs --limit 1x", 2, /whole number/],
  ["run order --input {note:1}", 2, /line 1, column 2.*double quotes/],
  ['run order --input {"\u009bnote":1}', 2, /\\u009bnote/],
  ["run ordre", 3, /The app has: order, parcel, doorbell/],
])("the mistake %j gets a message and no stack", async (args, code, message) => {
  const result = await cli(args);
  expect(result).toMatchObject({ code, stdout: "", stderr: expect.stringMatching(message) });
  expect(result.stderr).not.toMatch(/^\s+at /m);
  expect(result.stderr).not.toMatch(RAW_CONTROL);
});

test("a closed pipe ends a command quietly", async () => {
  await start("order", "piped");
  const child = spawnCli(["events", "piped", "--follow"], { MILEPOST_URL: dev.url });
  child.stdout.destroy();
  expect(await Promise.all([text(child.stderr), once(child, "close")])).toEqual(["", [0, null]]);
});
