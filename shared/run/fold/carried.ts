/** The steps that a fork takes over from its original, for which it has no `node_started` event. */
import { defined } from "../../base/json.ts";
import { END } from "../../graph/model/spec.ts";
import { branchId, labelIn, pathOf } from "../model/cursors.ts";
import type { CarriedStep } from "../model/public-types.ts";
import type { CursorSnapshot, GroupSnapshot } from "../model/snapshot-types.ts";

function branchesOf({ id, node }: CursorSnapshot, { split, branches, results }: GroupSnapshot): Partial<CarriedStep> {
  const pathAt = (index: number): string => branchId(id, node, labelIn(split, index));
  const finished = [...results, ...branches.filter((branch) => branch.node === END && !branch.failed)];
  const failed = branches.filter((branch) => branch.failed).map((branch) => branch.id);
  return {
    branches: split.count,
    finished: finished.length > 0 ? finished.map(({ index }) => pathAt(index)) : undefined,
    failed: failed.length > 0 ? failed : undefined,
  };
}

function stepsUnder(cursor: CursorSnapshot): CarriedStep[] {
  const { id, node, step, phase, group } = cursor;
  if (phase === "arrived") return [];
  const own = { node, path: pathOf(id), step, isDone: phase === "finished" || undefined };
  return [defined({ ...own, ...(group && branchesOf(cursor, group)) }), ...(group?.branches.flatMap(stepsUnder) ?? [])];
}

/** In the order in which they began, so each comes before those inside it. */
export const carriedBy = (tree: CursorSnapshot): CarriedStep[] => stepsUnder(tree).sort((a, b) => a.step - b.step);
