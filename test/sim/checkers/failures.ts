/** Where a failure goes, and what it lists. */
import type { Bounds } from "../../../shared/graph/model/spec.ts";
import { type Group, isWithin, type Step, stepOf } from "../blocks.ts";
import type { Life, Of, Stored } from "../life.ts";
import { outward, type Position } from "../positions.ts";
import type { Checker } from "../scene.ts";

/** A fault in the graph takes no error route. */
const CAUGHT = /^(node_|outcome_unknown|stopped_|need_unreachable|child_failed)|_timeout$/;
/** Any failure in a race but these and a budget's ends only its branch. */
const BOUNDS = { step_limit: "maxSteps", visit_limit: "maxVisitsPerNode", time_limit: "timeLimitMs" } as const;

export const routes: Checker = ({ world, program, ledger }) => {
  const guarantee = "a failure takes the nearest error route";
  function check(life: Life, fact: Stored): void {
    if (!fact.failure) return;
    const { code, c, node } = fact.failure;
    // The one node of a map over a handler has the map's name, and not its route.
    const catches = (at: Position): boolean =>
      at.group?.name !== at.node &&
      (program.nodes.get(at.node as string) as Step | Group | undefined)?.rescued === true;
    const isRouted = (at: Position): boolean => (code in BOUNDS || CAUGHT.test(code)) && catches(at);
    const nearestTo = (from?: Position) => outward(from).find((at) => isRouted(at) || at.group?.need);
    const goesTo = (at?: Position): boolean =>
      at ? fact.t === (isRouted(at) ? "go" : "drop") && fact.c === at.path : !("c" in fact);
    /** The route around each subgraph that sets the bound, or nothing where there is none or the caller set it. */
    function boundRoutes(name: keyof Bounds): (Position | undefined)[] {
      const setters = outward(life.positions.at(c)).filter(({ group }) => group?.limits?.[name]);
      const routes = setters.map(({ parent }) => nearestTo(parent)).map((at) => (at && isRouted(at) ? at : undefined));
      return life.limits[name] ? [...routes, undefined] : routes;
    }
    const holds =
      code in BOUNDS
        ? boundRoutes(BOUNDS[code]).some(goesTo)
        : goesTo(code === "budget_exceeded" ? undefined : nearestTo(life.positions.at(c)));
    world.require(holds, guarantee, () => `${life.runId} meets ${code} at "${c}" ${node} with ${fact.t}`);
    world.count(`${{ go: "caught", drop: "out of a race by" }[fact.t] ?? "failed by"} ${code.replace(/_n\d+$/, "")}`);
  }
  world.on("go", check).on("drop", check).on("undo", check).on("end", check);
  return () => {
    for (const life of ledger.lives)
      for (const { node, c, seq } of life.all("start", (start) => !program.nodes.has(start.node))) {
        const hasFailed = life.facts.some(
          ({ seq: at, failure }) => at === seq && failure?.code === `stopped_${node}` && failure.c === c,
        );
        world.require(hasFailed, guarantee, () => `${life.runId} passes the fail node ${node}`);
      }
  };
};

export const unknowns: Checker = ({ world, program }) => {
  world.on("end", (life: Life, { failure, ending, seq }: Of<"end">) => {
    if (failure?.code !== "outcome_unknown") return;
    const isLeft = life.positions.within("").some(({ running }) => running && stepOf(program, running.node).atMostOnce);
    const routed = [...life.all("go"), ...life.all("drop")].filter((fact) => fact.seq === seq && fact.error);
    const lost = life.all(
      "fault",
      ({ seq: at, error, c }) => at === seq && error.code === failure.code && !routed.some((go) => isWithin(c, go.c)),
    );
    if (lost.length > 1) world.count("several outcomes unknown");
    world.require(
      !isLeft && (ending.error?.cutOff?.length ?? 1) === lost.length,
      "one failure lists every unknown outcome",
      () => `${life.runId} fails with ${JSON.stringify(ending.error)}`,
    );
  });
};
