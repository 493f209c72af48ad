import type { RunView } from "../../run/model/public-types.ts";
import type { BegunRun } from "../../run/model/status.ts";
import { describe } from "../../run/read/run-view.ts";
import { begun, type Context } from "../journal/context.ts";
import { knownId } from "../journal/run-ids.ts";
import { type Command, write } from "../journal/write.ts";

/** Appends what `add` decides to a run that exists. `read` sees the run before anything else changes it. */
export function writeTo<Seen = void>(
  context: Context,
  runId: string,
  add: Command,
  read?: (run: BegunRun) => Seen,
): Promise<Seen> {
  return context.cache.fresh(knownId(runId), async (cached) => {
    await write(context, cached, (entry) => begun(entry.run) && add(entry));
    return read?.(begun(cached.run)) as Seen;
  });
}

export const changeRun = (context: Context, runId: string, add: Command): Promise<RunView> =>
  writeTo(context, runId, add, describe);
