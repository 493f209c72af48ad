import type { ErrorCause } from "../../base/causes.ts";
import type { Json } from "../../base/json.ts";
import type { RunError } from "../../graph/model/handler.ts";
import type { Question } from "./run.ts";

/** `asked` lists the signals for which the node made a callback URL. */
export type TaskResult = { readonly asked?: readonly string[] } & (
  | { readonly kind: "done"; readonly patch?: Json; readonly interrupt?: Question }
  /** `retry` is false for "do not retry", or the delay that the node asked for. */
  | {
      readonly kind: "threw";
      readonly message: string;
      readonly cause?: ErrorCause;
      readonly stack?: string;
      readonly retry?: false | number;
    }
  | { readonly kind: "bad_result"; readonly error: RunError }
  /** With `runsOn`, its handler is in a thread that cannot be ended. */
  | { readonly kind: "timed_out"; readonly runsOn?: true }
  /** The host died or its reply was lost, so the task may have run. */
  | { readonly kind: "crashed"; readonly message: string }
  /** It is certain that the task did not run. */
  | { readonly kind: "not_started"; readonly reason: "throttled" | "other_version" }
);

export type Failure = Extract<TaskResult, { kind: "threw" | "timed_out" | "crashed" }>;

/** The result of an attempt whose dispatcher never stored one. */
export const CUT_OFF: Failure = { kind: "crashed", message: "It was cut off before its result was stored." };
