/** Holds both front doors to the table in docs/end-users.md. */
import { approval, child, defineApp, defineGraph, interrupt, memoryStore, signal, sum } from "milepost";
import { createClient } from "milepost/client";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { collect, line } from "../engine/setup.ts";
import { backend, HEADER, headersOf, startOpenHost, user } from "./end-user-hosts.ts";
import { DOORS, expectProblem } from "./hosts.ts";

const state = {
  title: z.string().default(""),
  note: z.string().default("Private"),
  owner: z.string().optional(),
  ok: z.boolean().optional(),
  sent: z.unknown(),
  tokens: sum(),
};
const EVERYTHING = { read: ["title", "owner"], signals: ["go"], may: ["answer", "cancel", "delete"] };
const opened = (id, nodes, rest = {}) => line(id, state, nodes, { input: ["title"], endUsers: EVERYTHING, ...rest });

function greet(_, ctx) {
  ctx.emit("Hello");
  return { owner: ctx.owner, tokens: 5 };
}

const chat = (rest = {}) =>
  opened(
    "chat",
    { greet, go: signal("go", { into: "sent" }), paid: signal("paid", { into: "sent" }) },
    { lookup: ["title", "note"], ...rest },
  );
const graphs = [
  chat(),
  opened("ask", { ask: () => interrupt("Sure?", { answer: z.boolean() }), note: (_, ctx) => ({ ok: ctx.resume }) }),
  opened("mute", { ask: () => interrupt("Sure?") }, { endUsers: {} }),
  opened("approve", { ask: approval({ into: "ok", approvers: ["ann", "job"] }) }),
  opened("anyone", { ask: approval({ into: "ok" }) }),
  opened("spend", { greet, more: greet }, { budgets: [{ field: "tokens", max: 1, onExceed: "pause" }] }),
  opened("keyed", { go: signal("go", { into: "sent" }) }, { key: "title" }),
  opened("fail", { fail: () => Promise.reject(new Error("Private")) }),
  opened("parent", { open: child("chat", { wait: false }), closed: child("closed", { wait: false }) }),
  opened("closed", { go: signal("go", { into: "sent" }) }, { endUsers: undefined }),
  defineGraph("tenant", {
    state: { tenant: z.enum(["acme", "globex"]), seats: z.int() },
    input: [],
    endUsers: { read: ["tenant", "seats"], claims: { tenant: "custom:tenant", seats: "seats" } },
    nodes: { nothing() {} },
    edges: { start: "nothing", nothing: "end" },
  }),
];

async function hostAt(door, options = {}) {
  const host = await startOpenHost(door, { app: defineApp({ graphs }), ...options });
  onTestFinished(async () => void (await host.close()));
  const as = (caller) => createClient({ url: host.url, headers: headersOf(door, caller) });
  return { host, as, ann: as(user("ann")), bob: as(user("bob")), staff: as(backend()) };
}

const refused = (promise, code) => expect(promise).rejects.toMatchObject({ code });
const idsIn = async (page) => (await page).runs.map(({ id }) => id).sort();
const onlyRunOf = async (staff, owner) => staff.get((await staff.list({ owner })).runs[0].id);

