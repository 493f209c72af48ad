import { beforeAll, expect, test } from "vitest";
import { milepost } from "../cli/spawn.ts";
import type { Dev } from "../support/dev.ts";
import { outcome, site, TRIALS } from "./harness.ts";

const [PAGE, SECOND] = ["http://localhost:5173", "https://app.example.com"];
const { start } = site();
let dev: Dev;
beforeAll(async () => {
  dev = await start({ args: ["--origin", `${PAGE}/`, "--origin", "HTTPS://App.Example.com:443"] });
});

async function from(origin: string, method: string, path: string, headers = {}) {
  const response = await fetch(dev.url + path, { method, headers: { origin, ...headers } });
  await response.text();
  return { status: response.status, allows: response.headers.get("access-control-allow-origin"), response };
}
const asks = { "access-control-request-method": "POST" };

test.each([PAGE, SECOND])("%s may read replies, refusals and streams", async (origin) => {
  const { id } = await outcome(dev, "emit", new URL(origin).hostname);
  expect(await from(origin, "GET", "/runs")).toMatchObject({ status: 200, allows: origin });
  expect(await from(origin, "GET", "/runs/none")).toMatchObject({ status: 404, allows: origin });
  const stream = await from(origin, "GET", `/runs/${id}/events`, { accept: "text/event-stream" });
  expect([stream.allows, stream.response.headers.get("content-type")]).toEqual([origin, "text/event-stream"]);
});

test("a preflight allows the API's methods and the headers that name a caller", async () => {
  const { status, allows, response } = await from(PAGE, "OPTIONS", "/graphs/quick/runs", asks);
  const listed = (name: string) => response.headers.get(`access-control-allow-${name}`)?.split(",");
  expect([status, allows]).toEqual([204, PAGE]);
  expect(listed("methods")).toEqual(expect.arrayContaining(["GET", "POST", "DELETE"]));
  expect(listed("headers")).toEqual(expect.arrayContaining(["x-milepost-user", "x-milepost-end-user"]));
});

test.each(["http://localhost:5174", "https://localhost:5173", `${SECOND}.example.org`, "null"])(
  "%s is refused",
  async (origin) => {
    expect(await from(origin, "OPTIONS", "/runs", asks)).toMatchObject({ status: 403, allows: null });
    const { status, body } = await dev.request("POST", "/graphs/quick/runs", {}, { origin });
    expect([status, body.detail]).toEqual([403, expect.stringContaining("--origin")]);
  },
);

test.each([
  ["POST", "/_dev/trigger"],
  ["POST", "/%5Fdev/trigger"],
  ["OPTIONS", "/_dev/trigger"],
  ["GET", "/"],
  ["GET", "/console/main.js"],
])("%s %s stays closed to an allowed origin", async (method, path) => {
  expect(await from(PAGE, method, path, asks)).toMatchObject({ status: 403, allows: null });
});

test.each(["*", "localhost:5173"])("--origin %s is a mistake", async (origin) => {
  const { code, stderr } = await milepost(["dev", TRIALS, "--origin", origin], {});
  expect([code, stderr]).toEqual([2, expect.stringContaining("such as https://app.example.com")]);
});
