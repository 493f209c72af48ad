import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { problemResponse } from "../../functions/api/problem.ts";
import { MilepostError, messageOf } from "../../shared/base/errors.ts";
import { isForApi, isPreflight, preflightResponse, readableBy } from "./cors.ts";

export interface Listener {
  readonly url: string;
  close(): Promise<void>;
}

const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

/** Refuses what a web page sends under its own name, after pointing that at this machine. */
function checkHost({ headers }: Request): void {
  if (LOOPBACK.test(headers.get("host")?.toLowerCase() ?? "")) return;
  throw new MilepostError("forbidden", "The Host header names another machine. Use 127.0.0.1 or localhost.");
}

/** Refuses what a web page sends from another site. */
function checkOwnPage({ headers, url }: Request, advice: string): void {
  const origin = headers.get("origin");
  // The approval page sends no referrer, so a browser hides the origin of its form. The token is the proof there.
  const isApproval = origin === "null" && /^\/approve\/[\w-]+\/?$/.test(new URL(url).pathname);
  if (origin === null || origin === `http://${headers.get("host")?.toLowerCase()}` || isApproval) return;
  throw new MilepostError("forbidden", `The Origin header names another site. ${advice}`);
}

function refusal(port: number, cause: NodeJS.ErrnoException): MilepostError {
  const reason =
    cause.code === "EADDRINUSE" ? "is in use by another program" : `cannot be opened (${messageOf(cause)})`;
  return new MilepostError("unavailable", `Port ${port} ${reason}. Choose another with --port.`, { cause });
}

/** Serves this machine only. Port 0 picks a free one. The pages of `origins` may call the API. */
export async function listen(
  port: number,
  fetch: (request: Request) => Response | Promise<Response>,
  origins?: readonly string[],
): Promise<Listener> {
  async function respond(request: Request, isAllowed: boolean): Promise<Response> {
    checkHost(request);
    if (isAllowed) return isPreflight(request) ? preflightResponse() : fetch(request);
    const mayBeAllowed = origins && isForApi(request);
    checkOwnPage(request, mayBeAllowed ? "Allow it with --origin." : "Only this host's pages may call it.");
    return fetch(request);
  }
  async function answer(request: Request): Promise<Response> {
    const origin = origins?.find((each) => each === request.headers.get("origin") && isForApi(request));
    const response = await respond(request, origin !== undefined).catch(problemResponse);
    return origin ? readableBy(origin, response) : response;
  }
  // Routers and inline nodes share this thread, and must keep Node's own Request and Response.
  const server = createServer(getRequestListener(answer, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    throw refusal(port, error as Error);
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      if (!server.listening) return;
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
