import { append, approval, defineGraph, map, memoryStore, parallel, route } from "milepost";
import { expect, test } from "vitest";
import * as z from "zod";
import { answer, delay, line, open } from "./setup.ts";

const state = { paid: append(z.string()) };
const bill = z.object({ to: z.string().trim(), cents: z.int() });
const one = (more = {}) =>
  defineGraph("one", {
    state: { ...state, bill, ok: z.boolean().default(false), ...more },
    nodes: {
      look: () => {},
      review: approval({ into: "ok", details: ["bill"] }),
      pay: ({ bill }) => ({ paid: [bill.to] }),
    },
    edges: {
      start: "look",
      look: route(({ bill }) => (bill.cents > 100 ? "large" : "small"), { large: "review", small: "pay" }),
      review: "pay",
      pay: "end",
    },
  });
const all = (run, itemInto = "bill", more = {}) =>
  line("all", { ...state, bills: z.array(z.unknown()), ...more }, { each: map({ over: "bills", run, itemInto }) });
const bills = [
  { to: " a ", cents: 1 },
  { to: "b", cents: 500 },
];

test("a redrive or a fork that patches the list gives an open branch its new item, at any depth", async () => {
  const pay = ({ bill }) => (bill.to === "nobody" ? Promise.reject(new Error("No payee.")) : { paid: [bill.to] });
  const inner = line("inner", { ...state, bill }, { pay });
  const runtime = open(all(line("one", { ...state, bill }, { inner })));
  const run = await runtime.run("all", { input: { bills: [bills[0], { to: "nobody", cents: 1 }] } });
  const [{ step }] = (await runtime.history(run.id)).filter(({ type }) => type === "node_failed");
  await expect(runtime.redrive(run.id, { patch: { bills: [bills[0], 7] } })).rejects.toThrow('"bill"');
  expect((await runtime.fork(run.id, { step, patch: { bills } })).state.paid).toEqual(["a", "b"]);
  expect((await runtime.redrive(run.id, { patch: { bills } })).state.paid).toEqual(["a", "b"]);
});

test("routers, details and nodes see the item as the child's type holds it, also across a deploy", async () => {
  const store = memoryStore();
  const run = await open(all(one()), { store }).run("all", { input: { bills } });
  expect(run.interrupts.map(({ reason }) => reason.details)).toEqual([{ bill: bills[1] }]);
  const done = await answer(open(all(one({ note: z.string().default("") })), { store }), run, true);
  expect(done.state).toEqual({ bills, paid: ["a", "b"] });
});

test("an item that the child refuses fails the run, and a redrive reads the list again", async () => {
  const runtime = open(all(one()));
  const { id, error } = await runtime.run("all", { input: { bills: [bills[0], { to: 1 }] } });
  expect(error).toMatchObject({
    code: "invalid_state_value",
    node: "each",
    message: expect.stringContaining("item 1"),
  });
  const mended = await runtime.redrive(id, { patch: { bills: [bills[0], { to: "c", cents: 2 }] } });
  expect(mended.state.paid).toEqual(["a", "c"]);
});

test("itemInto must name a replace field that only the child has", () => {
  expect(() => all(one(), "bil")).toThrow(/no field "bil"/);
  expect(() => all(one({ notes: append(z.string()) }), "notes")).toThrow(/needs a replace field/);
  expect(() => all(one(), "bill", { bill })).toThrow(/Both graphs have "bill"/);
  expect(() => all(() => {})).toThrow(/Read ctx.item/);
  const child = one();
  const nodes = { each: map({ over: "bills", run: child, itemInto: "bill" }), alone: child };
  expect(() => line("all", { bills: z.array(z.unknown()) }, nodes)).toThrow(/requires the field "bill"/);
});

test.each([z.string().default("none"), z.string().optional()])(
  "a deploy that adds itemInto gives open branches their items, and no later deploy does so again (%#)",
  async (name) => {
    const store = memoryStore();
    const ask = approval({ into: "ok" });
    const nodes = { first: ask, use: (own) => ({ paid: [own.name], name: "none" }), second: ask };
    const version = (fields, itemInto, last = {}) => {
      const run = line("one", { ...state, ok: z.boolean().optional(), ...fields }, { ...nodes, ...last });
      const each = map({ over: "bills", run, itemInto });
      return open(line("all", { ...state, bills: z.array(z.string()) }, { each }), { store });
    };
    const first = await version({}).run("all", { input: { bills: ["a"] } });
    const second = await answer(version({ name }, "name"), first, true);
    const last = { again: (own) => ({ paid: [own.name] }) };
    expect((await answer(version({ name }, "name", last), second, true)).state.paid).toEqual(["a", "none"]);
  },
);

test("a map's pool may go by the item, and is refused where it would miss nodes further in", async () => {
  let [running, most] = [0, 0];
  async function work() {
    most = Math.max(most, ++running);
    await delay(100);
    running--;
  }
  const pooled = (nodes) => {
    const run = line("one", { tenant: z.string() }, nodes);
    const pool = { name: "p", size: 1, by: "tenant" };
    return line(
      "all",
      { tenants: z.array(z.string()) },
      { each: map({ over: "tenants", run, itemInto: "tenant", pool }) },
    );
  };
  await open(pooled({ work })).run("all", { input: { tenants: ["a", "a", "b", "a", "b"] } });
  expect(most).toBe(2);
  expect(() => pooled({ work, both: parallel({ deep: work }) })).toThrow(/would not reach node "deep"/);
});
