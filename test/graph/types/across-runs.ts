import * as z from "zod";
import { action, append, child, defineGraph, map, sum } from "../../../shared/graph/index.ts";

declare const edges: never;

const account = defineGraph("account", { state: { vendor: z.string() }, nodes: { a() {} }, edges });
const opened = z.object({ vendor: z.string() });
const state = {
  vendor: z.string(),
  tenants: z.array(z.string()),
  total: sum(),
  id: z.string().optional(),
  ids: append(z.string()),
  one: opened.nullish(),
  all: append(opened),
  loose: z.unknown(),
};
const pool = { name: "p", size: 1 };

defineGraph("g", {
  state,
  edges,
  nodes: {
    a: child(account, { input: ["vendor"], into: "one", onError: "b" }),
    b: child("account", { input: ["vendor"], into: "all" }),
    c: child(account, { into: "loose" }),
    d: child(account, { wait: false, into: "id" }),
    e: child(account, { wait: false, into: "ids" }),
    f: action(() => {}, { pool: { ...pool, by: "vendor" } }),
    g: map({ over: "tenants", run() {}, pool: { ...pool, by: "vendor" } }),
  },
});

// @ts-expect-error No such input.
defineGraph("g", { state, edges, nodes: { a: child(account, { input: ["vendr"] }) } });
// @ts-expect-error The child does not take it.
defineGraph("g", { state, edges, nodes: { a: child(account, { input: ["id"] }) } });
// @ts-expect-error No such input, with the child given by its id.
defineGraph("g", { state, edges, nodes: { a: child("account", { input: ["vendr"] }) } });
// @ts-expect-error No such field.
defineGraph("g", { state, edges, nodes: { a: child(account, { into: "on" }) } });
// @ts-expect-error A string cannot hold a state.
defineGraph("g", { state, edges, nodes: { a: child(account, { into: "id" }) } });
// @ts-expect-error Nor can a sum.
defineGraph("g", { state, edges, nodes: { a: child(account, { into: "total" }) } });
// @ts-expect-error An object cannot hold an id.
defineGraph("g", { state, edges, nodes: { a: child(account, { wait: false, into: "one" }) } });
// @ts-expect-error No such node.
defineGraph("g", { state, edges, nodes: { a: child(account, { onError: "b" }) } });
// @ts-expect-error No such field.
defineGraph("g", { state, edges, nodes: { a: action(() => {}, { pool: { ...pool, by: "vendr" } }) } });
// @ts-expect-error No such field.
defineGraph("g", { state, edges, nodes: { a: map({ over: "tenants", run() {}, pool: { ...pool, by: "vendr" } }) } });
