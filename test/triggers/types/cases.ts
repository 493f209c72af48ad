import { compileGraph, defineGraph, onEvent, onMessage, onSchedule, onUpload, signal } from "milepost";
import * as z from "zod";

const rest = { nodes: { a: () => {} }, edges: { start: "a", a: "end" } } as const;
const job = defineGraph("job", {
  state: {
    name: z.string(),
    size: z.enum(["s", "m"]).default("s"),
    tags: z.array(z.object({ at: z.array(z.number()) })).optional(),
    count: z.number().optional(),
    data: z.json().optional(),
  },
  nodes: { a: signal("seen", { into: "count" }), b: signal("raw", { into: "data" }) },
  edges: { start: "a", a: "b", b: "end" },
});
const easy = defineGraph("easy", { state: { size: z.number().default(0) }, ...rest });
const detail = z.object({ name: z.string() });

onEvent(job, (event) => ({ input: { name: event.detail.name, size: "m" } }), { detail });
onMessage(job, async ({ body }) => (body ? { input: { name: body }, runId: "a" } : undefined));
onMessage(job, ({ body }) => ({ input: body }), { body: detail });
onUpload(job, ({ key }) => ({ runId: key, signal: { name: "seen", value: 1 } }));
onSchedule(job, () => ({ input: { name: "a", size: "s" } }));
onUpload(job, ({ key }) => ({ key, signal: { name: "seen" }, input: { name: key } }));
onSchedule(job, () => {});
onSchedule(job, async ({ time }) => ({ input: { name: time, size: "m", tags: [{ at: [1] }] } }));
onSchedule(job, () => ({ input: { name: "a", tags: [{ at: [1] }] } }));
onSchedule(easy, () => ({}));
onSchedule(compileGraph({}), () => ({ input: { any: 1 } }));

onUpload(job, ({ key }) => ({ runId: key, signal: { name: key, value: "any" } }));
onUpload(job, ({ key }) => ({ runId: key, signal: { name: "raw", value: { a: [1, [key]] } } }));
onUpload(compileGraph({}), ({ key }) => ({ runId: key, signal: { name: "any", value: 1 } }));

// @ts-expect-error a misspelt signal
onUpload(job, ({ key }) => ({ runId: key, signal: { name: "sean" } }));
// @ts-expect-error a signal of the wrong type
onUpload(job, async ({ key }) => (key ? { runId: key, signal: { name: "seen", value: key } } : undefined));
// @ts-expect-error a misspelt field
onUpload(job, ({ key }) => ({ input: { name: key, sise: "s" } }));
// @ts-expect-error a misspelt field, in a promise
onUpload(job, async ({ key }) => (key ? { input: { name: key, sise: "s" } } : undefined));
// @ts-expect-error a misspelt option
onUpload(job, ({ key }) => ({ input: { name: key }, runID: key }));
// @ts-expect-error a wrong type
onUpload(job, ({ size }) => ({ input: { name: size } }));
// @ts-expect-error no input
onSchedule(job, () => ({}));
// @ts-expect-error a misspelt path
onUpload(job, ({ key }) => ({ runId: key, signal: { name: "seen", pth: "each[0]" } }));
// @ts-expect-error a signal with no run
onSchedule(job, () => ({ signal: { name: "seen" } }));
// @ts-expect-error a signal with an input and no run
onSchedule(job, () => ({ input: { name: "a" }, signal: { name: "seen" } }));
// @ts-expect-error a key with no signal
onSchedule(job, () => ({ key: "a", input: { name: "a" } }));
// @ts-expect-error both a key and an id
onSchedule(job, () => ({ key: "a", runId: "a", signal: { name: "seen" } }));
// @ts-expect-error an unchecked detail is unknown
onEvent(job, (event) => ({ input: { name: event.detail.name } }));
// @ts-expect-error not in the schema
onEvent(job, (event) => ({ input: { name: event.detail.nmae } }), { detail });
