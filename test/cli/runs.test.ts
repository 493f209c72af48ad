import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { sinceIn } from "../../cli/since.ts";
import { type Dev, startDev } from "../support/dev.ts";
import { milepost, RAW_CONTROL } from "./spawn.ts";

const TITLE = "\u001b[2J\u009b31m\u202e\r\n日本";

let dev: Dev;
beforeAll(async () => {
  dev = await startDev({ app: "test/browser/orders-app.ts" });
  const start = (runId: string, input: object, headers = {}) =>
    dev.request("POST", "/graphs/order/runs?wait=25", { runId, input }, headers);
  await start("declined", { number: "A-1", title: TITLE, isDeclined: true });
  await start("own", { number: "A-2" }, { "x-milepost-end-user": "grace" });
  for (const query of ["find=A-1&status=failed", "owner=grace&status=sleeping"])
    await vi.waitUntil(async () => (await dev.request("GET", `/runs?${query}`)).body.runs.length === 1, 30_000);
});
afterAll(() => dev.stop());

const runs = (args: string) => milepost(["runs", ...args.split(" ")], { MILEPOST_URL: dev.url });

test("finds a run, and prints its failure and its fields as text", async () => {
  const [text, json] = await Promise.all([runs("--find a-1"), runs("--find a-1 --json")]);
  expect(text.stdout).toMatch(/^ID .* FAILURE +FIELDS\ndeclined .* node_\w+ at charge +number="A-1" title=".*日本"\n$/);
  expect(text.stdout + json.stdout).not.toMatch(RAW_CONTROL);
  expect(JSON.parse(json.stdout)).toMatchObject([{ fields: { title: TITLE }, error: { node: "charge" } }]);
  expect((await runs("--find A-9")).stdout).toMatch(/^No runs match "A-9"\.\n--find takes a whole id/);
});

test("says when the app has no such graph, and that an end user's id needs its owner", async () => {
  expect(await runs("--graph ordr")).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/"ordr".*The app has: .*order/),
  });
  expect((await runs("--graph order --status blocked")).stderr).toBe("");
  expect((await runs("--find own")).stdout).toContain("add --owner NAME");
  expect((await runs("--find own --owner grace")).stdout).toContain("A-2");
});

test("filters by owner and by time", async () => {
  expect((await runs("--owner grace")).stdout).toMatch(/^ID .* OWNER +FIELDS\n.* grace +number="A-2"\n$/);
  expect((await runs("--status failed --since 2h")).stdout).toContain("declined");
  expect((await runs(`--status failed --since ${new Date().toISOString()}`)).stdout).toMatch(/^No failed runs since/);
  expect(await runs("--since 2h")).toMatchObject({ code: 2, stderr: expect.stringContaining("--status failed") });
  expect(await runs("--status failed --since 2")).toMatchObject({ code: 2, stderr: expect.stringContaining("2h") });
});

test.each([
  ["90s", "2030-01-10T11:58:30.000Z"],
  ["1.5h", "2030-01-10T10:30:00.000Z"],
  ["1w", "2030-01-03T12:00:00.000Z"],
  ["99999999999d", "1970-01-01T00:00:00.000Z"],
  ["2030-01-02T03:04+02:00", "2030-01-02T01:04:00.000Z"],
  ["2030-01-02", new Date(2030, 0, 2).toISOString()],
  ["2030-02-30", undefined],
  ["2030-13-01", undefined],
  ["2030-01-02T25:00Z", undefined],
  ["-2h", undefined],
  ["May 5", undefined],
])("since %s means %s", (text, time) => {
  expect(sinceIn(text, Date.parse("2030-01-10T12:00:00Z"))).toBe(time);
});
