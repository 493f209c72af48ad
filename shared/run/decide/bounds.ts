/** What must hold before a node starts. */
import { quote } from "../../base/errors.ts";
import { DEFAULTS } from "../../base/limits.ts";
import { memoize } from "../../base/memoize.ts";
import { type Graph, graphsWithin } from "../../graph/model/graph.ts";
import type { RunError } from "../../graph/model/handler.ts";
import type { Bounds } from "../../graph/model/spec.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import { activityOf, lineage, runningUnder, stepParent, subtree, valueAt } from "../model/cursors.ts";
import { errorAt, graphAt } from "../model/graph-position.ts";
import type { Cursor, Run } from "../model/run.ts";
import { isWorking } from "../model/status.ts";
import { type Decision, openInterrupt } from "./decision.ts";
import { errorRouteOf, failRun, failWith } from "./finish.ts";

export const graphBound = (graph: Graph, name: keyof Bounds): number => graph.spec.limits?.[name] ?? DEFAULTS[name];

/** The nearest branch whose graph sets the bound. */
function setterOf(root: Graph, cursor: Cursor, name: keyof Bounds): Cursor | undefined {
  for (let at = cursor; at.parent; at = at.parent) if (graphAt(root, at).spec.limits?.[name] !== undefined) return at;
  return undefined;
}

/** The nearest graph that sets the bound decides, and the caller may have lowered it. */
function boundAt(run: Run, root: Graph, cursor: Cursor, name: keyof Bounds): number {
  const setter = setterOf(root, cursor, name);
  return Math.min(graphBound(setter ? graphAt(root, setter) : root, name), run.limits[name] ?? Infinity);
}

/** A bound that has been reached, and the cursor whose count has reached it. */
interface Breach extends RunError {
  readonly bound: keyof Bounds;
  readonly scope: Cursor;
}

/** A subgraph's own bound takes the error route around that subgraph. The run's bounds, and a caller's, take none. */
function enforce(entry: PendingEntry, root: Graph, cursor: Cursor, breach: Breach): void {
  const { bound, scope } = breach;
  const error = errorAt(cursor, breach);
  const setter = setterOf(root, scope, bound);
  const isOwn = setter && boundAt(entry.run, root, scope, bound) === graphBound(graphAt(root, setter), bound);
  const holder = isOwn ? setter.parent : undefined;
  if (holder && errorRouteOf(root, holder)?.to !== undefined) failWith(entry, root, holder, error);
  else failRun(entry, root, error);
}

const hasInnerLimit = memoize((root: Graph): boolean =>
  [...graphsWithin(root)].some((graph) => graph !== root && graph.spec.limits?.timeLimitMs),
);

/** Of `cursors`, the branches whose graph has a time limit of its own. */
function timedAmong(root: Graph, cursors: () => Cursor[]): Cursor[] {
  if (!hasInnerLimit(root)) return [];
  return cursors().filter((cursor) => cursor.parent && graphAt(root, cursor).spec.limits?.timeLimitMs);
}

/** The branches with a time limit of their own that have a node in flight. Only that time counts for them. */
export const timedBranches = (run: Run, root: Graph): Cursor[] =>
  timedAmong(root, () => subtree(run.root, "busy")).filter((scope) => isWorking(run, scope));

export const timeLimitOf = (run: Run, root: Graph, scope: Cursor): number => boundAt(run, root, scope, "timeLimitMs");

export const timeLeftOf = (run: Run, root: Graph, scope: Cursor): number =>
  timeLimitOf(run, root, scope) - (scope.parent ? (scope.runningMs ?? 0) : run.runningMs);

/** Looks at the run's own time limit, and at those of the subgraphs around the cursor. */
function timeBreach(run: Run, root: Graph, cursor: Cursor): Breach | undefined {
  const scope = [run.root, ...timedAmong(root, () => lineage(cursor))].find((at) => timeLeftOf(run, root, at) <= 0);
  if (!scope) return undefined;
  const who = scope.parent ? `Subgraph ${quote(graphAt(root, scope).id)}` : "The run";
  const limit = timeLimitOf(run, root, scope);
  const message = `${who} used its ${limit} ms of running time. To allow more, ${howToRaise(run, "timeLimitMs", limit)}.`;
  return { code: "time_limit", message, bound: "timeLimitMs", scope };
}

