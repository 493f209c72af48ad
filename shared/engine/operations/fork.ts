/** Going back to a step of a run: to read its state there, or to begin another run from it. */

import { hasCode, MilepostError, quote } from "../../base/errors.ts";
import { defined, toJson } from "../../base/json.ts";
import type { Graph } from "../../graph/model/graph.ts";
import { printOf, take } from "../../graph/model/values.ts";
import { repairState } from "../../run/commands/patch.ts";
import { checkLimits } from "../../run/commands/start.ts";
import { snapshotCursor } from "../../run/fold/snapshot.ts";
import { fieldsAt, pathOf } from "../../run/model/cursors.ts";
import { toState } from "../../run/model/field-values.ts";
import { findByOf } from "../../run/model/finding.ts";
import type { Actor, RunView } from "../../run/model/public-types.ts";
import { forkTree, type Moment, Replay } from "../../run/read/at-step.ts";
import { tryAdoption } from "../../run/upgrade/adopt.ts";
import { begun, type Context } from "../journal/context.ts";
import { createRun } from "../journal/create-run.ts";
import { scopedId, unknownRun } from "../journal/run-ids.ts";
import type { ForkOptions, StateAtStep } from "../ports/operations.ts";
import { checkCount, entriesFrom, originOf, seekEvent } from "./events.ts";
import { badRequest } from "./input.ts";

async function travel(context: Context, runId: string, step: number, reopens: boolean): Promise<Moment> {
  checkCount("step", step);
  const replay = new Replay(runId, step, reopens);
  for await (const [entry] of entriesFrom(context, runId, await seekEvent(context, runId, 0))) {
    if (!replay.accepts(entry)) throw unknownRun(runId);
    const moment = replay.take(entry);
    if (moment) return moment;
  }
  return replay.beginning();
}

export async function stateAt(context: Context, runId: string, step: number): Promise<StateAtStep> {
  const { run, cursor } = await travel(context, runId, step, false);
  const scope = cursor.parent && toState(fieldsAt(cursor));
  return defined({ step, state: toState(run.root.changes), path: pathOf(cursor.id), scope });
}

/** Its owner knows a fork by its plain id, so a run that they gave that id would hide it from them. */
async function checkIdIsFree(context: Context, owner: string, runId: string): Promise<void> {
  const taken = await originOf(context, scopedId(owner, runId)).catch((error) => {
    if (!hasCode(error, "unknown_run")) throw error;
  });
  if (taken) throw new MilepostError("run_exists", `The run's owner has a run ${quote(runId)}. Use another id.`);
}

export async function fork(context: Context, runId: string, options: ForkOptions, by: Actor): Promise<RunView> {
  const patch = take(options.patch, "patch");
  const given = toJson(options.limits ?? {}, "limits", "invalid_limits");
  const { run: source, cursor } = await travel(context, runId, options.step, true);
  const { origin, shape, steps, undo } = begun(source);
  if (undo) throw badRequest(`Step ${options.step} is on the undo path. Fork from an earlier step.`);
  if (origin.endUser !== undefined && options.runId !== undefined)
    await checkIdIsFree(context, origin.endUser, options.runId);
  const deployed = await context.catalog.deployed(origin, shape);
  const tree = forkTree(snapshotCursor(source.root), context.clock.now());
  const adoption = tryAdoption(deployed, {
    tree,
    keptSignals: [],
    keyField: source.findBy?.key,
    migrations: await context.catalog.pastMigrations(source),
  });
  if ("code" in adoption) throw new MilepostError("incompatible_graph", adoption.message);
  const graph = deployed as Graph;
  const limits = { ...source.limits, ...checkLimits(graph, given) };
  const forkedFrom = { runId, step: options.step };
  const identity = {
    graph: graph.id,
    submitted: origin.submitted,
    forkedFrom,
    endUser: origin.endUser,
    fingerprint: printOf([origin.key, options.step, patch ?? {}]),
  };
  const { run } = await createRun(context, options.runId, graph, identity, (entry, newOrigin) => {
    const findBy = findByOf(graph);
    entry.add({ t: "begin", origin: newOrigin, shape: graph.hash, limits, steps, tree: adoption.tree, findBy });
    const input = repairState(entry, graph, entry.run.cursors.get(cursor.id) ?? entry.run.root, patch);
    entry.add({ t: "started", graph: graph.id, shape: graph.hash, input, by, forkedFrom });
  });
  return run;
}
