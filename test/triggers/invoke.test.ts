import { expect, test } from "vitest";
import { setUp } from "./fixtures.ts";

test("another function starts a run and answers it, and the history says by which way", async () => {
  const { handle, operations } = setUp({});
  const start = { action: "start", graph: "job", runId: "a", input: { name: "x".repeat(3_000_000) } };
  expect(await handle(start)).toMatchObject({ ok: true, created: true, run: { id: "a", graph: "job" } });
  await operations.wait("a");
  const again = await handle(start);
  expect(again).toMatchObject({ created: false, run: { status: "paused" } });
  expect(JSON.stringify(again).length).toBeLessThan(500);
  await handle({ action: "resume", runId: "a", interruptId: again.run.interruptIds[0], value: false });
  expect(await operations.wait("a")).toMatchObject({ status: "completed", state: { yes: false } });
  const { events } = await operations.events("a", 1);
  expect(events.find(({ type }) => type === "resumed").by).toEqual({ via: "invoke" });
});

test("it signals and cancels", async () => {
  const { handle, operations } = setUp({});
  await handle({ action: "start", graph: "cart", runId: "a", input: { owner: "x" } });
  for (const id of ["1", "1", "2"]) await handle({ action: "signal", runId: "a", name: "add", value: id, id });
  expect((await operations.wait("a")).state.items).toEqual(["1", "2"]);
  expect(await handle({ action: "cancel", runId: "a" })).toMatchObject({ ok: true, run: { status: "cancelled" } });
});

test.each([
  [{ action: "start", graph: "nope" }, "unknown_graph", "nope"],
  [{ action: "start", graph: "job" }, "missing_state_field", "name"],
  [{ action: "start", graph: "job", input: { name: "x" }, limits: 3 }, "invalid_limits", "limits"],
  [{ action: "start", graph: "job", input: { name: "x" }, by: "finance" }, "invalid_request", '"by"'],
  [{ action: "resume", runId: "a" }, "invalid_request", "interruptId"],
  [{ action: "cancel", runId: "a" }, "unknown_run", '"a"'],
  [{ action: "delete", runId: "a" }, "invalid_request", "action"],
])("%j is refused with its code, and changes nothing", async (request, code, cause) => {
  const { handle, states, letters } = setUp({});
  expect(await handle(request)).toEqual({ ok: false, error: { code, message: expect.stringContaining(cause) } });
  expect([await states(), letters]).toEqual([[], []]);
});
