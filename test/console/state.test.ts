import { shapeOf } from "milepost";
import { expect, test } from "vitest";
import { stateOf } from "../../cli/console/app/model/selection.ts";
import { Trace } from "../../cli/console/app/model/trace.ts";
import { logs, state } from "../engine/graphs.ts";
import { line, open } from "../engine/setup.ts";

const graph = line("g", state, {
  a: logs("a"),
  b: ({ log }) => (log.includes("fixed") ? { log: ["b"] } : Promise.reject(new Error("Not yet."))),
});

/** For each row: its name, the log that it shows, and what was patched in since. */
async function statesOf(runtime, runId) {
  const trace = new Trace(shapeOf(graph));
  for (const event of await runtime.history(runId)) trace.add(event);
  const shown = [];
  for (const row of trace.rows) {
    const { step, patches } = stateOf(trace, row);
    const { log } = (await runtime.stateAt(runId, step)).state;
    shown.push([row.node ?? row.events[0].type, log.join(), patches.flatMap(({ log }) => log).join()]);
  }
  return shown;
}

test("each failure keeps the state that it had, through two redrives", async () => {
  const runtime = open(graph);
  const { id } = await runtime.run("g");
  await runtime.redrive(id, { patch: { log: ["wrong"] } });
  await runtime.redrive(id, { patch: { log: ["fixed"] } });
  expect(await statesOf(runtime, id)).toEqual([
    ["run_started", "", ""],
    ["a", "a", ""],
    ["b", "a,wrong,fixed,b", ""],
    ["run_failed", "a", ""],
    ["run_redriven", "a", "wrong"],
    ["run_failed", "a", "wrong"],
    ["run_redriven", "a", "wrong,fixed"],
    ["run_completed", "a,wrong,fixed,b", ""],
  ]);
});

test("a fork has a state at its start, and another after the step that it takes again", async () => {
  const runtime = open(graph);
  const { id } = await runtime.fork((await runtime.run("g")).id, { step: 2, patch: { log: ["fixed"] } });
  expect(await statesOf(runtime, id)).toEqual([
    ["run_started", "a,fixed", ""],
    ["b", "a,fixed,b", ""],
    ["run_completed", "a,fixed,b", ""],
  ]);
});
