/** The ways in which people write a time, a value and a name, through both front doors. */
import { defineApp, defineGraph, memoryStore } from "milepost";
import { createClient } from "milepost/client";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { startDynalite } from "../support/dynalite.ts";
import { expectProblem, startHost } from "./hosts.ts";

const order = defineGraph("order", {
  state: { label: z.union([z.string(), z.number()]) },
  input: ["label"],
  lookup: ["label"],
  endUsers: { read: ["label"] },
  nodes: { nothing() {} },
  edges: { start: "nothing", nothing: "end" },
});

const dynalite = await startDynalite();
afterAll(dynalite.close);

describe.each([
  ["local", "memory", memoryStore],
  ["gateway", "DynamoDB", dynalite.store],
] as const)("behind the %s door, on %s", (door, _, newStore) => {
  async function open() {
    const host = await startHost(door, { app: defineApp({ graphs: [order] }), store: newStore() });
    onTestFinished(async () => void (await host.close()));
    const list = (query) => host.send(`GET /runs?${new URLSearchParams(query)}`);
    return { host, list, ids: async (query) => (await list(query)).body.runs?.map(({ id }) => id) };
  }

  test("since takes a day, and a time with or without seconds, but no time without a zone", async () => {
    const { host, list, ids } = await open();
    const { id } = await host.run("order", { label: "a" });
    for (const rest of ["", "T10:00Z", "T10:00+02:00", "T10:00:00-05:30", "T10:00:00.123456Z"]) {
      expect(await ids({ since: `2001-02-03${rest}` }), rest).toEqual([id]);
      expect(await ids({ since: `2999-02-03${rest}` }), rest).toEqual([]);
    }
    for (const since of ["2001-02-03T10:00:00", "2001-02-30", "yesterday"])
      expectProblem(await list({ since }), 400, "invalid_request", "2030-01-31T09:00:00Z");
  });

  test("find matches other spellings, numbers and long values", async () => {
    const { host, ids } = await open();
    const long = "é".repeat(300);
    for (const [label, find] of [
      ["Straße", "STRASSE"],
      ["Zoe\u0308", "ZOË"],
      ["a+b &c=%41", "A+B &C=%41"],
      [0, "0"],
      [-1.5, "-1.5"],
      [`${long}x`, `${long}X`],
      [`${long}y`, `${long}Y`],
    ]) {
      const { id } = await host.run("order", { label });
      expect(await ids({ find })).toEqual([id]);
      expect(await ids({ find, status: "completed", graph: "order" })).toEqual([id]);
    }
  });

  test.each(["find", "owner"])("the client, like the library, refuses an empty %s", async (name) => {
    const { host } = await open();
    await host.run("order", { label: "a" });
    for (const caller of [createClient({ url: host.url }), host.operations])
      await expect(caller.list({ [name]: "" })).rejects.toMatchObject({ code: "invalid_request" });
  });

  test("owners whose names are alike or odd each have their own run", async () => {
    const { host, ids } = await open();
    for (const endUser of ["ann", "Ann", " ann", "a%6En", "auth0|a#b", "Zoë", "Zoe\u0308", "n".repeat(255)]) {
      const client = createClient({ url: host.url, endUser });
      await client.start("order", { runId: "r1", input: { label: endUser } });
      const { runs } = await client.list({ find: "R1" });
      expect(runs).toMatchObject([{ id: "r1", fields: { label: expect.stringContaining(endUser.slice(0, 200)) } }]);
      expect(await ids({ owner: endUser })).toHaveLength(1);
    }
  });

  test("pages give each match once while runs start and are erased, even the run that a cursor names", async () => {
    const { host, list, ids } = await open();
    const client = createClient({ url: host.url, endUser: "ann" });
    const add = () => client.start("order", { input: { label: "x" }, wait: 25 });
    for (let count = 0; count < 3; count++) await add();
    const mixes = [{ find: "X" }, { owner: "ann" }, { find: "X", owner: "ann", status: "completed", graph: "order" }];
    for (const filters of mixes) {
      await expect.poll(() => ids(filters), { timeout: 20_000 }).toHaveLength(3);
      const before = await ids(filters);
      const { body: first } = await list({ ...filters, limit: 1 });
      expect((await host.send(`DELETE /runs/${first.runs[0].id}`)).status).toBeLessThan(300);
      await add();
      expect([first.runs[0].id, ...(await ids({ ...filters, cursor: first.cursor }))]).toEqual(before);
    }
  });
});
