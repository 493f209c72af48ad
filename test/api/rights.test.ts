/** Holds the API to "Who may call" in docs/deploying.md. */
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { RIGHTS, type Right, ROUTES } from "../../shared/api/routes.ts";
import { createClient } from "../../shared/client/index.ts";
import { compileGraph, defineGraph, map, memoryStore, signal } from "../../shared/index.ts";
import { grant } from "../cdk/granted.ts";
import { milepost } from "../cli/spawn.ts";
import { spec } from "./app.ts";
import { GUARDS, type Guard, type Host, iam, rightsIn, startHost } from "./hosts.ts";
import { KINDS, MARKER, markedHost } from "./marked.ts";

const SUMMARY = ["createdAt", "graph", "id", "interrupts", "position", "status", "updatedAt", "withheld"];
const WRITERS = RIGHTS.filter((right) => right !== "read");

/** The events that a caller with each right can be the author of. */
const MAY_CAUSE: Record<Right, string[]> = {
  read: [],
  start: ["run_started"],
  resume: ["resumed"],
  signal: ["signal_received"],
  cancel: ["run_cancelled"],
  admin: ["link_created", "run_redriven", "run_started"],
};

let granted: ReturnType<typeof grant>;
beforeAll(() => {
  granted = grant([...RIGHTS.map((right) => [right]), ...WRITERS.map((right) => ["read", right])]);
});

const SYNTHESIZED: Guard = {
  auth: GUARDS.IAM.auth,
  admit: (caller, { line }) => (granted.reaches(rightsIn(caller), line.replace(" ", "")) ? iam(caller) : undefined),
};
/** Lets everyone through, so that the function's own check of the scopes is what refuses. */
const UNGUARDED: Guard = {
  auth: GUARDS.JWT.auth,
  admit: (caller) => GUARDS.JWT.admit(caller, { right: rightsIn(caller)[0] }),
};

async function marked(guard: Guard) {
  const host = await markedHost(guard);
  onTestFinished(async () => void (await host.close()));
  return host;
}

/** Every route against one run, with bodies that are taken and bodies that are refused. */
async function* requestsFor({ operations }: Host, id: string) {
  const { shape, interrupts } = await operations.get(id);
  const interruptId = interrupts[0]?.id ?? "none";
  const bodies = {
    "POST /graphs/{graph}/runs": [{ runId: id }, { runId: id, input: { secret: "guess" } }],
    "POST /runs/{id}/resume": [{ interruptId, patch: { secret: 1 } }, { interruptId }, { interruptId }],
    "POST /runs/{id}/signals/{name}": [{ value: 1 }, { value: true }],
    "POST /runs/{id}/cancel": [{}, { force: true }],
    "POST /runs/{id}/links": [{ interruptId }, { interruptId, approver: "nobody" }],
    "POST /runs/{id}/redrive": [{ patch: { secret: 1 } }, {}],
    "POST /runs/{id}/fork": [{ step: 1 }, { step: 1, runId: `${id}-2` }, { step: 1, runId: `${id}-2` }, { step: 9 }],
    "POST /graphs": [spec("made")],
  };
  const params = { id, graph: id, hash: shape, name: "go", token: "guess" };
  for (const [key, right] of Object.entries(ROUTES)) {
    const line = key.replaceAll(/\{(\w+)\}/g, (_, name) => params[name]);
    const queries = /^POST .*(runs|resume|\}|cancel|redrive|fork)$/.test(key) ? ["?wait=25", ""] : [""];
    for (const query of queries)
      for (const body of bodies[key] ?? [undefined]) yield { line: line + query, body, right };
  }
}

async function historyOf({ operations }: Host) {
  const { runs } = await operations.list({});
  const pages = await Promise.all(runs.map(({ id }) => operations.wait(id).then(() => operations.events(id))));
  return { ids: runs.map(({ id }) => id), events: pages.flatMap(({ events }) => events) };
}

