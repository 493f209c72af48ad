import {
  action,
  approval,
  createRuntime,
  defineGraph,
  interrupt,
  map,
  memoryStore,
  parallel,
  shapeOf,
  sleep,
} from "milepost";
import { expect, test } from "vitest";
import * as z from "zod";
import { fieldOf, inputSchema, readField } from "../../cli/console/app/model/fields.ts";
import { drawShape } from "../../cli/console/app/model/layout.ts";
import { fateOf, tally } from "../../cli/console/app/model/races.ts";
import { shapeBegunBy } from "../../cli/console/app/model/renames.ts";
import { Trace } from "../../cli/console/app/model/trace.ts";
import { sampleInput } from "../../cli/sample.ts";
import type { Graph } from "../../shared/graph/model/graph.ts";

async function traceOf(graph: Graph, input = {}) {
  const runtime = createRuntime({ graphs: [graph], store: memoryStore() });
  const { id } = await runtime.run(graph.id, { input });
  const trace = new Trace(shapeOf(graph));
  for (const event of await runtime.history(id)) trace.add(event);
  await runtime.close();
  return trace;
}

const chain = (id: string, nodes: Record<string, unknown>, state = {}, migrations = []): Graph => {
  const names = ["start", ...Object.keys(nodes), "end"];
  const edges = Object.fromEntries(names.slice(0, -1).map((name, index) => [name, names[index + 1]]));
  return defineGraph(id, { state, nodes, edges, migrations } as never);
};

const stepsAt = (trace, id, status) => trace.rows.filter((row) => row.place?.id === id && row.status === status).length;

const items = z.array(z.number()).default([0, 1, 2]);

test("lights the drawn box of every step, whatever the nodes are named", async () => {
  const inner = chain("inner", { "a/b[1]": () => {} });
  const middle = chain("middle", { "x\\y/[0]": inner, constructor: inner });
  const trace = await traceOf(chain("outer", { "each[2]": map({ over: "items", run: middle }) }, { items }));
  const visits = (drawing) =>
    drawing.boxes
      .filter(({ node }) => node)
      .flatMap((box) => [[box.name, stepsAt(trace, box.id, "done")], ...box.lanes.flatMap(visits)]);
  const untaken = (drawing) => [
    ...drawing.arrows.filter(({ id }) => !trace.taken.has(id)),
    ...drawing.boxes.flatMap(({ lanes }) => lanes.flatMap(untaken)),
  ];
  const drawing = drawShape(trace.shape, new Map(), () => 50);
  expect(visits(drawing)).toEqual([
    ["each[2]", 1],
    ["x\\y/[0]", 3],
    ["a/b[1]", 3],
    ["constructor", 3],
    ["a/b[1]", 3],
  ]);
  expect(untaken(drawing)).toEqual([]);
});

test("follows renamed nodes into subgraphs, and leaves alone a new node with an old name", async () => {
  const ask = () => interrupt("?");
  const nothing = () => {};
  const renames = (renameNodes) => [{ version: 2, renameNodes }];
  const before = chain("outer", { first: nothing, "in/[": chain("inner", { ask, rest: nothing }) });
  const inner = chain("inner", { question: ask, rest: ask }, {}, renames({ ask: "question" }));
  const after = chain(
    "outer",
    { opening: nothing, "sub/[": inner, first: ask },
    {},
    renames({ first: "opening", "in/[": "sub/[" }),
  );
  const store = memoryStore();
  const old = createRuntime({ graphs: [before], store });
  let run = await old.run("outer");
  await old.close();
  const runtime = createRuntime({ graphs: [after], store });
  for (const _ of ["question", "rest"]) run = await runtime.resume(run.id, { interruptId: run.interrupts[0].id });
  const trace = new Trace(shapeOf(after));
  for (const event of await runtime.history(run.id)) {
    const hash = shapeBegunBy(event);
    if (hash) trace.storedUnder = shapeOf(hash === before.hash ? before : after);
    trace.add(event);
  }
  await runtime.close();
  const lit = ({ boxes }) =>
    boxes.flatMap(({ id, name, node, lanes }) => {
      const [done, waiting] = ["done", "waiting"].map((status) => stepsAt(trace, id, status));
      return node ? [`${name} ${done} ${waiting}`, ...lanes.flatMap(lit)] : [];
    });
  expect(lit(drawShape(trace.shape, new Map(), () => 50))).toEqual([
    "opening 1 0",
    "sub/[ 1 0",
    "question 1 0",
    "rest 1 0",
    "first 0 1",
  ]);
});

