/** What the console makes of a run's events, against what the engine holds after the same entries. */
import fc from "fast-check";
import { shapeOf } from "milepost";
import { expect, test } from "vitest";
import { canFork } from "../../cli/console/app/model/selection.ts";
import { Trace } from "../../cli/console/app/model/trace.ts";
import { journalOf, readEntry } from "../../shared/engine/journal/slots.ts";
import { eventsOf } from "../../shared/run/fold/events.ts";
import { foldEntry } from "../../shared/run/fold/fold.ts";
import { blankRun } from "../../shared/run/fold/snapshot.ts";
import { expectSameStory } from "../console/same-story.ts";
import { graphOf, PLACES } from "./graphs.ts";
import { callsOf, refusalOf } from "./moves.ts";
import { places, plans } from "./plans.ts";
import { cases, TIMEOUT } from "./settings.ts";
import { PAT, RUN, World } from "./world.ts";

/** Makes races of some of a plan's maps and parallels. */
const withRaces = (graph, need) => ({
  ...graph,
  nodes: graph.nodes.map(({ child, children, ...node }) => ({
    ...node,
    need,
    child: child && withRaces(child, need),
    children: children?.map((each) => withRaces(each, need)),
  })),
});

async function checkedTrace({ store }, graph, runId) {
  const [run, trace] = [blankRun(runId), new Trace(shapeOf(graph))];
  for (const slot of (await store.logs.read(journalOf(runId), 1)).slots) {
    const entry = await readEntry(store.blobs, slot);
    for (const event of eventsOf(entry, run.events)) trace.add(event);
    foldEntry(run, entry, 0);
    expectSameStory(trace, run);
  }
  return trace;
}

test("the console agrees with the engine after every entry, of a run and of its forks", TIMEOUT, () =>
  fc.assert(
    fc.asyncProperty(plans, places, fc.constantFrom(undefined, 1, 2), fc.nat(), async (plan, place, need, pick) => {
      const world = new World();
      const stage = { clock: world.clock, watch() {} };
      const graph = graphOf({ ...plan, graph: withRaces(plan.graph, need) }, PLACES[place], stage);
      const { operations } = world.open({ graphs: [graph], notify() {} });
      for (const [index, { afterMs, call }] of callsOf(plan, PLACES[place].path).entries()) {
        await world.pass(afterMs);
        if ((await refusalOf(world.during(call(operations)))) && index === 0) return;
      }
      let runId = RUN;
      for (const forkId of ["fork", "fork-of-fork"]) {
        const trace = await checkedTrace(world, graph, runId);
        const numbered = [...trace.steps.values()];
        if (numbered.length === 0) return;
        const refused = numbered.find((step) => !canFork(step));
        const fork = ({ step }) => refusalOf(world.during(operations.fork(runId, { step, runId: forkId }, PAT)));
        if (refused) expect(await fork(refused)).toBe("invalid_request");
        const offered = [{ step: 0 }, ...numbered.filter(canFork)];
        const refusal = await fork(offered[pick % offered.length]);
        // A branch may hold a value that the graph around it would refuse.
        if (refusal === "incompatible_graph") return;
        expect(refusal).toBeUndefined();
        await world.pass(4000);
        runId = forkId;
      }
      await checkedTrace(world, graph, runId);
    }),
    cases(80),
  ),
);
