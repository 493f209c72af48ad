import { append, child, defineApp, interrupt, memoryStore } from "milepost";
import { createClient } from "milepost/client";
import { describe, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { answer, line, open, reaches } from "../engine/setup.ts";
import { DOORS, startHost } from "./hosts.ts";

const IDS = "4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7";
const GIVEN = `00-${IDS}-01`;
const FRESH = /^00-(?!4bf92f35)[\da-f]{32}-[\da-f]{16}-01$/;
const state = { seen: append(z.string()) };
const note = (_, ctx) => ({ seen: [ctx.traceparent] });
const once = line("once", state, { note });
const twice = line("twice", state, { note, ask: () => interrupt("?"), inner: once });

test("a run keeps one trace on any host, and stores none that it made itself", async () => {
  const store = memoryStore();
  const { seen } = (await answer(open(twice, { store }), await open(twice, { store }).run("twice", { runId: "r" }), 1))
    .state;
  expect(seen).toEqual([expect.stringMatching(FRESH), seen[0]]);
  const { slots } = await store.logs.read({ runId: "r", kind: "journal" }, 1);
  expect(slots.map(({ body }) => body).join()).toMatch(/^(?!.*traceparent).*"origin"/);
  expect((await open(twice).run("twice", { runId: "r" })).state.seen[0]).not.toBe(seen[0]);
});

test("only the first start gives the trace, and a fork has its own", async () => {
  const runtime = open(once);
  await runtime.run("once", { runId: "r", traceparent: GIVEN });
  expect((await runtime.run("once", { runId: "r", traceparent: `00-${IDS}-00` })).state.seen).toEqual([GIVEN]);
  expect((await runtime.fork("r", { step: 0 })).state.seen[0]).toMatch(FRESH);
});

test.each([GIVEN, undefined])(
  "children and their children continue the trace of a run started with %s",
  async (traceparent) => {
    const starting = (id, below) => line(id, state, { note, below: child(below) });
    const runtime = open([starting("top", "middle"), starting("middle", "once"), once]);
    const { id, state: top } = await reaches(runtime, (await runtime.start("top", { traceparent })).id, "completed");
    const others = (await runtime.list()).runs.filter((run) => run.id !== id);
    const seen = await Promise.all(others.map(async (run) => (await runtime.get(run.id)).state.seen));
    expect(seen).toEqual([top.seen, top.seen]);
    expect(top.seen[0]).toMatch(traceparent ?? FRESH);
  },
);

test("an end user's start continues its trace too", async () => {
  const runtime = open(line("own", state, { note }, { input: [], endUsers: {} }));
  expect((await runtime.run("own", { traceparent: GIVEN, by: { endUser: "ann" } })).state.seen).toEqual([GIVEN]);
});

test.each([
  [`00-${IDS}-00`, `00-${IDS}-00`],
  [`cc-${IDS}-09-what-comes-later`, GIVEN],
  [`ff-${IDS}-01`, FRESH],
  [`${GIVEN}-more`, FRESH],
  [`cc-${IDS}-01.more`, FRESH],
  [`${GIVEN}, ${GIVEN}`, FRESH],
  [GIVEN.toUpperCase(), FRESH],
  [`00-${"0".repeat(32)}-00f067aa0ba902b7-01`, /^00-(?!0{32})/],
  [`00-${IDS.slice(0, 32)}-${"0".repeat(16)}-01`, FRESH],
  ["", FRESH],
])("the traceparent %j becomes %s", async (traceparent, expected) => {
  expect((await open(once).run("once", { traceparent })).state.seen[0]).toMatch(expected);
});

describe.each(DOORS)("through the %s door", (door) => {
  async function seenWith(client, options = {}) {
    const host = await startHost(door, { app: defineApp({ graphs: [once] }) });
    onTestFinished(async () => void (await host.close()));
    return (await createClient({ url: host.url, ...client }).run("once", options)).state.seen[0];
  }

  test("a run continues the trace of its request, unless that is malformed or the option names another", async () => {
    expect(await seenWith({ headers: { traceparent: GIVEN } })).toBe(GIVEN);
    expect(await seenWith({ headers: { traceparent: "nonsense" } })).toMatch(FRESH);
    expect(await seenWith({ headers: { traceparent: `00-${IDS}-00` } }, { traceparent: GIVEN })).toBe(GIVEN);
  });
});
