import { causeOf } from "./causes.ts";

/** Every refusal, with the HTTP status that it gets. */
export const ERROR_STATUS = {
  invalid_graph: 400,
  invalid_app: 400,
  invalid_request: 400,
  invalid_run_id: 400,
  invalid_limits: 400,
  invalid_state_value: 400,
  unknown_state_field: 400,
  missing_state_field: 400,
  invalid_answer: 400,
  invalid_signal: 400,
  ambiguous_signal: 400,
  too_deep: 400,
  unauthenticated: 401,
  forbidden: 403,
  unknown_graph: 404,
  unknown_run: 404,
  unknown_step: 404,
  unknown_signal: 404,
  unknown_link: 404,
  not_found: 404,
  run_exists: 409,
  key_in_use: 409,
  graph_exists: 409,
  unknown_interrupt: 409,
  already_settled: 409,
  run_finished: 409,
  run_not_finished: 409,
  not_redrivable: 409,
  incompatible_graph: 409,
  link_spent: 410,
  too_large: 413,
  state_too_large: 413,
  unsupported_format: 500,
  run_damaged: 500,
  internal: 500,
  unavailable: 503,
  closed: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

export interface Issue {
  readonly code: string;
  /** Where in the input, such as `edges[2].routes[0].target`. */
  readonly path: string;
  readonly message: string;
}

interface ErrorDetails {
  readonly issues?: readonly Issue[];
  readonly cause?: unknown;
  readonly runId?: string;
}

const BRAND = Symbol.for("milepost.error");

/** A refusal. Match on `code`; the message names the cause and the fix. */
export class MilepostError extends Error {
  override readonly name: string = "MilepostError";
  readonly code: ErrorCode;
  readonly issues?: readonly Issue[];
  /** The run that holds the key, or that may be going on although the call failed. Do not start another. */
  declare readonly runId?: string;

  constructor(code: ErrorCode, message: string, options: ErrorDetails = {}) {
    super(message, options);
    this.code = code;
    if (options.issues) this.issues = options.issues;
    if (options.runId !== undefined) this.runId = options.runId;
    Object.defineProperty(this, BRAND, { value: true });
  }

  // An app's bundle may hold its own copy of this class.
  static override [Symbol.hasInstance](value: unknown): value is MilepostError {
    return typeof value === "object" && value !== null && BRAND in value;
  }
}

export const hasCode = (error: unknown, ...codes: ErrorCode[]): error is MilepostError =>
  error instanceof MilepostError && codes.includes(error.code);

/** Whether an error may be gone at the next try: it is the store's or the network's, and no refusal of ours. */
export const isPassing = (error: unknown): boolean => !(error instanceof MilepostError) || error.code === "unavailable";

export const messageOf = (error: unknown): string => causeOf(error, 0).message;

/** A user's name inside a message: quoted, and short whatever was sent. */
export const quote = (name: string): string => JSON.stringify(name.length > 200 ? `${name.slice(0, 200)}…` : name);
