/** What is left of a refusal for a caller who may not read the run. Its code always stays. */
import { type ErrorCode, hasCode, MilepostError, quote } from "../../../base/errors.ts";
import { unscopedId } from "../../journal/run-ids.ts";

export type Wordings = Partial<Record<ErrorCode, string>>;

/** Their messages speak only of the request, the graph and the run's status. A new code is withheld until it is here. */
const PLAIN: ReadonlySet<ErrorCode> = new Set<ErrorCode>([
  "invalid_graph",
  "invalid_request",
  "invalid_run_id",
  "invalid_limits",
  "invalid_state_value",
  "unknown_state_field",
  "missing_state_field",
  "invalid_answer",
  "invalid_signal",
  "ambiguous_signal",
  "too_deep",
  "unauthenticated",
  "forbidden",
  "unknown_graph",
  "unknown_run",
  "unknown_step",
  "unknown_signal",
  "unknown_link",
  "run_exists",
  "graph_exists",
  "unknown_interrupt",
  "already_settled",
  "run_finished",
  "run_not_finished",
  "not_redrivable",
  "link_spent",
  "too_large",
  "unsupported_format",
  "internal",
  "unavailable",
  "closed",
]);

/** The misfits that name only parts of the graph. The others quote a migration or a schema, which saw the state. */
const PLAIN_MISFIT =
  /^(The app no longer lists|Graph "[^"]*" is not in|The run does not fit the deployed graph "[^"]*"\. (It (stands at|keeps signal|holds field|has changed|is (part of|inside|at version))|Its (own field|state is in)|Field "[^"]*" has no value))/;

/** The ends of plain messages that are not plain: which branches wait, and why a subgraph refuses a stored value. */
const TELLING_END = /(?: Waiting now: |(?<=^Subgraph "[^"]*" does not take its parent's state\.) ).*/s;

const INSTEAD: Wordings = {
  incompatible_graph:
    "The run does not fit the deployed graph. Deploy one that it fits, or mend the migration; a forced cancel needs neither. The reason may quote the state, so it is left out here. A blocked run has it as its error.",
  state_too_large: "The run would hold more than its limit. Keep large data elsewhere, and pass a reference.",
  run_damaged: "The run's stored data cannot be read. Restore it from a backup, or delete the run.",
};

/** The key itself may come from the state, as it does in a redrive. */
const keyInUse = (runId: string | undefined): MilepostError =>
  new MilepostError(
    "key_in_use",
    `Run ${quote(String(runId))} has this key, and has not finished. Use or end that run.`,
    {
      runId,
    },
  );

/** For a caller with some right, but not the read right. They may know the graph, and nothing of the state. */
export function withoutState({ code, message, issues, runId }: MilepostError, telling?: Wordings): MilepostError {
  if (code === "key_in_use") return keyInUse(runId);
  const isPlain = PLAIN.has(code) || (code === "incompatible_graph" && PLAIN_MISFIT.test(message));
  if (isPlain && !telling?.[code]) return new MilepostError(code, message.replace(TELLING_END, ""), { issues, runId });
  const instead = telling?.[code] ?? INSTEAD[code];
  return new MilepostError(code, instead ?? "The reason may quote the run's state, so it is left out.");
}

export const forWriter = (error: unknown, telling?: Wordings): unknown =>
  error instanceof MilepostError ? withoutState(error, telling) : error;

/** An end user may not know the graph either, so by default they get none of the engine's own words. */
const FOR_END_USERS: Wordings = {
  unknown_run: "You have no such run. Check the id.",
  unknown_graph: "There is no such graph that you may start. Check its id, and that it has endUsers.",
  unknown_step: "The run has no such step.",
  run_exists: "You have a run with this id, from another request. Use another id.",
  run_finished: "The run has finished, and takes no more signals.",
  run_not_finished: "The run has not finished. Cancel it before you delete it.",
  already_settled: "The run no longer waits for this. Read it to see where it stands.",
  unknown_interrupt: "The run has no such interrupt. Take the id from its interrupts.",
  unknown_signal: "The run does not take this signal at present.",
  invalid_signal: "The signal's value is not of the type that it takes, or its path names no branch that takes it.",
  ambiguous_signal: "This signal needs the path of the branch that it is for.",
  incompatible_graph: "The run cannot do this until its graph has been mended. Try again later.",
  too_deep: "The value nests too deeply. Flatten it.",
  too_large: "The run cannot take this much. Send less, or send it later.",
  state_too_large: "The run would hold more than its limit. Send less.",
  unavailable: "The service is busy. Try again.",
};

const told = new WeakSet<object>();

/** A refusal that is worded for an end user. */
export function tell(code: ErrorCode, message: string): MilepostError {
  const refusal = new MilepostError(code, message);
  told.add(refusal);
  return refusal;
}

/** For `catch`, where these refusals speak only of what the end user sent. */
export const passOn =
  (...codes: ErrorCode[]) =>
  (error: unknown): never => {
    throw hasCode(error, ...codes) ? tell(error.code, error.message) : error;
  };

export const closedToEndUsers = (): MilepostError => tell("forbidden", "This route is closed to end users.");

export function forEndUser(error: unknown, name: string): unknown {
  if (!(error instanceof MilepostError) || told.has(error)) return error;
  const { code } = error;
  const runId = error.runId && unscopedId(name, error.runId);
  if (code === "key_in_use") return keyInUse(runId);
  return new MilepostError(code, FOR_END_USERS[code] ?? "The reason is not shown to end users.", { runId });
}
