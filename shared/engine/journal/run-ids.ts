/** The ids of runs. One that an end user chooses gets a prefix of their own, so that no two of them can clash. */
import { MilepostError, quote } from "../../base/errors.ts";
import { sha256 } from "../../base/json.ts";
import { RUN_ID_PATTERN, RUN_ID_RULE } from "../../base/limits.ts";

const OWNER_PREFIX = /^u[0-9a-f]{20}\./;

const prefixOf = (endUser: string): string => `u${sha256(JSON.stringify(endUser)).slice(0, 20)}.`;

/** The id that is unique in the deployment, for one that this end user has chosen. */
export const scopedId = (endUser: string, runId: string): string => prefixOf(endUser) + runId;

/** The id by which this end user knows a run of theirs. */
export const unscopedId = (endUser: string, runId: string): string =>
  runId.startsWith(prefixOf(endUser)) ? runId.slice(prefixOf(endUser).length) : runId;

/** The id in small letters, in capitals, and with only its first letter a capital. `find` tries each. */
export function usualSpellings(runId: string): string[] {
  const lower = runId.toLowerCase();
  const [prefix = ""] = OWNER_PREFIX.exec(lower) ?? [];
  const rest = lower.slice(prefix.length);
  return [rest, rest.toUpperCase(), rest.charAt(0).toUpperCase() + rest.slice(1)].map((each) => prefix + each);
}

/** An id that is spelt in another way is found by an alias, which costs a write to an index. */
export const aliasOf = (runId: string): string | undefined =>
  usualSpellings(runId).includes(runId) ? undefined : runId.toLowerCase();

export const unknownRun = (runId: unknown): MilepostError =>
  new MilepostError("unknown_run", `There is no run ${quote(String(runId))}. Check the id.`);

const isRunId = (runId: unknown): boolean => typeof runId === "string" && RUN_ID_PATTERN.test(runId);

export const canBeId = (runId: unknown): boolean =>
  isRunId(runId) || (typeof runId === "string" && isRunId(runId.replace(OWNER_PREFIX, "")));

/** An id that no run can have never reaches the store. */
export function knownId(runId: string): string {
  if (canBeId(runId)) return runId;
  throw unknownRun(runId);
}

export function newId(runId: string, endUser?: string): string {
  if (!isRunId(runId)) throw new MilepostError("invalid_run_id", `A run id is ${RUN_ID_RULE}.`);
  if (endUser !== undefined) return scopedId(endUser, runId);
  if (!OWNER_PREFIX.test(runId)) return runId;
  throw new MilepostError("invalid_run_id", `Run id ${quote(runId)} has the form of an end user's. Choose another.`);
}
