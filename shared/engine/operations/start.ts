import { toJson } from "../../base/json.ts";
import { printOf, take } from "../../graph/model/values.ts";
import { begin } from "../../run/commands/start.ts";
import type { Actor, RunView } from "../../run/model/public-types.ts";
import { parseTraceparent } from "../../run/model/trace.ts";
import type { Context } from "../journal/context.ts";
import { createRun } from "../journal/create-run.ts";
import { knownId } from "../journal/run-ids.ts";
import type { StartOptions } from "../ports/operations.ts";

export async function start(
  context: Context,
  id: string,
  options: StartOptions,
  by: Actor,
): Promise<{ run: RunView; created: boolean }> {
  const { graph, submitted } = await context.catalog.named(id);
  const input = take(options.input === undefined ? {} : options.input, "input");
  const limits = toJson(options.limits ?? {}, "limits", "invalid_limits");
  const traceparent = parseTraceparent(options.traceparent);
  const identity = { graph: id, submitted, traceparent, endUser: by.endUser, fingerprint: printOf([id, input]) };
  return createRun(context, options.runId, graph, identity, (entry, origin) =>
    begin(entry, graph, origin, { input, limits, by }),
  );
}

/** The name of whoever started the run, if it has one. After a write it costs no read. */
export const starterOf = async ({ cache }: Context, runId: string): Promise<string | undefined> =>
  cache.alone(knownId(runId), async (cached) => {
    if (!cached.run.origin) await cached.refresh();
    return cached.run.starter;
  });
