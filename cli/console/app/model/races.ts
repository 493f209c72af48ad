/** How the branches of a map or parallel stand, and how one with a `need` does. */
import type { NodeSpec } from "../../../../shared/graph/model/spec.ts";
import type { RunStatus } from "../../../../shared/run/model/public-types.ts";
import { number, someOf } from "../format.ts";
import { branchOf } from "./progress.ts";
import { type Branch, type Place, type Step, type StepStatus, shownAt, statusIn, statusOfStep } from "./steps.ts";

export const needOf = (node: NodeSpec | undefined): number | undefined =>
  node && "need" in node ? node.need : undefined;

/** Such as "first 2 of 5". Nothing, if the node is no race. */
export function raceText(node: NodeSpec | undefined, step?: Step): string | undefined {
  const need = step?.winners?.length ?? needOf(node);
  if (need === undefined || !(node?.kind === "map" || node?.kind === "parallel")) return undefined;
  const size = step?.size ?? (node.kind === "map" ? node.over : Object.keys(node.branches).length);
  return `first ${number(need)} of ${typeof size === "string" ? size : number(size)}`;
}

export const wonText = (step: Step | undefined): string | undefined =>
  step?.winners && `won by ${someOf(step.winners.map((name) => (typeof name === "number" ? `[${name}]` : name)))}`;

export type Fate = StepStatus | "won";

export function fateOf(branch: Branch, holder: Step, run: RunStatus): Fate {
  const { latest, hasWon, isOut } = branch;
  if (hasWon) return "won";
  if (isOut) return "failed";
  if (holder.finished.has(branch)) return holder.winners ? "stopped" : "done";
  if (latest && latest.status !== "done" && !(latest.isLeft && latest.status === "failed"))
    return statusOfStep(run, latest);
  // It is between two steps.
  return holder.status === "running" ? statusIn(run, "running") : "stopped";
}

/** Adds up the branches of these steps. */
export function tally(steps: readonly Step[], run: RunStatus): Record<"total" | "done" | "failed", number> {
  const sums = { total: 0, done: 0, failed: 0 };
  for (const step of steps) {
    sums.total += step.size ?? 0;
    sums.done += step.winners?.length ?? step.finished.size;
    for (const branch of step.branches.values()) if (fateOf(branch, step, run) === "failed") sums.failed++;
  }
  return sums;
}

/** Whether a branch won its race with this step. */
export const isWinner = (step: Step): boolean => Boolean(branchOf(step)?.hasWon) && branchOf(step)?.latest === step;

/** The latest visit to a box, unless the branches of a map share that box. */
export function soleVisit(place: Place | undefined): Step | undefined {
  const [latest] = shownAt(place);
  for (let outer = latest?.parent; outer; outer = outer.parent) if (outer.spec?.kind === "map") return undefined;
  return latest;
}

/** The outermost race around a step that has been won, or else the step. */
export const raceAround = (step: Step): Step => {
  const outer = step.parent && raceAround(step.parent);
  return outer?.winners ? outer : step;
};