describe.each(DOORS)("through the %s door, an end user", (door) => {
  test("starts only graphs with endUsers, with only their input, and owns the run", async () => {
    const { ann, staff } = await hostAt(door);
    expect((await ann.run("chat", { input: { title: "Hi" } })).state).toEqual({ title: "Hi", owner: "ann" });
    expect((await onlyRunOf(staff, "ann")).owner).toBe("ann");
    const [closed, missing] = await Promise.all(
      ["closed", "missing"].map((id) => ann.start(id).catch((error) => error)),
    );
    expect([closed.code, closed.message]).toEqual(["unknown_graph", missing.message]);
    await refused(ann.start("chat", { input: { note: "Mine" } }), "unknown_state_field");
    await refused(ann.start("chat", { limits: { maxSteps: 1 } }), "forbidden");
  });

  test("has ids of their own, on every route", async () => {
    const { ann, bob, staff } = await hostAt(door);
    const callers = Object.entries({ ann, bob, staff });
    for (const [title, client] of callers) await client.run("ask", { runId: "x", input: { title } });
    expect(new Set(await idsIn(staff.list())).size).toBe(3);
    await refused(ann.start("ask", { runId: "x" }), "run_exists");
    for (const [title, client] of callers) {
      const run = await client.start("ask", { runId: "x", input: { title } });
      expect(run).toMatchObject({ id: "x", status: "paused", state: { title } });
      expect((await client.state("x")).title).toBe(title);
      const answered = await client.resume("x", { interruptId: run.interrupts[0].id, value: true });
      expect(answered).toMatchObject({ id: "x", status: "completed" });
      expect((await client.history("x")).at(-1).type).toBe("run_completed");
      await client.delete("x");
      await refused(client.get("x"), "unknown_run");
    }
    for (const [, client] of callers) await client.run("chat", { runId: "x" });
    await ann.signal("x", "go");
    await bob.cancel("x");
    const lastOf = async (client) => [(await client.wait("x")).status, (await client.history("x")).length];
    const [[, withSignal], [cancelled], [untouched, without]] = await Promise.all([ann, bob, staff].map(lastOf));
    expect([cancelled, untouched, withSignal > without]).toEqual(["cancelled", "sleeping", true]);
  });

  test("has keys of their own, and is told the holder by the id that they gave it", async () => {
    const { ann, bob, staff } = await hostAt(door);
    const input = { title: "Rome" };
    for (const [runId, client] of Object.entries({ ann, bob, staff })) await client.run("keyed", { runId, input });
    for (const [runId, client] of Object.entries({ ann, bob, staff })) {
      const refusal = { code: "key_in_use", runId, message: expect.stringContaining(`"${runId}"`) };
      await expect(client.start("keyed", { input })).rejects.toMatchObject(refusal);
    }
  });

  test("cannot tell another's run from none, nor take its id", async () => {
    const { ann, bob, staff } = await hostAt(door);
    await ann.run("chat", { runId: "x" });
    await staff.run("chat", { runId: "y" });
    const unique = (await onlyRunOf(staff, "ann")).id;
    const messages = await Promise.all(["x", "y", unique, "none"].map((id) => bob.get(id).catch(String)));
    expect(new Set(messages).size).toBe(1);
    await refused(staff.start("chat", { runId: `${unique}2` }), "invalid_run_id");
    expect((await bob.run("chat", { runId: unique })).state.owner).toBe("bob");
    expect((await staff.get(unique)).owner).toBe("ann");
  });

  test("reaches a run whose id they did not choose, and cannot hide it behind a new one", async () => {
    const { host, ann } = await hostAt(door);
    const { id } = (await host.send("POST /graphs/chat/runs", {}, headersOf(door, user("ann")))).body;
    expect((await ann.wait(id)).id).toBe(id);
    await refused(ann.start("ask", { runId: id }), "run_exists");
  });

  test("never has two runs under one id, since a fork cannot take one that they chose", async () => {
    const { ann, staff } = await hostAt(door);
    await ann.run("chat", { runId: "x" });
    const { id } = await onlyRunOf(staff, "ann");
    await refused(staff.fork(id, { step: 0, runId: "x" }), "run_exists");
    for (const _ of ["first", "repeat"]) await staff.fork(id, { step: 0, runId: "y" });
    expect((await ann.list()).runs.map((run) => run.id).sort()).toEqual(["x", "y"]);
  });

  test("lists their own runs, with the forks and children that are of open graphs", async () => {
    const { ann, bob, staff } = await hostAt(door);
    await bob.run("chat");
    await ann.run("parent", { runId: "p" });
    await vi.waitFor(async () => expect(await idsIn(staff.list({ owner: "ann" }))).toHaveLength(3), 20_000);
    const uniqueOf = async (graph) => (await idsIn(staff.list({ owner: "ann", graph })))[0];
    const [started, closed] = [await uniqueOf("chat"), await uniqueOf("closed")];
    await staff.fork(started, { step: 0, runId: "fork" });
    const paged = await collect(ann.allRuns({ limit: 1 }));
    expect(paged.map(({ id }) => id).sort()).toEqual(["fork", "p", started].sort());
    expect(await ann.get(started)).not.toHaveProperty("parent");
    await refused(ann.get(closed), "unknown_run");
    expect(await idsIn(ann.list({ owner: "bob" }))).toEqual([]);
    await refused(ann.list({ cursor: "!" }), "invalid_request");
  });

  test("finds runs by their own ids and by read fields alone", async () => {
    const { ann, bob, staff } = await hostAt(door);
    for (const client of [ann, bob]) await client.run("chat", { runId: "Trip-1", input: { title: "Rome" } });
    await vi.waitFor(async () => expect(await idsIn(staff.list({ find: "private" }))).toHaveLength(2), 20_000);
    for (const find of ["rome", "trip-1"]) {
      const { runs } = await ann.list({ find });
      expect(runs.map(({ id, fields }) => [id, fields])).toEqual([["Trip-1", { title: "Rome" }]]);
    }
    expect(await ann.list({ find: "private" })).toEqual({ runs: [] });
  });

  test("sees an error's code, chunks, and events with nothing in them", async () => {
    const { ann } = await hostAt(door);
    const failed = await ann.run("fail");
    const keys = ["createdAt", "error", "graph", "id", "interrupts", "position", "state", "status", "updatedAt"];
    expect([Object.keys(failed).sort(), failed.error]).toEqual([keys, { code: "node_failed" }]);
    await vi.waitFor(async () => expect((await ann.list({ status: "failed" })).runs[0].error).toEqual(failed.error));
    const { id } = await ann.run("chat");
    await refused(ann.stateAt(id, 1), "forbidden");
    await ann.cancel(id);
    const items = await collect(ann.stream(id));
    expect(items.filter(({ type }) => type === "chunk")).toMatchObject([{ chunk: "Hello" }]);
    const events = items.filter(({ type }) => type !== "chunk");
    expect(events).toEqual(await ann.history(id));
    expect(new Set(events.flatMap(Object.keys))).toEqual(new Set(["sequence", "type", "at"]));
  });

  test("sends only the listed signals, under ids that are their own", async () => {
    const { ann, staff } = await hostAt(door);
    const { id } = await ann.run("chat");
    const unique = (await onlyRunOf(staff, "ann")).id;
    await refused(ann.signal(id, "paid"), "forbidden");
    for (const _ of [1, 2]) await ann.signal(id, "go", { id: "1" });
    await staff.signal(unique, "go", { id: "1" });
    expect((await ann.history(id)).filter(({ type }) => type === "signal_received")).toHaveLength(2);
  });

  test("answers a plain interrupt, with no patch", async () => {
    const { ann, staff } = await hostAt(door);
    const { id, interrupts } = await ann.run("ask");
    expect(interrupts).toMatchObject([{ kind: "interrupt", reason: "Sure?", answer: { type: "boolean" } }]);
    const interruptId = interrupts[0].id;
    await refused(ann.resume(id, { interruptId, value: true, patch: { title: "" } }), "forbidden");
    await refused(ann.resume(id, { interruptId, value: 1 }), "invalid_answer");
    for (const _ of [1, 2]) await ann.resume(id, { interruptId, value: true });
    await refused(ann.resume(id, { interruptId, value: false }), "already_settled");
    expect((await onlyRunOf(staff, "ann")).state.ok).toBe(true);
  });

  test.each([
    ["approve", true],
    ["anyone", true],
    ["spend", 100],
  ])("neither sees nor answers the question of %s, even through a backend", async (graph, value) => {
    const { as, ann, staff } = await hostAt(door);
    const { id, status, interrupts } = await ann.run(graph);
    expect([status, interrupts]).toEqual(["paused", []]);
    const whole = await onlyRunOf(staff, "ann");
    const answer = { interruptId: whole.interrupts[0].id, value };
    for (const client of [ann, as(backend("ann"))]) await refused(client.resume(id, answer), "forbidden");
    expect((await staff.resume(whole.id, answer)).status).toBe("completed");
    // A repeat that succeeded would tell them the answer.
    await refused(ann.resume(id, answer), "forbidden");
  });

  test("does only what may lists, and forces nothing", async () => {
    const { ann, staff } = await hostAt(door);
    const { id, interrupts } = await ann.run("mute");
    const whole = await onlyRunOf(staff, "ann");
    expect(interrupts).toEqual([]);
    await refused(ann.resume(id, { interruptId: whole.interrupts[0].id }), "forbidden");
    await refused(ann.cancel(id), "forbidden");
    await staff.cancel(whole.id);
    await refused(ann.delete(id), "forbidden");
    const other = await ann.run("chat");
    await refused(ann.cancel(other.id, { force: true }), "forbidden");
    await refused(ann.delete(other.id), "run_not_finished");
  });

  test("is named in the history, beside the backend that acts for them", async () => {
    const { host, staff } = await hostAt(door);
    const endUser = "財務 50%";
    const client = createClient({ url: host.url, headers: headersOf(door, backend()), endUser });
    const { id } = await client.run("chat");
    await client.signal(id, "go");
    await client.cancel(id);
    const events = await staff.history((await onlyRunOf(staff, endUser)).id);
    expect(events.flatMap(({ by }) => by ?? [])).toEqual(Array(3).fill({ id: "job", endUser, via: "api" }));
    const empty = await host.send("GET /runs", undefined, { ...headersOf(door, backend()), [HEADER]: "" });
    expectProblem(empty, 400, "invalid_request");
  });

  test("gets claimed fields from the input of a backend", async () => {
    const { as } = await hostAt(door);
    const input = { tenant: "acme", seats: 3 };
    expect((await as(backend("ann")).run("tenant", { input })).state).toEqual(input);
    await refused(as(backend("ann")).run("tenant"), "missing_state_field");
  });

  test("loses sight of what a deploy closes, in old runs too", async () => {
    const store = memoryStore();
    const before = await hostAt(door, { store });
    await before.ann.run("chat", { runId: "x", input: { title: "Hi" } });
    const deploy = (endUsers) => hostAt(door, { store, app: defineApp({ graphs: [chat({ endUsers })] }) });
    const narrower = await deploy({ read: ["owner"] });
    expect((await narrower.ann.get("x")).state).toEqual({ owner: "ann" });
    expect((await narrower.ann.list()).runs[0]).not.toHaveProperty("fields");
    const closed = await deploy(undefined);
    await refused(closed.ann.get("x"), "unknown_run");
    expect(await closed.ann.list()).toEqual({ runs: [] });
  });

  test("never reads a hidden field whose name a migration gives to a readable one", async () => {
    const store = memoryStore();
    await (await hostAt(door, { store })).ann.run("chat", { runId: "x", input: { title: "Hi" } });
    const migrations = [{ version: 2, renameFields: { title: "note", note: "title" } }];
    const app = defineApp({ graphs: [chat({ migrations, endUsers: { read: ["note"] } })] });
    const { ann } = await hostAt(door, { store, app });
    expect(await ann.state("x")).toEqual({ note: "Hi" });
    expect(JSON.stringify(await ann.list())).not.toContain("Private");
    expect(await ann.list({ find: "private" })).toEqual({ runs: [] });
  });
});

