/** Graphs with child runs and pools. Nodes note what they do in the folder TRACE, where a test also opens gates. */
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { action, append, child, defineApp, defineGraph, route } from "milepost";
import * as z from "zod";

const at = (name: string) => join(process.env.TRACE, name);
const note = (name: string, line: object) => appendFileSync(at(`${name}.jsonl`), `${JSON.stringify(line)}\n`);

/** A first attempt stays until its tenant's gate is open. */
async function occupy({ tenant }, { runId, attempt }) {
  note(tenant, { what: "in", runId, pid: process.pid });
  do await sleep(50);
  while (attempt === 1 && !existsSync(at(`${tenant}.open`)) && !existsSync(at(`${runId}.open`)));
  note(tenant, { what: "out", runId });
}

const pooled = (id: string, size: number) =>
  defineGraph(id, {
    state: { tenant: z.string() },
    nodes: { call: action(occupy, { pool: { name: id, size, by: "tenant" } }) },
    edges: { start: "call", call: "end" },
  });

const made = z.object({ id: z.string(), key: z.string(), owner: z.string().optional() });

const part = defineGraph("part", {
  state: { order: z.string(), id: z.string().optional(), key: z.string().optional(), owner: z.string().optional() },
  nodes: {
    make({ order }, { runId: id, idempotencyKey: key, owner }) {
      note(order, { what: "made", id, key });
      return { id, key, owner };
    },
  },
  edges: { start: "make", make: "end" },
  endUsers: { read: ["owner"] },
  input: ["order"],
});

const whole = defineGraph("whole", {
  state: { order: z.string(), count: z.int().default(1), parts: append(made) },
  nodes: { next: child(part, { input: ["order"], into: "parts" }) },
  edges: {
    start: "next",
    next: route(({ parts, count }) => (parts.length < count ? "more" : "done"), { more: "next", done: "end" }),
  },
  endUsers: { read: ["parts"] },
  input: ["order", "count"],
});

export default defineApp({ graphs: [pooled("three", 3), pooled("one", 1), part, whole] });
