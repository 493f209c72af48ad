/** What the API answers, where that differs from what the engine returns. The client imports only these types. */
import type { ErrorCode, Issue } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import type { InterruptView, RunView } from "../run/model/public-types.ts";

/** An event or interrupt too large for any reply loses its large members, and `fullUrl` gives all of it. */
export type Abridged<Item> = Item & { readonly fullUrl?: string };

export interface RunReply extends Omit<RunView, "state" | "interrupts"> {
  readonly state?: JsonObject;
  /** In place of a `state` too large for one reply. */
  readonly stateUrl?: string;
  readonly interrupts: readonly Abridged<InterruptView>[];
  /** How many open interrupts were left out. The inbox lists them all. */
  readonly interruptsOmitted?: number;
}

export type { WithheldRun } from "../engine/operations/access/views.ts";

/** RFC 9457, with a stable `code`. */
export interface Problem {
  readonly title: string;
  readonly status: number;
  readonly code: ErrorCode;
  readonly detail: string;
  /** With `key_in_use`: the run that holds the key. */
  readonly runId?: string;
  readonly issues?: readonly Issue[];
}

/** The most open interrupts in the answer to a resume, so that each of a thousand answers costs the same. */
export const RESUME_INTERRUPTS = 100;

/** The most that `?wait=` may be. API Gateway gives up at 30. */
export const MAX_WAIT_SECONDS = 25;
