/** How a failure finds its error route, and how a run ends. */
import type { Graph } from "../graph/graph.ts";
import type { RunError } from "../graph/handler.ts";
import { lineage, runningCursors } from "./cursors.ts";
import type { Draft } from "./draft.ts";
import { defined, pathOf } from "./events.ts";
import type { Cursor, Ending } from "./model.ts";
import { attemptAt, nodeAt } from "./places.ts";
import { idempotencyKey } from "./status.ts";

/** Covers a node function's notice of the stop, its grace, and a cold start. */
const SETTLE_MS = 10_000;

/** Ends the run, by way of its undo path if the graph has one. */
export function finish(draft: Draft, graph: Graph | undefined, ending: Ending): void {
  const { run } = draft;
  const { status } = ending;
  const node = status === "failed" ? graph?.spec.onFailure : graph?.spec.onCancel;
  if (run.undo) {
    const { cutOff: _, ...first } = run.undo;
    const forced = status === "cancelled" ? { code: "cancelled", message: "The undo path was cancelled." } : undefined;
    draft.add({ t: "end", ending: first, undoError: ending.error ?? forced });
  } else if (status === "completed" || node === undefined) draft.add({ t: "end", ending });
  else {
    const cutOff = runningCursors(run).map(({ node, id, step }) =>
      defined({ node, path: pathOf(id), idempotencyKey: idempotencyKey(run, step) }),
    );
    draft.add({ t: "undo", undo: { ...ending, status, cutOff }, node });
    if (cutOff.length === 0) return;
    const wait = { kind: "settling", until: draft.at + SETTLE_MS, brief: true, owner: run.owner?.token } as const;
    draft.add({ t: "wait", c: run.root.id, node, wait });
  }
}

export const failRun = (draft: Draft, graph: Graph, error: RunError): void =>
  finish(draft, graph, { status: "failed", error });

/** Takes the nearest `onError`, on the node or on a subgraph, map or parallel around it. With none, the run fails. */
export function failNode(draft: Draft, graph: Graph, cursor: Cursor, error: RunError): void {
  for (const at of lineage(cursor)) {
    const { spec } = nodeAt(graph, at);
    if (!("onError" in spec) || spec.onError === undefined) continue;
    if (at !== cursor) draft.add({ t: "fault", ...attemptAt(at), error });
    draft.add({ t: "go", c: at.id, node: at.node, to: spec.onError, error });
    return;
  }
  failRun(draft, graph, error);
}
