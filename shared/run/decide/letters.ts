/** What a letter from a child or a pool means for the run. */
import type { ChildSpec } from "../../graph/kinds/child.ts";
import type { Graph } from "../../graph/model/graph.ts";
import type { Delta } from "../../graph/model/patch.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import type { Letter } from "../model/across-runs.ts";
import { lineage } from "../model/cursors.ts";
import { attemptAt, errorAt, graphAt, nodeAt } from "../model/graph-position.ts";
import type { Cursor, Run } from "../model/run.ts";
import { advance } from "./advance.ts";
import { complete } from "./attempt-results.ts";
import type { Decision } from "./decision.ts";
import { failWith } from "./finish.ts";
import { outcomeDelta } from "./waits.ts";

/** The cursor that waits for a letter, if any still does. */
export function addresseeOf({ awaiting }: Run, letter: Letter): Cursor | undefined {
  const cursor = awaiting.get(letter.about);
  const isForEarlier =
    letter.kind === "failed" && cursor?.wait?.kind === "child" && (letter.asked ?? cursor.wait.seq) !== cursor.wait.seq;
  return isForEarlier ? undefined : cursor;
}

const hasRoom = ({ run, isFull }: PendingEntry): boolean => !run.ended && !isFull;

/** A deploy may have given the node `wait: false` while it waited. Its field then takes the child's id. */
function resultOf(root: Graph, cursor: Cursor, { about, value }: Letter & { kind: "done" }): Delta {
  const node = nodeAt(root, cursor);
  return outcomeDelta(graphAt(root, cursor), node, { value: (node.spec as ChildSpec).wait === false ? about : value });
}

/** Successes go first: a sibling's failure in the same batch must not throw finished work away. */
export function hearChildren(entry: PendingEntry, graph: Graph, letters: readonly Letter[]): void {
  const rank = ({ kind }: Letter): number => (kind === "done" ? 0 : 1);
  for (const letter of letters.toSorted((a, b) => rank(a) - rank(b) || a.at - b.at)) {
    const cursor = addresseeOf(entry.run, letter);
    if (!cursor || letter.kind === "slot" || !hasRoom(entry)) continue;
    entry.add({ t: "heard", c: cursor.id, at: Math.min(letter.at, entry.at) });
    if (letter.kind === "done") complete(entry, graph, cursor, () => resultOf(graph, cursor, letter));
    // Its branch has dropped out of a race already.
    else if (lineage(cursor).some(({ failed }) => failed))
      entry.add({ t: "fault", ...attemptAt(cursor), error: errorAt(cursor, letter.error) });
    else failWith(entry, graph, cursor, letter.error);
  }
}

/** A cursor that cannot start now gives its slot back, and asks again when it can. Says whether any slot came. */
export function takeSlots(decision: Decision, letters: readonly Letter[], mayStart: boolean): boolean {
  const { entry } = decision;
  const before = entry.facts.length;
  for (const letter of letters) {
    const cursor = addresseeOf(entry.run, letter);
    if (cursor?.wait?.kind !== "pool" || !hasRoom(entry)) continue;
    entry.add({ t: "grant", c: cursor.id, ms: Math.max(0, entry.at - Math.floor(cursor.wait.claim.place / 1000)) });
    // It has kept its place under the concurrency cap.
    if (mayStart) advance(decision, cursor);
  }
  return entry.facts.length > before;
}
