import { approval, signal } from "milepost";
import { expect, test } from "vitest";
import * as z from "zod";
import { answer, line, open, refusal } from "./setup.ts";

const chat = line(
  "chat",
  { sent: z.unknown(), name: z.string().optional(), ok: z.boolean().optional() },
  { note: (_, ctx) => ({ name: ctx.owner }), go: signal("go", { into: "sent" }), ask: approval({ into: "ok" }) },
  { input: [], endUsers: { signals: ["go"] } },
);
const by = { endUser: "ann" };

test("a library call for an end user follows their rules, and gives the whole run under its unique id", async () => {
  const runtime = open(chat);
  const run = await runtime.run("chat", { runId: "x", by });
  expect(run).toMatchObject({ owner: "ann", state: { name: "ann" } });
  expect(await runtime.get(run.id)).toEqual(run);
  await refusal(runtime.signal("x", "go", { by: { endUser: "bob" } }), "unknown_run");
  const paused = await runtime.signal("x", "go", { by });
  await refusal(answer(runtime, paused, true, { by }), "forbidden");
  await refusal(runtime.cancel("x", { by }), "forbidden");
  await refusal(runtime.fork("x", { step: 0, by }), "forbidden");
});

test.each([{}, { endUser: "" }])("by: %j is refused, since it would act with every right", (nobody) =>
  refusal(open(chat).start("chat", { by: nobody }), "invalid_request"),
);

test("a library delete for an end user erases only a run of their own", async () => {
  const runtime = open(
    line("note", { text: z.unknown() }, { save() {} }, { input: [], endUsers: { may: ["delete"] } }),
  );
  const { id } = await runtime.run("note", { runId: "x", by });
  await refusal(runtime.delete(id, { by: { endUser: "bob" } }), "unknown_run");
  expect((await runtime.get(id)).owner).toBe("ann");
  await runtime.delete("x", { by });
  await refusal(runtime.get(id), "unknown_run");
});
