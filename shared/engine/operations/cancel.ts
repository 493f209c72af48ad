/** Ending a run, and erasing one that has ended. */
import { cancel as addCancel, forceCancel } from "../../run/commands/cancel.ts";
import type { Actor, RunView } from "../../run/model/public-types.ts";
import { graphsFor } from "../journal/adoption.ts";
import type { Context } from "../journal/context.ts";
import { deleteRun } from "../journal/erase.ts";
import { changeRun } from "./change.ts";

export async function cancel(
  context: Context,
  runId: string,
  options: { readonly force?: boolean },
  by: Actor,
): Promise<RunView> {
  return changeRun(context, runId, async (entry) => {
    if (entry.run.ended) return;
    if (options.force) forceCancel(entry, by);
    else addCancel(entry, await graphsFor(context, entry), by);
  });
}

export async function erase(context: Context, runId: string, by: Actor): Promise<void> {
  await deleteRun(context, runId);
  // The history is gone, so the log is the record of who did it.
  context.observer?.log("info", "Run deleted", { runId, by: by.id, endUser: by.endUser, via: by.via });
}
