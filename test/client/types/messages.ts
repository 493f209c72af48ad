import {
  approval,
  compileGraph,
  createRuntime,
  defineApp,
  defineGraph,
  type Graph,
  interrupt,
  map,
  memoryStore,
  parallel,
  type Runtime,
  signal,
} from "milepost";
import { createClient } from "milepost/client";
import { crashTest, createTestRuntime, neverReturns, type TestOptions } from "milepost/testing";
import * as z from "zod";

const one = defineGraph("one", {
  state: { paid: z.object({ cents: z.int() }).optional() },
  nodes: { bill: () => {}, wait: signal("paid", { into: "paid" }) },
  edges: { start: "bill", bill: "wait", wait: "end" },
});
const chat = defineGraph("chat", {
  state: {
    text: z.string().optional(),
    ok: z.boolean().default(false),
    data: z.json().optional(),
    items: z.array(z.int()),
  },
  nodes: {
    model: () => ({ text: "hi" }),
    race: parallel({ hear: signal("message", { into: "text" }), review: approval({ into: "ok" }) }, { need: 1 }),
    each: map({ over: "items", run: one }),
    raw: signal("raw", { into: "data" }),
  },
  edges: { start: "model", model: "race", race: "each", each: "raw", raw: "end" },
});
const poll = defineGraph("poll", {
  state: { score: z.number().optional() },
  nodes: { ask: () => interrupt("?", { answer: z.enum(["a", "b"]) }), hear: signal("score", { into: "score" }) },
  edges: { start: "ask", ask: "hear", hear: "end" },
});
const app = defineApp({ graphs: [chat, poll] });
const [url, store, id, interruptId] = ["http://127.0.0.1:4780", memoryStore(), "run", "i"];
declare const anyName: string;
declare const eitherName: "message" | "score";

const runtime = createRuntime({ ...app, store });
await runtime.signal(id, "message", { value: "hi", id: "1" });
await runtime.signal(id, "paid", { value: { cents: 1 }, path: "each[0]" });
await runtime.signal(id, anyName, { value: 1 });
await runtime.signal(id, eitherName);
await runtime.resume(id, { interruptId, value: true });
await runtime.resume<"poll">(id, { interruptId, value: "a" });
// @ts-expect-error The signal is misspelt.
await runtime.signal(id, "mesage");
// @ts-expect-error That is another signal's type.
await runtime.signal(id, "message", { value: 1 });
// @ts-expect-error The signal inside the map has its type too.
await runtime.signal(id, "paid", { value: { cents: "1" } });
// @ts-expect-error The signal is the other graph's.
await runtime.signal<"poll">(id, "message");
// @ts-expect-error No question takes this.
await runtime.resume(id, { interruptId, value: "yes" });
// @ts-expect-error The answer is for the other graph.
await runtime.resume<"poll">(id, { interruptId, value: true });

const client = createClient<typeof app>({ url });
await client.signal(id, "message", { value: "hi", id: "1" });
await client.signal(id, "paid", { value: { cents: 1 }, path: "each[0]" });
await client.signal(id, anyName, { value: 1 });
await client.signal(id, eitherName);
await client.resume(id, { interruptId, value: true });
await client.resume<"poll">(id, { interruptId, value: "a" });
// @ts-expect-error The signal is misspelt.
await client.signal(id, "mesage");
// @ts-expect-error That is another signal's type.
await client.signal(id, "message", { value: 1 });
// @ts-expect-error The signal inside the map has its type too.
await client.signal(id, "paid", { value: { cents: "1" } });
// @ts-expect-error The signal is the other graph's.
await client.signal<"poll">(id, "message");
// @ts-expect-error No question takes this.
await client.resume(id, { interruptId, value: "yes" });
// @ts-expect-error The answer is for the other graph.
await client.resume<"poll">(id, { interruptId, value: true });

