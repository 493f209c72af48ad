/** Which row the page shows, and what follows from that. */
import type { JsonObject } from "../../../../shared/base/json.ts";
import { isFinished, type RunStatus } from "../../../../shared/run/model/public-types.ts";
import { raceAround } from "./races.ts";
import { isStep, type Row, type Step } from "./steps.ts";
import type { Trace } from "./trace.ts";

/** As the address holds it. A `visit` is a step that has no number yet, by the event that told of it. */
export type Choice = Readonly<Record<"step" | "visit" | "event", string | number | undefined>>;

export const NO_CHOICE: Choice = { step: undefined, visit: undefined, event: undefined };

export function choiceOf(row: Row): Choice {
  if (!isStep(row)) return { ...NO_CHOICE, event: row.sequence };
  return row.step === undefined ? { ...NO_CHOICE, visit: row.sequence } : { ...NO_CHOICE, step: row.step };
}

export function chosenRow({ steps, rows }: Trace, { step, visit, event }: Choice): Row | undefined {
  if (step !== undefined) return Number(step) === 0 ? rows[0] : steps.get(Number(step));
  if (visit === undefined && event === undefined) return undefined;
  return rows.find((row) => row.sequence === Number(isStep(row) ? visit : event));
}

/** With nothing chosen, the page shows the step that failed the run, or else the newest. A race that is won stands for its steps. */
export function latestRow({ rows, culprits }: Trace, run: RunStatus): Row | undefined {
  const culprit = culprits.undo ?? culprits.run;
  if (culprit && isFinished(run)) return culprit;
  const newest = rows.findLast(isStep);
  return (newest && raceAround(newest)) ?? rows.at(-1);
}

/**
 * The engine gives a state by its step. Any other row gets that of the last step to finish before it, because a step
 * that had only begun may have finished since, after a redrive. `patches` came between that step and the row.
 */
export function stateOf({ rows, steps }: Trace, row: Row): { step: number; patches: JsonObject[] } {
  if (isStep(row) && row.step !== undefined) return { step: row.step, patches: [] };
  let [step, since] = [0, 0];
  for (const [number, { resultAt = 0 }] of steps)
    if (resultAt > since && resultAt < row.sequence) [step, since] = [number, resultAt];
  const patches = rows
    .flatMap((each) => (isStep(each) || each.sequence < since || each.sequence > row.sequence ? [] : each.events))
    .flatMap((event) => ("patch" in event && event.patch && Object.keys(event.patch).length > 0 ? [event.patch] : []));
  return { step, patches };
}

/** A fork cannot begin on the undo path. */
export const canFork = (row: Row): row is Step & { step: number } =>
  isStep(row) && row.step !== undefined && !row.isUndo;

/** The step that a fork from this row would go on from. */
export function forkStepAt({ rows }: Trace, row: Row | undefined): number {
  const upTo = rows.slice(0, row ? rows.lastIndexOf(row) + 1 : 0);
  return upTo.findLast(canFork)?.step ?? 0;
}
