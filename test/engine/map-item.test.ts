import { append, approval, defineGraph, map, memoryStore, route } from "milepost";
import { expect, test } from "vitest";
import * as z from "zod";
import { answer, line, open } from "./setup.ts";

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
