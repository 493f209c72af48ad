/** What a caller's request adds to a run. Each throws a `MilepostError` to refuse. */
import { MilepostError, quote } from "../graph/errors.ts";
import type { Graph } from "../graph/graph.ts";
import { isObject, type Json } from "../graph/json.ts";
import { type Change, type Delta, entriesOf, fieldOf, isRequired, toChange, toDelta } from "../graph/patch.ts";
import { BOUNDS, type Bounds } from "../graph/spec.ts";
import { graphBound } from "./bounds.ts";
import { lineage, sharedKeys, valueAt } from "./cursors.ts";
import type { Draft } from "./draft.ts";
import { finish } from "./ending.ts";
import type { Cursor, Origin } from "./model.ts";
import { checkApplied, graphAt, laneOf } from "./places.ts";
import { rootSnapshot } from "./snapshot.ts";
import type { Actor } from "./views.ts";

function checkLimits(graph: Graph, limits: Json): Bounds {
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

/** Whoever may start a run need not be someone who may choose its approvers or lift its budget. */
function checkInput({ id, spec }: Graph, input: Delta): void {
  for (const [key, , value] of input) {
    if (spec.input && !spec.input.includes(key)) {
      const message = `Graph ${quote(id)} does not take ${quote(key)} as input. It takes: ${spec.input.join(", ") || "none"}.`;
      throw new MilepostError("unknown_state_field", message);
    }
    if (typeof value === "number" && value < 0 && spec.budgets?.some(({ field }) => field === key)) {
      throw new MilepostError(
        "invalid_state_value",
        `Field ${quote(key)} has a budget, so its input cannot be negative.`,
      );
    }
  }
}

export function begin(
  draft: Draft,
  graph: Graph,
  origin: Origin,
  request: { input: Json; limits: Json; by: Actor },
): void {
  const input = toDelta(graph, request.input);
  checkInput(graph, input);
  const limits = checkLimits(graph, request.limits);
  draft.add({ t: "begin", origin, shape: graph.hash, limits, steps: 0, tree: rootSnapshot(laneOf(graph)) });
  draft.add({ t: "started", graph: graph.id, shape: graph.hash, input, by: request.by });
  const { root } = draft.run;
  const missing = [...graph.fields.values()].filter(
    (field) => isRequired(field) && valueAt(root, field.key) === undefined,
  );
  if (missing.length > 0) {
    const names = missing.map(({ key }) => quote(key)).join(", ");
    throw new MilepostError("missing_state_field", `The input needs a value for ${names}: there is no default.`);
  }
  checkApplied(graph, root, input);
}

/**
 * Writes each field of a caller's patch in the nearest scope around `cursor` that has it. With `deep`, it goes to the
 * scope that owns the field instead, and every branch under that sees it.
 */
export function applyPatch(
  draft: Draft,
  root: Graph,
  cursor: Cursor,
  patch: Json | undefined,
  deep: boolean,
): Change[] {
  return entriesOf(patch).map(([key, value]) => {
    let scope = lineage(cursor).find((at) => graphAt(root, at).fields.has(key)) ?? cursor;
    while (deep && scope.parent && sharedKeys(scope).has(key)) scope = scope.parent;
    const graph = graphAt(root, scope);
    const change = toChange(fieldOf(graph, key), value);
    draft.add({ t: "patch", c: scope.id, delta: [change], deep: deep || undefined });
    checkApplied(graph, scope, [change]);
    return change;
  });
}

/** With no graph, as for a blocked run, there is no undo path to take. */
export function cancel(draft: Draft, graph: Graph | undefined, force: boolean, by: Actor): void {
  const { run } = draft;
  if (run.ended || (run.undo && graph && !force)) return;
  finish(draft, force ? undefined : graph, { status: "cancelled", by });
}

export function checkRedrivable({ run: { ended, undo } }: Draft): void {
  if (ended?.status !== "failed") throw new MilepostError("not_redrivable", "Only a failed run can be redriven.");
  if (undo) {
    throw new MilepostError("not_redrivable", "This run's work has been undone. Fork it from an earlier step instead.");
  }
}

export function redrive(draft: Draft, graph: Graph, patch: Json | undefined, by: Actor): void {
  const { run } = draft;
  const failed = run.cursors.get(run.ended?.error?.path ?? "") ?? run.root;
  draft.add({ t: "redrive", delta: applyPatch(draft, graph, failed, patch, true), by });
}
