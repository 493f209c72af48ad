/** After a deploy, an end user's list shows no more than reading each run would. */
import { defineApp, memoryStore, signal } from "milepost";
import { createClient } from "milepost/client";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { intercepted, line } from "../engine/setup.ts";
import { startDynalite } from "../support/dynalite.ts";
import { startHost } from "./hosts.ts";

const dynalite = await startDynalite();
afterAll(dynalite.close);

const pay = (fields, read, migrations = [], name = "go") =>
  line(
    "pay",
    { ...Object.fromEntries(fields.map((field) => [field, z.string().optional()])), done: z.boolean().optional() },
    { [name]: signal(name, { into: "done" }) },
    { input: fields, lookup: fields, endUsers: { read, signals: [name], may: ["cancel"] }, migrations },
  );
const FIELDS = ["title", "card"];
const input = { title: "Rent", card: "4000-1234" };

describe.each([
  ["local", "memory", memoryStore],
  ["gateway", "DynamoDB", dynalite.store],
] as const)("behind the %s door, on %s", (door, _, newStore) => {
  /** Leaves Ann a run that waits and one that has ended. */
  async function deploy(before, after) {
    const store = newStore();
    const old = await startHost(door, { store, app: defineApp({ graphs: [before] }) });
    const first = createClient({ url: old.url, endUser: "ann" });
    for (const runId of ["ended", "waiting"]) await first.start("pay", { runId, input, wait: 25 });
    await first.cancel("ended", { wait: 25 });
    await old.close();
    const calls: string[] = [];
    const watched = intercepted(store, (name, _, call) => calls.push(name) && call());
    const host = await startHost(door, { store: watched, app: defineApp({ graphs: [after] }) });
    onTestFinished(async () => void (await host.close()));
    const ann = createClient({ url: host.url, endUser: "ann" });
    const fields = async (options = {}) =>
      Object.fromEntries((await ann.list(options)).runs.map((run) => [run.id, run.fields]));
    return { ann, fields, calls, staff: createClient({ url: host.url }) };
  }

  test("a value that a migration masks is neither listed nor found", async () => {
    const migrations = [{ version: 2, state: ({ card }) => ({ card: card.slice(-4) }) }];
    const { ann, fields } = await deploy(pay(FIELDS, ["title"]), pay(FIELDS, FIELDS, migrations));
    await ann.start("pay", { runId: "new", input: { card: "9999" } });
    expect(await ann.state("ended")).toEqual({ title: "Rent", card: "1234" });
    expect(await fields()).toEqual({ ended: { title: "Rent" }, waiting: { title: "Rent" }, new: { card: "9999" } });
    expect(await fields({ find: input.card })).toEqual({});
  });

  test("a blocked run lists only what both versions let them read", async () => {
    const { ann, staff, fields } = await deploy(pay(FIELDS, ["title"]), pay(FIELDS, FIELDS, [], "other"));
    await staff.signal((await staff.list({ status: "sleeping" })).runs[0].id, "go", { value: true });
    expect(await ann.state("waiting")).toEqual({ title: "Rent" });
    expect(await fields({ status: "blocked" })).toEqual({ waiting: { title: "Rent" } });
    expect(await fields({ find: input.card })).toEqual({ ended: input });
  });

  test("a renamed field is listed and found under its new name, and its old name is free for new runs", async () => {
    const migrations = [{ version: 2, renameFields: { title: "subject", card: "title" } }];
    const { ann, fields } = await deploy(
      pay(FIELDS, ["title"]),
      pay(["subject", "title", "card"], ["subject", "card"], migrations),
    );
    await ann.start("pay", { runId: "new", input: { card: "9999" } });
    const old = { ended: { subject: "Rent" }, waiting: { subject: "Rent" } };
    expect(await fields()).toEqual({ ...old, new: { card: "9999" } });
    expect(await fields({ find: "rent" })).toEqual(old);
    expect(await fields({ find: "9999" })).toEqual({ new: { card: "9999" } });
    expect(await fields({ find: input.card })).toEqual({});
  });

  test("after a rollback, a hidden field is not listed under a name that it took over", async () => {
    const migrations = [{ version: 2, renameFields: { title: "card", card: "title" } }];
    const { fields } = await deploy(pay(FIELDS, ["title"], migrations), pay(FIELDS, ["card"]));
    expect((await fields()).ended).toEqual({ card: "Rent" });
  });

  test.each([
    ["the same graph", FIELDS],
    ["a new field", [...FIELDS, "note"]],
  ])("with %s, a list reads no journal for a migration that the runs have had", async (_, later) => {
    const migrations = [{ version: 2, dropFields: ["gone"] }];
    const { fields, calls } = await deploy(pay(FIELDS, ["title"], migrations), pay(later, ["title"], migrations));
    await expect.poll(() => fields({ status: "cancelled" })).toEqual({ ended: { title: "Rent" } });
    expect(calls.filter((name) => name.startsWith("logs."))).toEqual([]);
  });
});
