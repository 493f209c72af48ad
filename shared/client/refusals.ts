import type { Problem } from "../api/replies.ts";
import { ERROR_STATUS, type ErrorCode, hasCode, MilepostError, messageOf, quote } from "../base/errors.ts";

/** What it means when something in front of Milepost answers, such as API Gateway. */
const GATEWAY: Readonly<Record<number, [ErrorCode, string]>> = {
  401: ["unauthenticated", "Send a valid bearer token that has not expired."],
  403: [
    "forbidden",
    "Sign the request with AWS credentials that may invoke this route, or send a token with the route's scope.",
  ],
  413: ["too_large", "Send a smaller request."],
  429: ["unavailable", "It is throttling requests. Try again later."],
};

export async function refusalOf(response: Response, origin: string): Promise<MilepostError> {
  const { status } = response;
  const body: Partial<Problem & { message: string }> | null = await response.json().catch(() => null);
  if (body?.code && typeof body.detail === "string" && response.headers.get("content-type")?.includes("problem+json")) {
    return new MilepostError(body.code, body.detail, { issues: body.issues, runId: body.runId });
  }
  const [code, advice]: [ErrorCode, string] =
    GATEWAY[status] ??
    (status >= 500 ? ["unavailable", "Try again later."] : ["not_found", "Check that this is Milepost's address."]);
  const said = typeof body?.message === "string" ? ` (${body.message.slice(0, 200)})` : "";
  return new MilepostError(code, `${origin} answered ${status}${said}. ${advice}`);
}

/** Names only the origin, since a path or a query may hold a token. */
export function unreachable(error: unknown, origin: string): MilepostError {
  if (error instanceof MilepostError) return error;
  const { cause } = (error ?? {}) as { cause?: { code?: string } };
  const why = cause?.code ?? messageOf(cause ?? error);
  const message = `Cannot reach Milepost at ${origin} (${why}). Check the address, and that the server is running.`;
  return new MilepostError("unavailable", message, { cause: error });
}

export const mayPass = (error: unknown): boolean =>
  error instanceof MilepostError &&
  ERROR_STATUS[error.code] >= 500 &&
  !hasCode(error, "unsupported_format", "run_damaged");

/** For `catch`: gives nothing for these refusals, and throws any other. */
export const unless =
  (...codes: ErrorCode[]) =>
  (error: unknown): undefined => {
    if (!hasCode(error, ...codes)) throw error;
  };

/** The run may be going on, and a caller who does not learn its id would start another. */
export function withRunId(error: unknown, runId: string | undefined): unknown {
  if (!(error instanceof MilepostError) || runId === undefined) return error;
  const message = `${error.message} If the request was stored, its run is ${quote(runId)}.`;
  return new MilepostError(error.code, message, { cause: error.cause, runId });
}