test("stops the other branches when an error route leaves a map", async () => {
  const check = action((_, { item }) => (item === 2 ? Promise.reject(new Error("no")) : undefined));
  const graph = defineGraph("catching", {
    state: { items },
    nodes: {
      each: map({
        over: "items",
        run: chain("branch", { check, rest: sleep(60_000) }),
        onError: "mend",
        concurrency: 1,
      }),
      mend: () => {},
    },
    edges: { start: "each", each: "end", mend: "end" },
  });
  const { steps } = await traceOf(graph);
  expect([...steps.values()].map(({ node, status }) => `${node} ${status}`).join()).toBe(
    "each failed,check done,rest stopped,check done,rest stopped,check failed,mend done",
  );
  expect(tally([steps.get(1)], "completed")).toEqual({ total: 3, done: 0, failed: 1 });
});

const fatesIn = (step, status) =>
  [...step.branches.values()].map((branch) => `${branch.label} ${fateOf(branch, step, status)}`);

test("a branch that fails deep inside stops its other steps, and runs again after a redrive", async () => {
  let isDown = true;
  const check = action(() => (isDown ? Promise.reject(new Error("no")) : undefined));
  const graph = chain("racing", { race: parallel({ both: parallel({ rest: sleep(60_000), check }) }, { need: 1 }) });
  const runtime = createRuntime({ graphs: [graph], store: memoryStore() });
  const { id } = await runtime.run("racing");
  async function standing(status) {
    const trace = new Trace(shapeOf(graph));
    for (const event of await runtime.history(id)) trace.add(event);
    return [
      ...[...trace.steps.values()].map((step) => `${step.node} ${step.status}`),
      ...fatesIn(trace.steps.get(1), status),
    ].join();
  }
  expect(await standing("failed")).toBe("race failed,both failed,rest stopped,check failed,both failed");
  isDown = false;
  await runtime.redrive(id);
  expect(await standing("sleeping")).toBe("race running,both running,rest waiting,check done,both waiting");
  await runtime.close();
});

test("a race over a list of graphs, inside a map, has a winner of its own each time", async () => {
  const [slow, quick] = [chain("slow", { rest: sleep(60_000) }), chain("quick", { go: () => {} })];
  const run = chain("item", { race: parallel([slow, quick], { need: 1 }) });
  const { steps } = await traceOf(chain("outer", { each: map({ over: "items", run }) }, { items }));
  const races = [...steps.values()].filter(({ node }) => node === "race");
  expect(races.map((step) => fatesIn(step, "completed"))).toEqual(Array(3).fill(["0 stopped", "1 won"]));
});

test("declines to draw a graph that would take too long", () => {
  const nodes = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`n${index}`, () => {}]));
  const huge = chain("huge", nodes);
  expect(drawShape(shapeOf(huge), new Map(), () => 50)).toBeUndefined();
  const box = drawShape(shapeOf(chain("holder", { huge })), new Map(), () => 50)?.boxes.find(
    ({ name }) => name === "huge",
  );
  expect(box).toMatchObject({ canOpen: false, lanes: [] });
});

test("reads a form: blanks keep defaults, and false, 0 and null are values", () => {
  const state = {
    flag: z.boolean(),
    count: z.int().default(5),
    note: z.string().nullable(),
    kept: z.string().default("a"),
    size: z.literal([1, 2]),
    address: z.object({ city: z.string() }).optional(),
    tags: z.array(z.string()),
  };
  const field = fieldOf(inputSchema(shapeOf(chain("form", { only: () => {} }, state))), "Input", true);
  const typed = { flag: "false", count: "0", size: "2", tags: "\uFEFFx\r\n" };
  const form = new FormData();
  for (const [key, { name }] of field.members) form.set(name, typed[key] ?? "");
  expect(readField(field, form)).toEqual({ flag: false, count: 0, note: null, size: 2, tags: ["x"] });
});

test("the start form, like the sample input, has only the fields that a start may set", () => {
  const state = {
    order: z.string(),
    people: z
      .array(z.string())
      .default(["pat"])
      .meta({ examples: [["sam"]] }),
    ok: z.boolean().optional(),
  };
  const graph = chain("form", { ask: approval({ into: "ok", approvers: { field: "people" } }) }, state);
  expect(Object.keys(inputSchema(shapeOf(graph)).properties)).toEqual(["order"]);
  expect(sampleInput(graph).input).toEqual({ order: "example" });
});
