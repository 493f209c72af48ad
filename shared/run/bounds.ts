/** What must hold before a node starts. */
import { quote } from "../graph/errors.ts";
import type { Graph } from "../graph/graph.ts";
import type { RunError } from "../graph/handler.ts";
import { DEFAULTS } from "../graph/limits.ts";
import type { Bounds } from "../graph/spec.ts";
import { lineage, stepParent, valueAt } from "./cursors.ts";
import { failRun } from "./ending.ts";
import type { Cursor, Run } from "./model.ts";
import { errorAt, graphAt } from "./places.ts";
import { raise, type Turn } from "./turn.ts";

export const graphBound = (graph: Graph, name: keyof Bounds): number => graph.spec.limits?.[name] ?? DEFAULTS[name];

/** The nearest graph that sets the bound decides, and the caller may have lowered it. */
function boundAt(run: Run, root: Graph, cursor: Cursor, name: keyof Bounds): number {
  let bound: number | undefined;
  for (let at = cursor; at.parent && bound === undefined; at = at.parent) bound = graphAt(root, at).spec.limits?.[name];
  return Math.min(bound ?? graphBound(root, name), run.limits[name] ?? Infinity);
}

export const timeLimitOf = (run: Run, graph: Graph): number => boundAt(run, graph, run.root, "timeLimitMs");

export function timeLimitError(run: Run, graph: Graph): RunError | undefined {
  const limit = timeLimitOf(run, graph);
  if (run.runningMs < limit) return undefined;
  return { code: "time_limit", message: `The run used its ${limit} ms of running time. Raise limits.timeLimitMs.` };
}

function countError(run: Run, graph: Graph, cursor: Cursor): RunError | undefined {
  for (let at: Cursor | undefined = cursor; at; at = stepParent(at)) {
    const limit = boundAt(run, graph, at, "maxSteps");
    if (at.steps < limit) continue;
    const message = `The limit of ${limit} steps is reached before node ${quote(cursor.node)}. End the loop sooner, or raise limits.maxSteps.`;
    return { code: "step_limit", message };
  }
  const limit = boundAt(run, graph, cursor, "maxVisitsPerNode");
  if ((cursor.visits.get(cursor.node) ?? 0) < limit) return undefined;
  const message = `Node ${quote(cursor.node)} has had its ${limit} visits. End the loop sooner, or raise limits.maxVisitsPerNode.`;
  return { code: "visit_limit", message };
}

/** Branches that have not merged count too, or a wide map could spend any amount. */
export const spentAt = (cursor: Cursor, field: string): number =>
  (valueAt(cursor, field) as number) + (cursor.group?.spent.get(field) ?? 0);

function checkBudgets(turn: Turn, cursor: Cursor): boolean {
  const { draft, graph } = turn;
  for (const scope of lineage(cursor)) {
    const { spec, isMapBody } = graphAt(graph, scope);
    // An undo path has to run even when it was a budget that failed the run.
    if (isMapBody || !spec.budgets || (draft.run.undo && !scope.parent)) continue;
    for (const { field, max: declared, onExceed } of spec.budgets) {
      const max = Math.max(declared, scope.caps.find(([key]) => key === field)?.[1] ?? -Infinity);
      const spent = spentAt(scope, field);
      if (spent <= max) continue;
      const problem = `Field ${quote(field)} is at ${spent}, over its budget of ${max}.`;
      if (onExceed === "pause") {
        const reason = { question: `${problem} Set a new budget to go on.`, details: { field, spent, max } };
        const answer = { type: "number", title: "New budget", minimum: spent };
        raise(turn, scope, { kind: "budget", node: cursor.node, reason, answer, field });
      } else failRun(draft, graph, errorAt(cursor, { code: "budget_exceeded", message: `${problem} Raise its max.` }));
      return false;
    }
  }
  return true;
}

/** Says whether the cursor's node may start. If not, the run has failed or paused. */
export function checkBounds(turn: Turn, cursor: Cursor): boolean {
  const { draft, graph } = turn;
  const isNew = cursor.phase === "arrived";
  const error = (isNew ? countError(draft.run, graph, cursor) : undefined) ?? timeLimitError(draft.run, graph);
  if (error) failRun(draft, graph, errorAt(cursor, error));
  return !error && checkBudgets(turn, cursor);
}