const kit = createTestRuntime(app);
await kit.signal(id, "message", { value: "hi", id: "1" });
await kit.signal(id, "paid", { value: { cents: 1 }, path: "each[0]" });
await kit.signal(id, anyName, { value: 1 });
await kit.signal(id, eitherName);
await kit.resume(id, { interruptId, value: true });
await kit.resume<"poll">(id, { interruptId, value: "a" });
// @ts-expect-error The signal is misspelt.
await kit.signal(id, "mesage");
// @ts-expect-error That is another signal's type.
await kit.signal(id, "message", { value: 1 });
// @ts-expect-error The signal inside the map has its type too.
await kit.signal(id, "paid", { value: { cents: "1" } });
// @ts-expect-error The signal is the other graph's.
await kit.signal<"poll">(id, "message");
// @ts-expect-error No question takes this.
await kit.resume(id, { interruptId, value: "yes" });
// @ts-expect-error The answer is for the other graph.
await kit.resume<"poll">(id, { interruptId, value: true });

export const text: string | undefined = (await runtime.signal<"chat">(id, "message", { by: "me" })).state.text;
export const score: number | undefined = (await kit.signal<"poll", string>(id, anyName)).state.score;

createTestRuntime(app, {
  handlers: { model: () => interrupt("?"), "one/bill": neverReturns },
  answers: { review: ({ round, approver }) => round > 1 || approver === "me", ask: () => "a", model: 5 },
  signals: { message: "hi", paid: ({ path }) => (path ? { cents: 1 } : undefined), raw: [{ a: null }] },
  now: 0,
});
// @ts-expect-error The node is misspelt.
createTestRuntime(app, { handlers: { modle: () => {} } });
// @ts-expect-error The node is in the other graph.
createTestRuntime(app, { handlers: { model: () => {}, "chat/bill": () => {} } });
// @ts-expect-error An approval has no handler.
createTestRuntime(app, { handlers: { review: () => {} } });
// @ts-expect-error The signal is misspelt.
createTestRuntime(app, { signals: { mesage: "hi" } });
// @ts-expect-error The value has the wrong type.
createTestRuntime(app, { signals: { message: () => 1 } });
// @ts-expect-error The node is misspelt.
createTestRuntime(app, { answers: { reveiw: true } });
// @ts-expect-error That is the other question's answer.
createTestRuntime(app, { answers: { review: "a" } });

await crashTest(poll, { handlers: { ask: () => {} }, answers: { ask: "a" }, signals: { score: 1 } });
await crashTest(app, { graph: "poll", handlers: { model: () => {} } });
// @ts-expect-error The node is misspelt.
await crashTest(chat, { handlers: { modle: () => {} } });

// Code that is written for any app takes a typed one.
declare const options: TestOptions;
createTestRuntime(app, options);
export const generic = <G extends Graph>(any: Runtime<G>) => any.signal(id, anyName, { value: 1 });

const mixed = defineApp({ graphs: [chat, compileGraph({})] });
await createTestRuntime(mixed, { handlers: { any: () => {} }, signals: { any: 1 } }).signal(id, "any", { value: 1 });
await createClient<typeof mixed>({ url }).resume(id, { interruptId, value: 1 });
// @ts-expect-error A graph that is named is exact, whatever else the app has.
await createClient<typeof mixed>({ url }).signal<"chat">(id, "mesage");
await createClient({ url }).signal(id, "any", { value: 1 });

const open = defineApp({ graphs: [chat, poll], submitted: { handlers: { search: ({ query }) => ({ query }) } } });
await createTestRuntime(open, { handlers: { search: () => {} }, answers: { any: 1 } }).signal(id, "any");
await createRuntime({ graphs: [chat], submitted: {}, store }).signal(id, "any");
await createClient<typeof open>({ url }).resume(id, { interruptId, value: 1 });
export const items: number[] = (await createClient<typeof open>({ url }).run("chat")).state.items;

declare const byHand: Graph<{ id: "hand"; state: object; input: object; patch: object; signals: { stop: null } }>;
const hand = createTestRuntime({ graphs: [byHand] }, { handlers: { any: () => {} } });
await hand.signal(id, "stop");
// @ts-expect-error The type lists its signals.
await hand.signal(id, "stpo");