describe.each([
  ["JWT scopes", UNGUARDED],
  ["IAM grants", SYNTHESIZED],
])("by %s", (_, guard) => {
  test.each(RIGHTS)("a caller with only the %s right learns and changes no more than that allows", async (caller) => {
    const host = await marked(guard);
    const statuses = await Promise.all(KINDS.map(async (id) => (await host.operations.get(id)).status));
    expect(statuses).toEqual(["completed", "failed", "paused", "paused", "sleeping", "blocked", "failed"]);
    const heard: string[] = [];
    for (const id of KINDS) {
      for await (const { line, body, right } of requestsFor(host, id)) {
        const reply = await host.send(line, body, { "x-user": caller });
        heard.push(reply.text, JSON.stringify([...reply.headers]));
        expect(reply.status, line).toBeLessThan(500);
        if (right === "public") expect(reply.status, line).toBe(404);
        else if (right !== caller) expect(reply.status, line).toBe(403);
        else if (right === "read") expect(reply.status, line).toBe(200);
        else if (reply.body?.graph) expect(Object.keys(reply.body).sort(), line).toEqual(SUMMARY);
      }
    }
    expect(heard.some((text) => text.includes(MARKER))).toBe(caller === "read");
    const { ids, events } = await historyOf(host);
    const caused = events.filter((event) => "by" in event && event.by?.id === caller).map(({ type }) => type);
    expect(MAY_CAUSE[caller]).toEqual(expect.arrayContaining(caused));
    expect(caused.length > 0).toBe(!["read", "start"].includes(caller));
    if (caller !== "admin") expect(ids.toSorted()).toEqual(KINDS.toSorted());
    if (caller !== "cancel") expect((await host.operations.get("approving")).status).toBe("paused");
  });

  test("whoever started a run sees it in the answer to their own writes, and a namesake does not", async () => {
    const host = await marked(guard);
    const start = (user: string) =>
      host.send("POST /graphs/completed/runs?wait=25", { runId: "own" }, { "x-user": user });
    for (const status of [201, 200])
      expect(await start("start+pat")).toMatchObject({ status, body: { state: { secret: MARKER } } });
    expect((await start("start+Pat")).body).toMatchObject({ status: "completed", withheld: true });
  });

  test.each([true, false])("the client's writes succeed, and give the whole run to a reader (%s)", async (isReader) => {
    const host = await marked(guard);
    const as = (right: Right) =>
      createClient({ url: host.url, headers: { "x-user": isReader ? `read+${right}` : right } });
    const interruptId = (await host.operations.get("asking")).interrupts[0].id;
    const runs = [
      await as("start").run("completed", { runId: "completed" }),
      await as("resume").resume("asking", { interruptId }),
      await as("cancel").cancel("sleeping", { wait: false }),
      await as("admin").fork("approving", { step: 1 }),
      await as("admin").redrive("failed"),
    ];
    const statuses = ["completed", "completed", "cancelled", "paused", isReader ? "failed" : "running"];
    expect(runs.map(({ status }) => status)).toEqual(statuses);
    for (const run of runs) {
      if (isReader) expect(run).toEqual(await host.operations.get(run.id));
      else expect(Object.keys(run).sort()).toEqual(SUMMARY);
    }
  });
});

test("with a JWT, a reader is told why a run does not fit", async () => {
  const host = await marked(GUARDS.JWT);
  expect((await host.send("POST /runs/stranded/redrive", {}, { "x-user": "read+admin" })).text).toContain(MARKER);
});

test("a reason that names only parts of the graph is given to anyone", async () => {
  const store = memoryStore();
  const before = await startHost("local", { store });
  const { id } = await before.run("fragile");
  await before.close();
  const renamed = compileGraph(spec("fragile") as never, { handlers: { noop() {} } });
  const after = await startHost("gateway", { store, app: { graphs: [renamed] }, guard: GUARDS.IAM });
  const { body } = await after.send(`POST /runs/${id}/redrive`, {}, { "x-user": "admin" });
  expect(body.detail).toMatch(/"broken"|"work"/);
  await after.close();
});

test("a refusal leaves out which branches wait, and why a subgraph refuses a value", async () => {
  const text = z.string().default("");
  const inner = defineGraph("inner", {
    state: { total: z.number().refine((n) => n < 100, { error: ({ input }) => `${input} is too much` }), go: text },
    nodes: { wait: signal("go", { into: "go" }) },
    edges: { start: "wait", wait: "end" },
  });
  const outer = defineGraph("outer", {
    state: { total: z.number().default(0), items: z.array(z.number()) },
    nodes: { each: map({ over: "items", run: inner }) },
    edges: { start: "each", each: "end" },
  });
  const host = await startHost("gateway", { app: { graphs: [outer] }, guard: GUARDS.JWT });
  await host.send(
    "POST /graphs/outer/runs?wait=25",
    { runId: "r", input: { total: 73, items: [1] } },
    { "x-user": "start" },
  );
  await host.send("POST /runs/r/signals/go?wait=25", { value: "", path: "each[0]" }, { "x-user": "signal" });
  for (const user of ["admin", "read+admin"]) {
    const { text } = await host.send("POST /runs/r/fork", { step: 2, patch: { total: 173 } }, { "x-user": user });
    expect([text.includes("Subgraph"), text.includes("173")], text).toEqual([true, user !== "admin"]);
  }
  await host.send("POST /graphs/outer/runs?wait=25", { runId: "s", input: { items: [1] } }, { "x-user": "start" });
  for (const user of ["signal", "read+signal"]) {
    const { body } = await host.send("POST /runs/s/signals/go", { value: "" }, { "x-user": user });
    expect([body.code, body.detail.includes("each[0]")]).toEqual(["ambiguous_signal", user !== "signal"]);
  }
  await host.close();
});

test("the command line's writes succeed under IAM, and show the run only to a reader", async () => {
  const host = await marked(SYNTHESIZED);
  const interruptId = (await host.operations.get("asking")).interrupts[0].id;
  const cli = (args: string) => milepost(args.split(" "), { MILEPOST_URL: host.url });
  const blind = await Promise.all(
    [
      `resume asking --interrupt ${interruptId} --as resume`,
      "cancel sleeping --json --as cancel",
      "redrive failed --as admin",
      "run completed --id completed --as start",
    ].map(cli),
  );
  expect(blind.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  expect(JSON.stringify(blind)).not.toContain(MARKER);
  expect(await cli("run asking --as start")).toMatchObject({ code: 0, stderr: expect.stringContaining("read right") });
  expect((await cli("fork approving --step 1 --detach --as read+admin")).stdout).toContain(MARKER);
});
