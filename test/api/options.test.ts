import { afterAll, expect, test } from "vitest";
import { createApi } from "../../functions/api/index.ts";
import { invoke } from "../../functions/trigger/invoke.ts";
import { operationsFor } from "../../shared/engine/operations/access/index.ts";
import { OPERATIONS } from "../../shared/engine/operations/table.ts";
import { createEngine } from "../../shared/engine/runtime/engine.ts";
import { createRuntime, defineGraph, memoryStore } from "../../shared/index.ts";

const graphs = [defineGraph("g", { state: {}, nodes: { a: () => ({}) }, edges: { start: "a", a: "end" } })];
const store = memoryStore();
const runtime = createRuntime({ graphs, store });
const { operations } = createEngine({ app: { graphs }, store, waker: { wake: async () => {} } });
const api = createApi({ operations });
afterAll(() => runtime.close());

test.each([
  ["start", { graph: "g" }, { inptu: {} }, 'unknown key "inptu"'],
  ["resume", { runId: "r" }, {}, "interruptId is missing"],
  ["resume", { runId: "r" }, { interruptId: " " }, "interruptId must be a string of 1 to"],
  ["cancel", { runId: "r" }, { force: "yes" }, "force must be a boolean"],
  ["signal", { runId: "r", name: "go" }, { id: "" }, "id must be a string of 1 to"],
  ["signal", { runId: "r", name: "go" }, { path: 3 }, "path must be a string"],
  ["fork", { runId: "r" }, { step: -1 }, "step must be a whole number, 0 or more"],
  ["createLink", { runId: "r" }, { interruptId: "i", approver: "" }, "approver must be a string of 1 to"],
])("%s of %j refuses %j in the same words, whichever way it comes", async (action, target, options, cause) => {
  const refusal = { code: "invalid_request", message: expect.stringContaining(cause) };
  const { route, invocable } = OPERATIONS[action];
  await expect(runtime[action](...Object.values(target), options)).rejects.toMatchObject(refusal);

  const values = Object.values(target);
  const path = route.split(" ")[1].replaceAll(/\{\w+\}/g, () => values.shift());
  const response = await api.request(path, { method: "POST", body: JSON.stringify(options) });
  expect(await response.json()).toMatchObject({ code: refusal.code, detail: refusal.message });

  const { error } = await invoke(operations, { action, ...target, ...options });
  expect(error).toEqual(invocable ? refusal : { ...refusal, message: expect.stringContaining("action") });
});

test("a list's options are checked before they reach the store", async () => {
  await expect(runtime.list({ cursor: null })).rejects.toThrow("cursor must be a string");
  await expect(runtime.inbox({ limit: 1001 })).rejects.toThrow("limit must be a whole number from 1 to 1000");
  expect(await runtime.list({ graph: "none", page: 2 })).toEqual({ runs: [] });
});

test("the library calls a run id that is no string an invalid run id", async () => {
  await expect(runtime.start("g", { runId: 7 })).rejects.toMatchObject({ code: "invalid_run_id" });
});

test.each([{ interruptId: 1 }, { interruptId: "i", aprover: "pat" }])(
  "a caller who may not read still learns what is wrong with the link options %j",
  async (options) => {
    const error = await operations.createLink("r", options, { via: "api" }).catch((refusal) => refusal);
    expect(error.code).toBe("invalid_request");
    const writer = operationsFor(operations, { via: "api" }, false);
    await expect(writer.createLink("r", options, { via: "api" })).rejects.toThrow(error.message);
  },
);
