import { afterAll, beforeAll, expect, test } from "vitest";
import { sampleAnswer } from "../../cli/sample.ts";
import { folderWith, outcome } from "../host/harness.ts";
import { type Dev, startDev } from "../support/dev.ts";
import { batch, message } from "../triggers/fixtures.ts";
import { milepost } from "./spawn.ts";

const app = (ask: string) => `
import { approval, defineApp, defineGraph, onEvent, onMessage, signal } from "milepost";
import * as z from "zod";
const hire = defineGraph("hire", {
  state: { kit: z.unknown().optional(), start: z.object({ day: z.iso.date(), note: z.string().optional() }).optional() },
  nodes: { ${ask}: approval({ into: "start", approvers: ["hr@example.com", "it@example.com"] }), kit: signal("sent", { into: "kit" }) },
  edges: { start: "${ask}", ${ask}: "kit", kit: "end" },
});
export default defineApp({
  graphs: [hire],
  triggers: { bus: onEvent(hire, () => ({})), queue: onMessage(hire, ({ body }) => ({ runId: body })) },
  notify() { throw new Error("mail is down"); },
});`;

const files = folderWith({ "app.ts": app("ask") });
let dev: Dev;
beforeAll(async () => {
  dev = await startDev({ app: files.at("app.ts") });
});
afterAll(() => dev.stop());

const cli = (args: string, stdin?: unknown) =>
  milepost(args.split(" "), { MILEPOST_URL: dev.url }, JSON.stringify(stdin));
const ANSWER = '--value {"day":"2030-05-06"}';

test("a waiting approval shows a sample answer, its notices' error and who may answer", async () => {
  const { interrupts } = await outcome(dev, "hire", "waiting");
  await dev.printed(/^waiting error in notify/m);
  const [shown, events, refused] = await Promise.all([
    cli("show waiting"),
    cli("events waiting"),
    cli(`resume waiting ${ANSWER}`),
  ]);
  expect(shown.stdout).toContain('such as {"day":"2030-01-01","note":"example"}');
  expect(shown.stdout).toMatch(/notify error +mail is down/);
  expect(events.stdout).toContain(`interrupt ${interrupts[0].id}  first notice  mail is down`);
  expect(refused).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("--as with one of: hr@example.com, it@example.com"),
  });
});

test("no sample is offered that would be refused, or that would be vast", () => {
  const nested = (items: object) => ({ type: "array", minItems: 200, items });
  expect(sampleAnswer({ type: "string", pattern: "^A-" })).toBeUndefined();
  expect(sampleAnswer(nested(nested(nested(nested(nested({ type: "null" }))))))).toBeUndefined();
});

test("emit completes a bare event, and reports each record of a batch", async () => {
  const [bare, mixed] = await Promise.all([
    cli("emit -", { source: "hr", "detail-type": "Hired", detail: {} }),
    cli("emit -", batch(message("1", "one"), message("2", "no good"), message("3", "three"))),
  ]);
  expect(bare).toMatchObject({ code: 0, stdout: expect.stringMatching(/^bus: started hire-/) });
  expect(mixed.code).toBe(1);
  expect(mixed.stdout.split("\n")).toEqual([
    "record 1, queue: started one",
    expect.stringMatching(/^record 2, queue: not handled.*"no good"/),
    "record 3, queue: started three",
    "",
  ]);
});

test("an answer and a signal for a blocked run are said to be stored, and are", async () => {
  await outcome(dev, "hire", "stuck");
  files.write("app.ts", app("renamed"));
  await dev.printed(/^reloaded /m);
  expect((await cli(`resume stuck ${ANSWER} --as hr@example.com`)).stderr).toContain("The answer is stored");
  expect((await cli("signal stuck sent")).stderr).toContain("The signal is stored");
  files.write("app.ts", app("ask"));
  await dev.printed(/^stuck completed/m);
});
