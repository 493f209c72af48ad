import { isPassing, MilepostError, quote } from "../../base/errors.ts";
import { isObject } from "../../base/json.ts";
import type { Graph } from "../../graph/model/graph.ts";
import type { PendingEntry } from "../../run/fold/pending-entry.ts";
import type { RunView } from "../../run/model/public-types.ts";
import type { Origin } from "../../run/model/run.ts";
import { describe } from "../../run/read/run-view.ts";
import { begun, type Context } from "./context.ts";
import { finishErasing } from "./erase.ts";
import { newId } from "./run-ids.ts";
import { write } from "./write.ts";

/** Begins a run, unless one with this id began from the same request. */
export function createRun(
  context: Context,
  runId: string | undefined,
  graph: Graph,
  identity: Omit<Origin, "key" | "createdAt">,
  add: (entry: PendingEntry, origin: Origin) => Promise<void> | void,
): Promise<{ run: RunView; created: boolean }> {
  const { clock, cache, catalog } = context;
  const chooser = identity.forkedFrom || identity.parent ? undefined : identity.endUser;
  return cache.alone(runId === undefined ? clock.randomId() : newId(runId, chooser), async (cached) => {
    if (runId !== undefined) await cached.refresh();
    // An erased child never starts again, and a dispatcher has no right to erase.
    if (cached.run.erasingUntil !== undefined && !identity.parent) await finishErasing(context, cached);
    const created = await write(context, cached, async (entry) => {
      const { id, origin, erasingUntil } = entry.run;
      if (erasingUntil !== undefined) {
        throw new MilepostError(
          "run_exists",
          `Run ${quote(id)} is still being erased. Use another id, or try again later.`,
        );
      }
      if (origin && origin.fingerprint !== identity.fingerprint) {
        throw new MilepostError("run_exists", `Run ${quote(id)} exists, with another graph or input. Use another id.`);
      }
      if (origin) return;
      // A key for each try: one that seems lost may have been stored, and that run erased since.
      await add(entry, { ...identity, key: clock.randomId(), createdAt: entry.at });
      await catalog.save(graph);
    }).catch((error) => {
      // The entry may have been stored, and the caller may know no id to ask after.
      throw isPassing(error) && isObject(error) ? Object.assign(error, { runId: cached.run.id }) : error;
    });
    return { run: describe(begun(cached.run)), created };
  });
}
