/** Opens the API, and nothing else that the host serves, to the pages of the origins that `--origin` names. */
import { CORS } from "../../shared/api/cors.ts";
import { ROUTES } from "../../shared/api/routes.ts";

const firstSegment = (path: string): string | undefined => path.split("/")[1];

/** The console's routes and `/_dev` start with none of these. */
const API_SEGMENTS = new Set(Object.keys(ROUTES).map(firstSegment));

export const isForApi = ({ url }: Request): boolean => API_SEGMENTS.has(firstSegment(new URL(url).pathname));

export const isPreflight = ({ method, headers }: Request): boolean =>
  method === "OPTIONS" && headers.has("access-control-request-method");

export function preflightResponse(): Response {
  const headers = {
    "access-control-allow-methods": CORS.methods.join(","),
    "access-control-allow-headers": [...CORS.requestHeaders, "x-milepost-user"].join(","),
    "access-control-max-age": String(CORS.maxAgeSeconds),
  };
  return new Response(null, { status: 204, headers });
}

export function readableBy(origin: string, response: Response): Response {
  response.headers.set("access-control-allow-origin", origin);
  response.headers.set("access-control-expose-headers", CORS.replyHeaders.join(","));
  response.headers.append("vary", "origin");
  return response;
}
