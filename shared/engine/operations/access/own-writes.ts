/** The writes that are open to end users, each with what it asks of them and what it shows. */
import { MilepostError, quote } from "../../../base/errors.ts";
import { isObject, sha256 } from "../../../base/json.ts";
import type { EndUsersSpec } from "../../../graph/model/spec.ts";
import { scopedId } from "../../journal/run-ids.ts";
import type * as ending from "../cancel.ts";
import type { ForEndUsers } from "../definition.ts";
import type * as resuming from "../resume.ts";
import type * as signalling from "../signal.ts";
import type * as starting from "../start.ts";
import type { EndUser, OwnRun } from "./end-user.ts";
import { ownInput } from "./own-input.ts";
import { passOn, tell } from "./refusals.ts";

function refuseOption(name: string, value: unknown): void {
  if (value === undefined || value === false || (isObject(value) && Object.keys(value).length === 0)) return;
  throw tell("forbidden", `An end user may not send ${name}. Leave it out.`);
}

async function runThatLets(user: EndUser, runId: string, act: NonNullable<EndUsersSpec["may"]>[0]): Promise<OwnRun> {
  const own = await user.run(runId);
  if (own.may?.includes(act)) return own;
  throw tell("forbidden", `End users may not do this. To allow it, add ${quote(act)} to the graph's endUsers.may.`);
}

export const start: ForEndUsers<typeof starting.start> = async (user, perform, graphId, options) => {
  const open = await user.graph(graphId);
  if (!open) throw new MilepostError("unknown_graph", "The graph is closed to end users, or is not there.");
  // A lower limit would let them stop the run between two steps of their choice.
  refuseOption("limits", options.limits);
  if (options.runId !== undefined && (await user.wouldHide(options.runId)))
    throw new MilepostError("run_exists", "The end user has a run with this id.");
  const { runId, traceparent } = options;
  const begin = async (): ReturnType<typeof perform> =>
    perform(graphId, { runId, traceparent, input: ownInput(open, user.claims, options.input) }, user.actor);
  // A new run holds nothing but its input and defaults.
  const { run, created } = await begin().catch(passOn("invalid_run_id", "invalid_state_value", "missing_state_field"));
  return { run: await user.view(open, run), created };
};

export const resume: ForEndUsers<typeof resuming.resume> = async (
  user,
  perform,
  runId,
  { interruptId, value, patch },
) => {
  const own = await runThatLets(user, runId, "answer");
  refuseOption("a patch", patch);
  // They can see the answer's schema.
  return user.view(own, await perform(own.id, { interruptId, value }, user.actor).catch(passOn("invalid_answer")));
};

/** With the owner's prefix, their ids cannot use up or probe those that a backend or a trigger sends. */
const ownSignalId = ({ name }: EndUser, id: string): string => scopedId(name, id.length > 100 ? sha256(id) : id);

export const signal: ForEndUsers<typeof signalling.signal> = async (
  user,
  perform,
  runId,
  name,
  { value, id, path },
) => {
  const own = await user.run(runId);
  if (!own.signals?.includes(name)) {
    const message = `End users may not send ${quote(String(name))}. Check its name, or add it to the graph's endUsers.signals.`;
    throw tell("forbidden", message);
  }
  const { position } = await perform(own.id, name, { value, id: id && ownSignalId(user, id), path }, user.actor);
  return { position };
};

export const cancel: ForEndUsers<typeof ending.cancel> = async (user, perform, runId, { force }) => {
  const own = await runThatLets(user, runId, "cancel");
  refuseOption("force", force);
  return user.view(own, await perform(own.id, {}, user.actor));
};

export const erase: ForEndUsers<typeof ending.erase> = async (user, perform, runId) => {
  await perform((await runThatLets(user, runId, "delete")).id, user.actor);
};
