import { readFileSync } from "node:fs";
import { DynamoDBClient, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { afterAll, expect, test } from "vitest";
import { ensureTable } from "../../shared/adapters/dynamo/ensure-table.ts";
import { FORMAT } from "../../shared/run/fold/formats.ts";
import { answer, collect, open, reaches, refusal, skippingClock } from "../engine/setup.ts";
import { startDynalite } from "../support/dynalite.ts";
import { graphs } from "./app.ts";

const dynalite = await startDynalite();
afterAll(() => dynalite.close());

async function restore(format, table, change = (item) => item) {
  const lines = readFileSync(new URL(`format-${format}.jsonl`, import.meta.url), "utf8")
    .trim()
    .split("\n");
  const [header, ...items] = lines.map((line) =>
    JSON.parse(line, (key, value) => (key === "B" ? Buffer.from(value, "base64") : value)),
  );
  const client = new DynamoDBClient(dynalite.clientConfig);
  await ensureTable(client, table);
  for (const item of items) await client.send(new PutItemCommand({ TableName: table, Item: change(item) }));
  const clock = skippingClock();
  clock.skip(header.writtenAt - Date.now());
  return { ...header, clock, runtime: open(graphs, { store: dynalite.store({ table }), clock }) };
}

test.each(Array.from({ length: FORMAT }, (_, index) => index + 1))(
  "runs stored in format %i open whole, and finish",
  async (format) => {
    const { runtime, expected, token, callback, clock } = await restore(format, `format-${format}`);
    for (const { run, events } of expected) {
      expect(await runtime.get(run.id)).toEqual({ ...run, position: expect.stringMatching(`^${events}:`) });
      expect(await runtime.history(run.id)).toHaveLength(events);
    }
    const children = expected.flatMap(({ run }) => run.awaiting ?? []);
    expect((await runtime.list()).runs).toHaveLength(expected.length + children.length);
    expect((await runtime.inbox({ approver: "lead" })).items).toMatchObject([{ runId: "approval" }]);
    expect(await collect(runtime.stream("finished"))).toContainEqual(expect.objectContaining({ chunk: "chunk" }));

    for (const id of ["paused", "mid-map", "offloaded", "snapshot"])
      await answer(runtime, await runtime.get(id), "yes");
    await runtime.answerLink(token, true);
    await runtime.signal("signalled", "go", { value: "went" });
    await runtime.redrive("failed", { patch: { ok: true } });
    // Format 1 has no quorums, typed interrupts, races, children or keys.
    if (callback) {
      await answer(runtime, await runtime.get("voting"), true, { by: "bob" });
      await refusal(answer(runtime, await runtime.get("typed"), "one"), "invalid_answer");
      await answer(runtime, await runtime.get("typed"), 1);
      await runtime.sendCallback(callback, "called");
      await runtime.signal(children[0].child, "go", { value: "child" });
      await refusal(runtime.start("found"), "key_in_use");
      expect((await runtime.list({ find: "boots" })).runs).toMatchObject([{ id: "found" }]);
    }
    clock.skip(86_400_000);
    const states = await Promise.all(
      expected.map(async ({ run }) => [run.id, (await reaches(runtime, run.id, "completed")).state]),
    );
    expect(Object.fromEntries(states)).toMatchObject({
      paused: { count: 2, log: ["yes"] },
      approval: { ok: true },
      sleeping: { log: ["last"] },
      signalled: { text: "went" },
      "mid-map": { log: [1, 2, 3, [null, "yes", null]] },
      offloaded: { text: "承".repeat(22_000) },
      snapshot: { count: 300, log: ["yes"] },
      failed: { log: ["last"] },
      ...(callback && {
        voting: { ok: true, log: [{ by: "ann" }, { by: "bob" }, "last"] },
        typed: { log: [1] },
        parent: { log: [{ text: "child" }, "last"] },
        racing: { text: "called", log: ["ask", "called", "last"] },
      }),
    });
  },
);

test("an entry from a newer format is refused, not misread", async () => {
  const isLater = (item) => item.pk.S === "run#paused" && Number(item.sk.S) === 2;
  const { runtime } = await restore(FORMAT, "newer", (item) =>
    isLater(item) ? { ...item, v: { N: String(FORMAT + 1) } } : item,
  );
  for (const call of [runtime.get, runtime.history, runtime.cancel])
    await refusal(call("paused"), "unsupported_format");
  await expect(runtime.get("paused")).rejects.toThrow(/Upgrade Milepost/);
});
