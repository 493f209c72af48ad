/** Signals the run that holds a key, and starts one first if none does. */
import { hasCode, MilepostError, quote } from "../../shared/base/errors.ts";
import { isObject, own } from "../../shared/base/json.ts";
import type { Operations } from "../../shared/engine/operations/index.ts";
import { Failure, reasonOf } from "./failure.ts";

/** The holder may change between any two of these steps. */
const TRIES = 4;

export type Addressee = Awaited<ReturnType<Operations["addresseeOfKey"]>>;

interface Steps {
  find(): Promise<Addressee>;
  start(input: unknown): Promise<string>;
  sendTo(runId: string): Promise<unknown>;
}

function withKey(input: unknown, field: string, key: string | number): unknown {
  if (input === undefined) {
    const message = "No unfinished run has this key. To start one, return an input with the signal.";
    throw new Failure("few", { code: "unknown_run", message });
  }
  // The start says what is wrong with any other input.
  if (!isObject(input)) return input;
  const given = own(input, field) ?? key;
  if (String(given) === String(key)) return { ...input, [field]: given };
  throw new MilepostError(
    "invalid_request",
    `The input has another value for ${quote(field)} than the key. Make them equal.`,
  );
}

/** Returns the id of the run that has the signal. */
export async function signalByKey(key: string | number, input: unknown, steps: Steps): Promise<string> {
  for (let tries = 1; ; tries++) {
    try {
      const { field, runId: found } = await steps.find();
      const runId = found ?? (await steps.start(withKey(input, field, key)).catch(holderIn));
      await steps.sendTo(runId);
      return runId;
    } catch (error) {
      if (!hasCode(error, "run_finished", "unknown_run", "run_exists")) throw error;
      if (tries === TRIES) throw new Failure("few", reasonOf(error));
    }
  }
}

/** Another event may have started a run just now. */
const holderIn = (error: unknown): string | Promise<never> =>
  (hasCode(error, "key_in_use") && error.runId) || Promise.reject(error);
