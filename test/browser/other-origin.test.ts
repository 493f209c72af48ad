/** The real client in Chromium, on a page whose origin is not the API's. */
import { text } from "node:stream/consumers";
import { build } from "esbuild";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createLocalEngine } from "../../shared/engine/runtime/in-process-engine.ts";
import { memoryStore } from "../../shared/index.ts";
import { listen } from "../api/hosts.ts";
import { frontDoorOf } from "../cdk/front-door.ts";
import { newStack } from "../cdk/synth.ts";
import type { Loose } from "../cdk/template.ts";
import { addWorkflows } from "../rehearsal/stack.ts";
import { launchBrowser } from "../support/browser.ts";
import { startDev } from "../support/dev.ts";
import app from "./other-origin-app.ts";

declare const milepost: typeof import("../../shared/client/index.ts");

/** Two of these are too large for one reply. */
const COUNT = 3_500_000;
const HEADERS = { traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01` };
const SIGNED = {
  authorization: "signature",
  "x-amz-date": "1",
  "x-amz-security-token": "1",
  "x-amz-content-sha256": "1",
};

let browser: Browser;
let allowed: string;
let stranger: string;
const opened: (() => unknown)[] = [];
afterAll(() => Promise.all(opened.map((close) => close())));

async function serve(listener: Parameters<typeof listen>[0]) {
  const { url, close } = await listen(listener);
  opened.push(close);
  return url;
}

beforeAll(async () => {
  const options = { entryPoints: ["shared/client/index.ts"], bundle: true, globalName: "milepost", write: false };
  const [script] = (await build(options)).outputFiles;
  const site = () =>
    serve((_, response) =>
      response.writeHead(200, { "content-type": "text/html" }).end(`<script>${script.text}</script>`),
    );
  [browser, allowed, stranger] = await Promise.all([launchBrowser(), site(), site()]);
  opened.push(() => browser.close());
});

async function localHost() {
  const dev = await startDev({ app: "test/browser/other-origin-app.ts", args: ["--origin", allowed] });
  opened.push(dev.stop);
  return { url: dev.url, headers: { ...HEADERS, ...SIGNED, "x-milepost-user": "ann" } };
}

/** The gateway and the bucket, each on an origin of its own, with the rules that the template gives them. */
async function deployment() {
  const stack = newStack();
  addWorkflows(stack, { cors: { origins: [`${allowed}/`] } });
  const store = memoryStore();
  const bucket = await serve(async ({ method, url, headers: { origin, ...asked } }, response) => {
    const { CorsConfiguration } = door.template.all("S3::Bucket").find(({ id }) => id.startsWith("Workflows"));
    const rule = CorsConfiguration?.CorsRules.find(
      ({ AllowedOrigins, AllowedMethods }) =>
        AllowedOrigins.includes(origin) && AllowedMethods.includes(asked["access-control-request-method"] ?? method),
    );
    if (rule) response.setHeader("access-control-allow-origin", origin);
    response.setHeader("access-control-allow-headers", rule?.AllowedHeaders ?? "");
    response.end(method === "GET" ? await store.blobs.get(url.slice(1)) : undefined);
  });
  const blobs = { ...store.blobs, url: async (key: string) => `${bucket}/${key}` };
  const engine = createLocalEngine({ app, store: { ...store, blobs }, sweepMs: Infinity });
  opened.push(() => engine.close());
  const door = frontDoorOf(stack, engine.operations);
  const url = await serve(async (request, response) => {
    const reply = await door.send(request.method, request.url, { headers: request.headers, body: await text(request) });
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  return { url, headers: { ...HEADERS, ...SIGNED } };
}

describe.each([
  ["the local host", localHost],
  ["a deployment", deployment],
])("%s", (_, start) => {
  let api: { url: string; headers: Record<string, string> };
  beforeAll(async () => {
    api = await start();
  });

  async function onPage(origin: string, work: (client: Loose, given: Loose) => unknown, given = {}, headers = {}) {
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    await page.goto(`${origin}/page.html`);
    const options = { url: api.url, headers: { ...api.headers, ...headers }, retries: 0 };
    const client = await page.evaluateHandle((options) => milepost.createClient(options), options);
    return client.evaluate(work, given);
  }

  test("lets an allowed page start, stream, answer and delete a run", async () => {
    const seen = await onPage(allowed, async (client) => {
      const { id, interrupts } = await client.run("ask");
      const types = [];
      for await (const { type } of client.stream(id)) {
        if (types.push(type) === 1) await client.resume(id, { interruptId: interrupts[0].id, value: true });
      }
      await client.delete(id);
      return [types[0], types.at(-1)];
    });
    expect(seen).toEqual(["run_started", "run_completed"]);
  });

  test("lets it read a refusal", async () => {
    expect(await onPage(allowed, (client) => client.get("none").catch(({ code }) => code))).toBe("unknown_run");
  });

  test("lets it read an end user's large state, with the client or by following a redirect", async () => {
    const headers = { ...HEADERS, "x-milepost-end-user": "cy" };
    async function sizes(client: Loose, { count, url, headers }: Loose) {
      const run = await client.run("chat", { input: { title: "Long", count } });
      const followed = await (await fetch(`${url}/runs/${run.id}/state`, { headers })).json();
      return [run.state, await client.state(run.id), followed].map(({ parts }) => parts.join("").length);
    }
    const given = { count: COUNT, url: api.url, headers };
    expect(await onPage(allowed, sizes, given, headers)).toEqual(Array(3).fill(2 * COUNT));
  });

  test("lets another page neither read nor start a run", async () => {
    const codes = await onPage(stranger, (client) =>
      Promise.all(
        [client.list(), client.start("ask", { runId: "stray" })].map((call) => call.catch(({ code }) => code)),
      ),
    );
    expect(codes).toEqual(["unavailable", "unavailable"]);
    expect((await fetch(`${api.url}/runs/stray`)).status).toBe(404);
  });
});
