import { MilepostError, quote } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { take } from "../../graph/model/values.ts";
import { signal as addSignal } from "../../run/commands/signal.ts";
import type { PendingEntry } from "../../run/fold/pending-entry.ts";
import { signalIdOf } from "../../run/model/kept-signals.ts";
import type { Actor } from "../../run/model/public-types.ts";
import { isRedrivable } from "../../run/model/status.ts";
import { positionOf } from "../../run/read/run-view.ts";
import { graphsFor } from "../journal/adoption.ts";
import type { Context } from "../journal/context.ts";
import type { SignalOptions } from "../ports/operations.ts";
import { checkOwnSignal } from "./access/own-waits.ts";
import { writeTo } from "./change.ts";
import { badRequest, isText } from "./input.ts";

export async function signal(
  context: Context,
  runId: string,
  name: string,
  options: SignalOptions,
  by: Actor,
): Promise<{ position: string }> {
  if (!isText(name)) throw badRequest(`A signal's name must be a string of 1 to ${LIMITS.nameLength} characters.`);
  const { id, path } = options;
  const value = take(options.value ?? null, "value");
  let first: number | true | undefined;
  async function add(entry: PendingEntry): Promise<void> {
    const { run } = entry;
    // The first delivery may be what finished the run.
    first = id === undefined ? undefined : run.ledgers.signalIds.get(signalIdOf(name, id, path));
    if (first) return;
    if (run.ended && !isRedrivable(run))
      throw new MilepostError("run_finished", `Run ${quote(runId)} is ${run.ended.status}, and takes no more signals.`);
    const graphs = await graphsFor(context, entry);
    if (by.endUser !== undefined) checkOwnSignal(graphs, name);
    addSignal(entry, graphs.graph, { signal: name, value, id, path, by });
  }
  // A sender who missed the first reply must not also miss what the signal led to.
  return writeTo(context, runId, add, (run) => ({
    position: positionOf(typeof first === "number" ? { events: first } : run),
  }));
}
