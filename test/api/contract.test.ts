import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { gate, payments, spec } from "./app.ts";
import { DOORS, expectProblem, type Host, startHost } from "./hosts.ts";

describe.each(DOORS)("the %s API", (door) => {
  let host: Host;
  let send: Host["send"];
  beforeAll(async () => {
    host = await startHost(door);
    send = host.send;
  });
  afterAll(() => host.close());

  test("starts a run once for each id and input", async () => {
    const start = (input: object) => send("POST /graphs/refund/runs?wait=25", { runId: "a:1.b", input });
    const first = await start({ order: "A", answer: { x: 1, y: 2 } });
    expect(first).toMatchObject({ status: 201, type: "application/json" });
    expect(first.body).toMatchObject({ id: "a:1.b", status: "paused", next: ["pay"], steps: 1, visits: { ask: 1 } });
    expect(await start({ answer: { y: 2, x: 1 }, order: "A" })).toMatchObject({ status: 200, body: first.body });
    expectProblem(await start({ order: "B" }), 409, "run_exists");
    expect((await send("GET /runs/a%3A1.b")).body).toEqual(first.body);
  });

  test("lets a caller lower a limit", async () => {
    const { body } = await send("POST /graphs/order/runs?wait=25", { limits: { maxSteps: 1 } });
    expect((await send(`POST /runs/${body.id}/signals/paid?wait=25`, { value: 1 })).status).toBe(202);
    expect((await send(`GET /runs/${body.id}`)).body.error.code).toBe("step_limit");
  });

  test("holds an answer until the run stops or the time is up", async () => {
    const { body } = await send("POST /graphs/slow/runs?wait=0.1");
    expect(body.status).toBe("running");
    expect((await send(`GET /runs/${body.id}?wait=0.1`)).body.status).toBe("running");
    const held = send(`GET /runs/${body.id}?wait=25`);
    setTimeout(gate(body.id).open, 50);
    expect((await held).body.status).toBe("completed");
  });

  test("resumes once, and takes the same answer again", async () => {
    const { id, interrupts } = await host.run("refund", { order: "A" });
    const answer = { interruptId: interrupts[0].id, value: false, patch: { notes: ["seen"] } };
    const resumed = await send(`POST /runs/${id}/resume?wait=25`, answer);
    expect(resumed).toMatchObject({ status: 200, body: { status: "completed" } });
    expect(resumed.body.state).toMatchObject({ answer: false, notes: ["asked", "seen"] });
    expect(await send(`POST /runs/${id}/resume`, answer)).toMatchObject({ status: 200, body: resumed.body });
    expectProblem(await send(`POST /runs/${id}/resume`, { ...answer, value: 0 }), 409, "already_settled");
  });

  test("accepts one of 20 different answers sent at once", async () => {
    const { id, interrupts } = await host.run("refund", { order: "A" });
    const answers = Array.from({ length: 20 }, (_, value) => ({ interruptId: interrupts[0].id, value }));
    const statuses = (await Promise.all(answers.map((each) => send(`POST /runs/${id}/resume`, each)))).map(
      (r) => r.status,
    );
    expect(statuses.toSorted()).toEqual([200, ...Array(19).fill(409)]);
    expect((await send(`GET /runs/${id}?wait=25`)).body.state.answer).toBe(statuses.indexOf(200));
    expect(payments.filter((paid) => paid === id)).toHaveLength(1);
  });

  test("lets only a named approver answer, and records who did", async () => {
    const { id, interrupts } = await host.run("sign-off");
    const answer = { interruptId: interrupts[0].id, value: true };
    const path = `POST /runs/${id}/resume?wait=25`;
    expectProblem(await send(path, answer, { "x-user": "sales@example.com" }), 403, "forbidden");
    expectProblem(await send(path, { ...answer, by: "finance@example.com" }), 400, "invalid_request", '"by"');
    const { body } = await send(path, answer, { "x-user": "finance@example.com" });
    expect(body.state).toEqual({ approved: true, by: "finance@example.com" });
    expect((await send(`GET /runs/${id}/events`)).body.events).toContainEqual(
      expect.objectContaining({ type: "resumed", by: { id: "finance@example.com", via: "api" } }),
    );
  });

  test("cancels, and deletes only a finished run", async () => {
    const { id } = await host.run("refund", { order: "A" });
    expectProblem(await send(`DELETE /runs/${id}`), 409, "run_not_finished");
    expect(await send(`POST /runs/${id}/cancel?wait=25`)).toMatchObject({ status: 200, body: { status: "cancelled" } });
    expect(await send(`DELETE /runs/${id}`)).toMatchObject({ status: 204, text: "" });
    for (const part of ["", "?wait=1", "/events", "/state", "/export"])
      expectProblem(await send(`GET /runs/${id}${part}`), 404, "unknown_run");
  });

  test("gives events after a sequence, and the state at a step", async () => {
    const { id, state } = await host.run("refund", { order: "A" });
    const { body } = await send(`GET /runs/${id}/events`);
    expect(Object.keys(body)).toEqual(["events"]);
    expect(body.events.map((event) => event.sequence)).toEqual([1, 2, 3, 4, 5]);
    expect((await send(`GET /runs/${id}/events?after=3`)).body).toEqual({ events: body.events.slice(3) });
    expect((await send(`GET /runs/${id}/events?after=999`)).body).toEqual({ events: [] });
    expect((await send(`GET /runs/${id}/state`)).body).toEqual(state);
    expect((await send(`GET /runs/${id}/state?step=0`)).body).toEqual({ step: 0, state: { ...state, notes: [] } });
    expectProblem(await send(`GET /runs/${id}/state?step=9`), 404, "unknown_step");
    expect((await send(`GET /runs/${id}/export`)).body).toMatchObject({ id, graph: "refund", finished: false });
  });

  test("counts a signal once, and refuses one after the end", async () => {
    const { id } = await host.run("order");
    const pay = (body: object) => send(`POST /runs/${id}/signals/paid?wait=25`, body);
    expect([(await pay({ value: 5, id: "x" })).status, (await pay({ value: 5, id: "x" })).status]).toEqual([202, 202]);
    expect((await send(`GET /runs/${id}`)).body).toMatchObject({ status: "sleeping", state: { total: 5 } });
    expectProblem(await pay({ value: "five" }), 400, "invalid_signal");
    expectProblem(await send(`POST /runs/${id}/signals/other`), 404, "unknown_signal");
    await pay({ value: 6 });
    expectProblem(await pay({ value: 7 }), 409, "run_finished");
  });

  test("forks and redrives a failed run", async () => {
    const { id } = await host.run("fragile");
    const patch = { broken: false };
    const fork = await send(`POST /runs/${id}/fork?wait=25`, { step: 0, patch });
    expect(fork).toMatchObject({ status: 201, body: { status: "completed", forkedFrom: { runId: id, step: 0 } } });
    expect(await send(`POST /runs/${id}/redrive?wait=25`, { patch })).toMatchObject({
      status: 200,
      body: { id, status: "completed" },
    });
    expectProblem(await send(`POST /runs/${id}/redrive`), 409, "not_redrivable");
  });

  test("takes a spec, or says what is wrong with it", async () => {
    const { status, body } = await send("POST /graphs", spec("made"));
    expect([status, (await host.run("made")).status]).toEqual([201, "completed"]);
    expect((await send(`GET /shapes/${body.shape}`)).body).toEqual((await send("GET /graphs/made")).body);
    expect((await send("GET /graphs")).body.graphs).toContainEqual({ id: "refund", shape: expect.any(String) });
    const refused = await send("POST /graphs", spec("made", "constructor"));
    expectProblem(refused, 400, "invalid_graph");
    expect(refused.body.issues).toEqual([expect.objectContaining({ path: "nodes[0].ref" })]);
    expectProblem(await send("POST /graphs", spec("refund")), 409, "graph_exists");
  });

  test("lists runs and the inbox in pages, without state", async () => {
    const { send, run, close } = await startHost(door);
    const ids = [(await run("sign-off")).id, (await run("sign-off")).id, (await run("fragile")).id];
    const list = async (query: string) => (await send(`GET /runs?${query}`)).body;
    await expect.poll(async () => (await list("status=failed")).runs).toMatchObject([{ id: ids[2], graph: "fragile" }]);
    expect(Object.keys(await list("graph=&status=&cursor="))).toEqual(["runs"]);
    const first = await list("graph=sign-off&limit=1");
    const last = await list(`graph=sign-off&limit=1&cursor=${first.cursor}`);
    expect([first.runs[0].id, last.runs[0].id].sort()).toEqual(ids.slice(0, 2).sort());
    expect([first.runs[0].state, last.cursor]).toEqual([undefined, undefined]);
    expect((await send("GET /inbox?approver=finance%40example.com")).body.items).toHaveLength(2);
    expect((await send("GET /inbox?approver=sales%40example.com")).body).toEqual({ items: [] });
    await close();
  });
});
