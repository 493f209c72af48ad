import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Dev, ROOT } from "../support/dev.ts";
import { blocksOf, fileNameOf } from "../support/pages.ts";
import { folderWith, outcome, site } from "./harness.ts";

const APP = `import { around } from "./tracing.ts";
import "./ai-spans.ts";
import { graphs } from ${JSON.stringify(join(ROOT, "test/host/apps/traced.ts"))};
export default { graphs, around };`;

const spans = [];
let isDown = false;
/** A span counts only just before the reply, so one that is here when its run ends was waited for. */
const collector = createServer(async (request, response) => {
  const { resourceSpans } = await json(request);
  if (isDown) return;
  await sleep(100);
  spans.push(...resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans)));
  response.end("{}");
});
let dev: Dev;

beforeAll(async () => {
  await once(collector.listen(0, "127.0.0.1"), "listening");
  const recipe = blocksOf("docs/tracing.md").filter(({ code }) => fileNameOf(code));
  const files = Object.fromEntries(recipe.map(({ code }) => [fileNameOf(code), code]));
  const { at } = folderWith({ ...files, "app.ts": APP });
  symlinkSync(join(ROOT, "node_modules"), at("node_modules"));
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}` };
  dev = await site().start({ app: at("app.ts"), env });
}, 120_000);
afterAll(() => {
  collector.closeAllConnections();
  collector.close();
});

const attribute = ({ attributes }, name) => Object.values(attributes.find(({ key }) => key === name)?.value ?? {})[0];
const attemptsOf = (runId) => spans.filter((span) => attribute(span, "run.id") === runId);
const under = ({ spanId }) => spans.filter((span) => span.parentSpanId === spanId);
const namesUnder = (span) => under(span).flatMap((each) => [each.name, ...namesUnder(each)]);

test("a run is one trace, with a span for each attempt and the AI SDK's spans beneath", async () => {
  const { state } = await outcome(dev, "chat");
  expect(state.said).toEqual(["Hello", "Hello"]);
  const attempts = attemptsOf("chat");
  expect(attempts.map((span) => [span.name, attribute(span, "run.attempt"), span.status.code])).toEqual([
    ["chat/quick", 1, 0],
    ["chat/flaky", 1, 2],
    ["chat/flaky", 2, 0],
    ["chat/seven", 1, 0],
    ["chat/six", 1, 0],
  ]);
  expect(new Set(spans.map(({ traceId }) => traceId))).toEqual(new Set([state.trace.split("-")[1]]));
  expect(namesUnder(attempts[3])).toEqual(expect.arrayContaining(["invoke_agent mock-model-id", "chat mock-model-id"]));
  expect(namesUnder(attempts[4])).toEqual(["ai.streamText", "ai.streamText.doStream"]);
});

test("inline branches that share a process each get their own span", async () => {
  await outcome(dev, "wide");
  const paths = attemptsOf("wide").map((span) => attribute(span, "run.path"));
  expect(paths.sort()).toEqual(["each[0]", "each[1]", "each[2]", "each[3]"]);
});

test.each(["throws", "uncaught", "late"])(
  "the span of a node that fails (%s) is sent before the run ends",
  async (how) => {
    expect((await outcome(dev, "broken", how, { how })).status).toBe("failed");
    expect(attemptsOf(how)).toMatchObject([{ status: { code: 2 }, events: [{ name: "exception" }] }]);
  },
);

test("a collector that never answers fails no node", async () => {
  isDown = true;
  expect((await outcome(dev, "wide", "unheard")).status).toBe("completed");
  expect((await outcome(dev, "broken", "fine", { how: "fine" })).status).toBe("completed");
  isDown = false;
});