describe("an end user's own token", () => {
  const claims = { "custom:tenant": "acme", seats: "3" };

  test("sets the claimed fields, which the input cannot, and stays out of the history", async () => {
    const { as, staff } = await hostAt("gateway");
    const ann = as(user("ann", claims));
    await refused(ann.run("tenant", { input: { tenant: "globex" } }), "unknown_state_field");
    expect((await ann.run("tenant")).state).toEqual({ tenant: "acme", seats: 3 });
    const [started] = await staff.history((await onlyRunOf(staff, "ann")).id);
    expect(started.by).toEqual({ endUser: "ann", via: "api" });
  });

  test.each([{ "custom:tenant": undefined }, { "custom:tenant": "initech" }, { "custom:tenant_verified": "false" }])(
    "is refused with %j, and learns no other tenant",
    async (change) => {
      const { as } = await hostAt("gateway");
      const error = await as(user("ann", { ...claims, ...change }))
        .run("tenant")
        .catch((refusal) => refusal);
      expect(error).toMatchObject({ code: "forbidden", message: expect.not.stringContaining("globex") });
    },
  );
});

test("a backend that may not read sees an end user's view only of a run that it started", async () => {
  const { as, ann } = await hostAt("gateway");
  const writer = as({ sub: "job", rights: ["start", "cancel"], endUser: "ann" });
  await ann.run("chat", { runId: "hers" });
  await writer.run("chat", { runId: "its" });
  expect(await writer.cancel("hers")).toMatchObject({ id: "hers", withheld: true });
  expect((await writer.cancel("its")).state).toEqual({ title: "", owner: "ann" });
});

test.each(["", undefined])("the client refuses endUser: %j, which would reach every run", (endUser) => {
  expect(() => createClient({ url: "http://127.0.0.1:1", endUser })).toThrow("endUser must be a name");
});