export function stopOverdueNodes(entry: PendingEntry, root: Graph): void {
  const { run } = entry;
  if (run.ended || activityOf(run.root) !== "busy") return;
  for (const scope of [run.root, ...timedBranches(run, root)]) {
    const isOverdue = !run.ended && run.cursors.get(scope.id) === scope && timeLeftOf(run, root, scope) <= 0;
    const [cursor] = isOverdue ? runningUnder(scope) : [];
    const breach = cursor && timeBreach(run, root, cursor);
    if (breach) enforce(entry, root, cursor, breach);
  }
}

const howToRaise = ({ limits }: Run, name: keyof Bounds, limit: number): string =>
  limits[name] === limit
    ? `redrive the run with a higher limits.${name} than it was started with`
    : `raise limits.${name}`;

function countBreach(run: Run, graph: Graph, cursor: Cursor): Breach | undefined {
  for (let at: Cursor | undefined = cursor; at; at = stepParent(at)) {
    const limit = boundAt(run, graph, at, "maxSteps");
    if (at.steps < limit) continue;
    const message = `The limit of ${limit} steps is reached before node ${quote(cursor.node)}. End the loop sooner, or ${howToRaise(run, "maxSteps", limit)}.`;
    return { code: "step_limit", message, bound: "maxSteps", scope: at };
  }
  const limit = boundAt(run, graph, cursor, "maxVisitsPerNode");
  if ((cursor.visits.get(cursor.node) ?? 0) < limit) return undefined;
  const message = `Node ${quote(cursor.node)} has had its ${limit} visits. End the loop sooner, or ${howToRaise(run, "maxVisitsPerNode", limit)}.`;
  return { code: "visit_limit", message, bound: "maxVisitsPerNode", scope: cursor };
}

/** Branches that have not merged count too, or a wide map could spend any amount. */
const spentAt = (cursor: Cursor, field: string): number =>
  (valueAt(cursor, field) as number) + (cursor.group?.spent.get(field) ?? 0);

/** Binary fractions make 0.1 + 0.2 a hair more than 0.3. Whole numbers add exactly, and are left alone. */
const withoutNoise = (total: number): number =>
  Number.isInteger(total) || Math.abs(total) >= 1e9 ? total : Number(Number(total.toPrecision(11)).toFixed(12));

function checkBudgets(decision: Decision, cursor: Cursor): boolean {
  const { entry, graph } = decision;
  for (const scope of lineage(cursor)) {
    const { spec, isMapBody } = graphAt(graph, scope);
    // An undo path has to run even when it was a budget that failed the run.
    if (isMapBody || !spec.budgets || (entry.run.undo && !scope.parent)) continue;
    for (const { field, max: declared, onExceed } of spec.budgets) {
      const max = Math.max(declared, scope.caps.find(([key]) => key === field)?.[1] ?? -Infinity);
      if (spentAt(scope, field) <= max) continue;
      const spent = withoutNoise(spentAt(scope, field));
      if (spent <= max) continue;
      const problem = `Field ${quote(field)} is at ${spent}, over its budget of ${max}.`;
      if (onExceed === "pause") {
        const reason = { question: `${problem} Set a new budget to go on.`, details: { field, spent, max } };
        const answer = { type: "number", title: "New budget", minimum: spent };
        openInterrupt(decision, scope, { kind: "budget", node: cursor.node, reason, answer, field });
      } else failRun(entry, graph, errorAt(cursor, { code: "budget_exceeded", message: `${problem} Raise its max.` }));
      return false;
    }
  }
  return true;
}

/** Says whether the cursor's node may start. If not, the run has failed, paused or taken an error route. */
export function checkBounds(decision: Decision, cursor: Cursor): boolean {
  const { entry, graph } = decision;
  const isNew = cursor.phase === "arrived";
  const breach = (isNew ? countBreach(entry.run, graph, cursor) : undefined) ?? timeBreach(entry.run, graph, cursor);
  if (breach) enforce(entry, graph, cursor, breach);
  return !breach && checkBudgets(decision, cursor);
}
