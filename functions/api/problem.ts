import type { Problem } from "../../shared/api/replies.ts";
import { ROUTES } from "../../shared/api/routes.ts";
import { ERROR_STATUS, MilepostError } from "../../shared/base/errors.ts";
import type { Observer } from "../../shared/engine/ports/observer.ts";
import { type Reply, reply } from "./call.ts";

const { STATUS_CODES } = process.getBuiltinModule("node:http");

/** The AWS SDK's and the network's names for what a second try may not meet. */
const PASSING = /Throttl|Throughput|RequestLimit|TooManyRequests|SlowDown|Unavailable|Timeout|ECONN|ETIMEDOUT|EPIPE/;

/** What the caller may be told. A fault is logged by its name alone, since a message may hold state or a token. */
export function refusalFor(error: unknown, route: string, observer?: Observer): MilepostError {
  const isOurs = error instanceof MilepostError;
  if (isOurs && ERROR_STATUS[error.code] < 500) return error;
  const { name, code } = (error ?? {}) as { name?: string; code?: string };
  observer?.log("error", "Request failed", { route, error: name, code });
  if (isOurs && error.code !== "internal") return error;
  return PASSING.test(`${name} ${code}`)
    ? new MilepostError("unavailable", "The store is busy or out of reach. Try again.")
    : new MilepostError("internal", "The request failed on the server, whose log names the fault.");
}

export function problem({ code, message, issues, runId }: MilepostError): Reply {
  const status = ERROR_STATUS[code];
  const body: Problem = { title: STATUS_CODES[status] as string, status, code, detail: message, issues, runId };
  return reply(status, "application/problem+json", JSON.stringify(body), status === 503 ? { "retry-after": "1" } : {});
}

export function noRoute(): Reply {
  const message = `No route has this method and path. The routes: ${Object.keys(ROUTES).join(", ")}.`;
  return problem(new MilepostError("not_found", message));
}

/** For a host's own routes and guards. */
export function problemResponse(error: unknown, observer?: Observer): Response {
  const { body, ...init } = problem(refusalFor(error, "host", observer));
  return new Response(body, init);
}
