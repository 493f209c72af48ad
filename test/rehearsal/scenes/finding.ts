import { describe, expect, test } from "vitest";
import { call, cloud, invoke, keysWith, settled, start, URL } from "../stage.ts";

const POST = { method: "POST", headers: { "content-type": "application/json" } };
const list = async (query: string) => (await call(200, "GET", `/runs?${query}`)).runs;
const found = async (query: string) => (await list(query)).map(({ id }) => id);

describe("a run is found", () => {
  test("by its id, and by a field that the API, the trigger function or its parent started it with", async () => {
    await start("ticket", "MiXed-1", { email: "Ada@example.com" });
    await invoke({ action: "start", graph: "ticket", runId: "n2", input: { email: "ada@example.com" } });
    await start("onboarding", "n3", { vendor: "Globex" });
    const [{ child }] = (await settled("n3")).awaiting;
    expect(await found("find=ADA@example.com")).toEqual(["n2", "MiXed-1"]);
    expect([await found("find=mixed-1"), await found("find=globex")]).toEqual([["MiXed-1"], [child]]);
    await call(200, "POST", "/runs/n3/cancel", {});
  });

  test("by what a node wrote, and in the list of those that have failed since", async () => {
    const since = new Date(Date.now() + cloud.clock.skewMs).toISOString();
    await call(202, "POST", "/runs/n2/signals/title", { value: "bad" });
    await cloud.idle();
    const fields = { email: "ada@example.com", title: "bad" };
    const entry = { id: "n2", fields, error: { code: "node_failed", node: "check" } };
    expect(await list("find=bad&graph=ticket")).toMatchObject([entry]);
    expect(await list(`status=failed&since=${since}`)).toMatchObject([entry]);
  });

  test("no longer by a value that a redrive has changed, or once it is erased", async () => {
    await call(200, "POST", "/runs/n2/redrive", { patch: { title: "good", word: "good" } });
    expect((await settled("n2")).status).toBe("completed");
    expect([await found("find=bad"), await found("find=good")]).toEqual([[], ["n2"]]);
    const rows = async () => (await keysWith("run#n2")).filter((key) => key.includes("term#"));
    expect(await rows()).toHaveLength(2);
    await call(204, "DELETE", "/runs/n2");
    expect([await rows(), await found("find=ada@example.com")]).toEqual([[], ["MiXed-1"]]);
  });
});

describe("a key", () => {
  const input = { vendor: "Initech" };
  const attempt = (runId: string) => call(409, "POST", "/graphs/account/runs", { runId, input });

  test("goes to one of the API, the trigger function and a dispatcher that want it at once", async () => {
    await Promise.all([
      cloud.gateway.signed(`${URL}/graphs/account/runs`, { ...POST, body: JSON.stringify({ input }) }),
      cloud.lambda("Trigger").invoke({ action: "start", graph: "account", input }),
      start("onboarding", "n4", input),
    ]);
    await cloud.idle();
    const holders = await list("find=initech&graph=account");
    expect(holders).toMatchObject([{ status: "paused", fields: input }]);
    expect(await attempt("n5")).toMatchObject({ code: "key_in_use", runId: holders[0].id });
    await call(404, "GET", "/runs/n5");
  });

  test("that is in use fails the parent of a child, whose redrive takes it once it is free", async () => {
    await start("onboarding", "n6", input);
    expect((await settled("n6")).error).toMatchObject({ code: "child_failed", cause: { code: "key_in_use" } });
    await call(200, "POST", `/runs/${(await attempt("n5")).runId}/cancel`, {});
    await call(200, "POST", "/runs/n6/redrive", {});
    const [{ child }] = (await settled("n6")).awaiting;
    expect((await attempt("n5")).runId).toBe(child);

    const claims = await keysWith("record#key/");
    await call(200, "POST", "/runs/n6/cancel", {});
    await cloud.idle();
    await call(204, "DELETE", `/runs/${child}`);
    expect(await keysWith("record#key/")).toHaveLength(claims.length - 1);
  });
});
