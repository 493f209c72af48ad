/** How a failure finds its error route, and how a run ends. */

import { defined } from "../../base/json.ts";
import type { Graph } from "../../graph/model/graph.ts";
import type { CutOff, RunError } from "../../graph/model/handler.ts";
import { END } from "../../graph/model/spec.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import { inOrder, isWithin, lineage, pathOf, subtree } from "../model/cursors.ts";
import { attemptAt, errorAt, nodeAt } from "../model/graph-position.ts";
import type { Cursor, Ending, Run, Wait } from "../model/run.ts";
import { idempotencyKey, ORPHANS_MS, STOP_MS } from "../model/status.ts";
import { leaveUnfinished } from "./border.ts";
import { resetLosers } from "./loser-fields.ts";

export const cutOffAt = (run: Run, { node, id, step }: Cursor): CutOff =>
  defined({ node, path: pathOf(id), idempotencyKey: idempotencyKey(run, step) });

interface Left {
  /** The steps that may have had their effect. */
  readonly cutOff: CutOff[];
  /** Keeps the next node from undoing one of them before it has happened. */
  readonly wait?: Wait;
}

/** What stopping every attempt under a cursor would leave. */
function leftBy(entry: PendingEntry, graph: Graph, cursor: Cursor): Left {
  const { run, at } = entry;
  const tried = (each: Cursor): boolean =>
    each.attempt > 0 && ["running", "entered"].includes(each.phase) && nodeAt(graph, each).spec.kind === "action";
  const cursors = inOrder(subtree(cursor));
  const steps = cursors.filter(tried);
  // An error route further in may still be waiting for nodes that it left behind.
  const inner = cursors.findLast(({ wait }) => wait?.kind === "stopping")?.wait;
  const cutOff = steps.map((step) => cutOffAt(run, step));
  const detached = [...run.ledgers.tickets.values()].some((ticket) => isWithin(ticket.cursor, cursor.id));
  const attached = steps.some(({ phase, step }) => phase === "running" && !run.ledgers.tickets.has(step));
  // `atMostOnce` steps that fail along with a lost one are still going.
  const failedAlong = entry.facts.filter((fact) => fact.t === "fault" && fact.lost).length > 1;
  const stopping = { kind: "stopping", brief: true } as const;
  if (entry.isTakeover && steps.length > 0) return { cutOff, wait: { ...stopping, until: at + ORPHANS_MS } };
  if (!attached && !detached && !failedAlong) return { cutOff, wait: inner };
  const owner = run.owner?.token ?? (attached || inner ? undefined : "");
  return { cutOff, wait: { ...stopping, until: at + STOP_MS, owner } };
}

/** Prepares to leave everything under a cursor behind. */
export function abandon(entry: PendingEntry, graph: Graph, cursor: Cursor): Left {
  const left = leftBy(entry, graph, cursor);
  for (const each of inOrder(subtree(cursor))) resetLosers(entry, graph, each);
  leaveUnfinished(entry, graph, cursor);
  return left;
}

/** Ends the run, by way of its undo path if the graph has one. */
export function finish(entry: PendingEntry, graph: Graph | undefined, ending: Ending): void {
  const { run } = entry;
  const { status } = ending;
  const node = status === "failed" ? graph?.spec.onFailure : graph?.spec.onCancel;
  if (run.undo) {
    const { cutOff: _, ...first } = run.undo;
    const forced = status === "cancelled" ? { code: "cancelled", message: "The undo path was cancelled." } : undefined;
    entry.add({ t: "end", ending: first, undoError: ending.error ?? forced });
  } else if (status === "completed" || !graph || node === undefined) entry.add({ t: "end", ending });
  else {
    const { cutOff, wait } = abandon(entry, graph, run.root);
    entry.add({ t: "undo", undo: { ...ending, status, cutOff: [...run.ledgers.abandoned.values(), ...cutOff] }, node });
    if (wait) entry.add({ t: "wait", c: run.root.id, node, wait });
  }
}

export const failRun = (entry: PendingEntry, graph: Graph, error: RunError): void =>
  finish(entry, graph, { status: "failed", error });

const isRunner = ({ parent }: Cursor): boolean => parent?.group?.split.need !== undefined;

/** The race goes on without this branch, unless its next move finds that it cannot. */
function dropOut(entry: PendingEntry, graph: Graph, branch: Cursor, error: RunError): void {
  const { wait } = leftBy(entry, graph, branch);
  entry.add({ t: "drop", c: branch.id, error, cutsOff: wait && true });
  if (wait) entry.add({ t: "wait", c: branch.id, node: branch.node, wait });
}

/** A fault in the graph's own code or data takes no error route. It ends the nearest branch of a race, or the run. */
export function failOutright(entry: PendingEntry, graph: Graph, cursor: Cursor, error: RunError): void {
  const branch = lineage(cursor).find(isRunner);
  if (branch) dropOut(entry, graph, branch, error);
  else failRun(entry, graph, error);
}

/** The nearest `onError`, on the cursor's node or on one around it. A branch of a race ends the search, with no `to`. */
export function errorRouteOf(graph: Graph, cursor: Cursor): { from: Cursor; to?: string } | undefined {
  for (const from of lineage(cursor)) {
    const { spec } = nodeAt(graph, from);
    if ("onError" in spec && spec.onError !== undefined) return { from, to: spec.onError };
    if (isRunner(from)) return { from };
  }
  return undefined;
}

/** What error routes inside a cursor's node have left behind, and what the node was itself given to undo. */
function abandonedAt({ ledgers }: Run, { id, step, group, cutOff = [] }: Cursor): readonly CutOff[] {
  if (!group) return cutOff;
  const isInside = ({ path = "", idempotencyKey: key }: CutOff): boolean =>
    isWithin(path, id) && Number(key.slice(key.lastIndexOf("-") + 1)) > step;
  return [...cutOff, ...[...ledgers.abandoned.values()].filter(isInside)];
}

/** Takes the nearest error route. With none, the run fails. */
export function failNode(entry: PendingEntry, graph: Graph, cursor: Cursor, error: RunError): void {
  const route = errorRouteOf(graph, cursor);
  if (route?.to === undefined) {
    failOutright(entry, graph, cursor, error);
    return;
  }
  const { from, to } = route;
  if (from !== cursor) entry.add({ t: "fault", ...attemptAt(from), error });
  const earlier = abandonedAt(entry.run, from);
  const { cutOff, wait } = abandon(entry, graph, from);
  entry.add({ t: "go", c: from.id, node: from.node, to, error, cutOff: [...earlier, ...cutOff] });
  // After the end of a branch, an outer route or the undo path may yet be told of these steps.
  if (wait && (to !== END || from.parent)) entry.add({ t: "wait", c: from.id, node: to, wait });
}

/** A failure that no attempt threw, and so that no retry would mend. One from further in keeps its own node. */
export function failWith(entry: PendingEntry, graph: Graph, cursor: Cursor, cause: RunError): void {
  const error = cause.node === undefined ? errorAt(cursor, cause) : cause;
  entry.add({ t: "fault", ...attemptAt(cursor), error });
  failNode(entry, graph, cursor, error);
}
