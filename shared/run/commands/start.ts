/** The first entry of a run. It throws a `MilepostError` to refuse. */
import { MilepostError, quote } from "../../base/errors.ts";
import { isObject, type Json } from "../../base/json.ts";
import type { Graph } from "../../graph/model/graph.ts";
import { isRequired } from "../../graph/model/patch.ts";
import { BOUNDS, type Bounds } from "../../graph/model/spec.ts";
import { graphBound } from "../decide/bounds.ts";
import { checkApplied } from "../decide/size-limits.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import { rootSnapshot } from "../fold/snapshot.ts";
import { valueAt } from "../model/cursors.ts";
import { findByOf } from "../model/finding.ts";
import { laneOf } from "../model/graph-position.ts";
import { checkKeyValue } from "../model/key.ts";
import type { Actor } from "../model/public-types.ts";
import type { Origin } from "../model/run.ts";
import { inputDelta } from "./patch.ts";

export function checkLimits(graph: Graph, limits: Json): Bounds {
  const refuse = (message: string): never => {
    throw new MilepostError("invalid_limits", message);
  };
  if (!isObject(limits)) return refuse(`limits must be an object with any of: ${BOUNDS.join(", ")}.`);
  for (const [key, value] of Object.entries(limits)) {
    const name =
      BOUNDS.find((bound) => bound === key) ?? refuse(`There is no limit ${quote(key)}. Use ${BOUNDS.join(", ")}.`);
    const most = graphBound(graph, name);
    if (!Number.isSafeInteger(value) || (value as number) < 1) refuse(`limits.${name} must be a whole number above 0.`);
    if ((value as number) > most)
      refuse(`limits.${name} is ${value}, above the graph's ${most}. A caller may only lower a limit.`);
  }
  return limits;
}

export function begin(
  entry: PendingEntry,
  graph: Graph,
  origin: Origin,
  request: { input: unknown; limits: Json; by: Actor },
): void {
  const input = inputDelta(graph, request.input);
  const limits = checkLimits(graph, request.limits);
  const tree = rootSnapshot(laneOf(graph));
  entry.add({ t: "begin", origin, shape: graph.hash, limits, steps: 0, tree, findBy: findByOf(graph) });
  entry.add({ t: "started", graph: graph.id, shape: graph.hash, input, by: request.by });
  const { root } = entry.run;
  const missing = [...graph.fields.values()].filter(
    (field) => isRequired(field) && valueAt(root, field.key) === undefined,
  );
  if (missing.length > 0) {
    const names = missing.map(({ key }) => quote(key)).join(", ");
    throw new MilepostError("missing_state_field", `The input needs a value for ${names}: there is no default.`);
  }
  checkKeyValue(entry.run);
  checkApplied(entry, graph, root, input);
}
