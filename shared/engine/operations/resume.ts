import { take } from "../../graph/model/values.ts";
import { resume as addAnswer, closureOf, isRepeat } from "../../run/commands/resume.ts";
import type { PendingEntry } from "../../run/fold/pending-entry.ts";
import type { Actor, RunView } from "../../run/model/public-types.ts";
import { graphsFor } from "../journal/adoption.ts";
import type { Context } from "../journal/context.ts";
import type { ResumeOptions } from "../ports/operations.ts";
import { checkOwnInterrupt } from "./access/own-waits.ts";
import { changeRun } from "./change.ts";

export async function resume(
  context: Context,
  runId: string,
  { interruptId, value, patch }: ResumeOptions,
  by: Actor,
): Promise<RunView> {
  const answer = { interruptId, value: take(value, "value"), patch: take(patch, "patch"), by };
  let isLate = false;
  async function add(entry: PendingEntry): Promise<void> {
    isLate = false;
    if (by.endUser !== undefined) await checkOwnInterrupt(context, entry.run, interruptId);
    if (isRepeat(entry, answer)) return;
    const graphs = await graphsFor(context, entry);
    isLate = closureOf(entry.run, interruptId, entry.at) !== undefined;
    if (!isLate) addAnswer(entry, graphs, answer);
  }
  const run = await changeRun(context, runId, add);
  // A deploy let the earlier votes decide. That is stored first, since a refusal would take it back.
  return isLate ? changeRun(context, runId, add) : run;
}
