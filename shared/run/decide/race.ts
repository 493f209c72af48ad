/** How a `map` or a `parallel` with a `need` ends. */
import { quote } from "../../base/errors.ts";
import type { MapSpec } from "../../graph/kinds/map.ts";
import type { ParallelSpec } from "../../graph/kinds/parallel.ts";
import type { Graph } from "../../graph/model/graph.ts";
import type { RunError } from "../../graph/model/handler.ts";
import type { Delta } from "../../graph/model/patch.ts";
import { END } from "../../graph/model/spec.ts";
import { branchNames, childRefs } from "../../graph/model/transitions.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import { heardAt } from "../model/callbacks.ts";
import { subtree } from "../model/cursors.ts";
import type { RaceEnd } from "../model/facts.ts";
import { graphAt, nodeAt } from "../model/graph-position.ts";
import { winnersOf } from "../model/races.ts";
import type { Cursor, Group, Wait } from "../model/run.ts";
import { abandon, failWith } from "./finish.ts";
import { giveList } from "./kinds/behaviour.ts";
import { signalsOf } from "./signal-paths.ts";

/** Stops the losers. Returns what the node's `done` says besides, and the wait for their attempts. */
export function endRace(
  entry: PendingEntry,
  root: Graph,
  cursor: Cursor,
  group: Group,
): { race: RaceEnd; delta?: Delta; wait?: Wait } {
  const { spec, edge, children } = nodeAt(root, cursor);
  const names = spec.kind === "map" ? [] : (branchNames(spec) ?? childRefs(spec));
  const winners = Array.from(winnersOf(group).keys(), (index) => names[index] ?? index);
  const delta = giveList(graphAt(root, cursor), (spec as MapSpec | ParallelSpec).winnersInto, winners);
  // A loser may itself have been given steps to undo, and not have got to it.
  const handed = subtree(cursor).flatMap((each) => (each === cursor ? [] : (each.cutOff ?? [])));
  const { cutOff, wait } = abandon(entry, root, cursor);
  const isLast = !cursor.parent && edge && "to" in edge && edge.to === END;
  const spentBy = (child: Graph, index: number): string[] => {
    const branch = group.branches.get(index);
    if (group.results.has(index)) return [];
    return [...signalsOf(child)].filter((signal) => !(branch && heardAt(branch, signal).isBorder));
  };
  const signals = spec.kind === "map" ? [] : [...new Set(children.flatMap(spentBy))];
  const race = { winners, cutOff: [...handed, ...cutOff], signals: signals.length > 0 ? signals : undefined };
  return { race, delta: delta.length > 0 ? delta : undefined, wait: isLast ? undefined : wait };
}

const LISTED = 3;

export function unreachable(node: string, need: number, count: number, failed: readonly Cursor[] = []): RunError {
  const errors = failed.toSorted((a, b) => a.index - b.index).map((branch) => branch.failed as RunError);
  const reasons = errors.slice(0, LISTED).map(({ path, message }) => ` In ${path}: ${message.slice(0, 500)}`);
  const why = failed.length > 0 ? `${failed.length} of its ${count} have failed` : `it has only ${count}`;
  const message = `Node ${quote(node)} needs ${need} of its branches to finish, but ${why}.${reasons.join("")}`;
  return { code: "need_unreachable", message, cause: errors[0]?.cause };
}

export function loseRace(entry: PendingEntry, root: Graph, cursor: Cursor, { split, failed }: Group): void {
  const { count, need = count, failFast } = split;
  const branches = [...failed.values()];
  const error = failFast ? branches[0]?.failed : undefined;
  failWith(entry, root, cursor, error ?? unreachable(cursor.node, need, count, branches));
}
