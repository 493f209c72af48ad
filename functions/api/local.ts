/** The API on a long-lived server, routed by path. */
import { Hono } from "hono";
import { ENDPOINTS } from "../../shared/api/endpoints.ts";
import type { Operations } from "../../shared/engine/operations/index.ts";
import type { Observer } from "../../shared/engine/ports/observer.ts";
import type { Call } from "./call.ts";
import { narrowed } from "./end-user.ts";
import { noRoute } from "./problem.ts";
import { serve } from "./serve.ts";
import { Upload } from "./upload.ts";

export interface ApiOptions {
  readonly operations: Operations;
  readonly observer?: Observer;
  /** The name of whoever calls a private route, for the history and for approvers. A `MilepostError` refuses them. */
  readonly callerOf?: (request: Request) => string | undefined | Promise<string | undefined>;
}

export function createApi({ operations, observer, callerOf }: ApiOptions): Hono {
  const app = new Hono();
  for (const endpoint of ENDPOINTS) {
    const [method, path] = endpoint.route.split(" ") as [string, string];
    // Hono answers HEAD from the GET route.
    if (method === "HEAD") continue;
    const pattern = path.replaceAll(/\{(\w+)\}/g, ":$1");
    // Mail programs and people add a slash to a link.
    app.on(method, endpoint.right === "public" ? [pattern, `${pattern}/`] : [pattern], async ({ req }) => {
      const { origin, searchParams } = new URL(req.url);
      const upload = new Upload(req.raw);
      const header: Call["header"] = (name) => req.header(name);
      const answer = await serve(endpoint, {
        operations,
        observer,
        params: req.param(),
        search: searchParams,
        header,
        bytes: () => upload.bytes(),
        async caller() {
          const id = await callerOf?.(req.raw);
          return narrowed(id ? { id, via: "api" } : { via: "api" }, header);
        },
        mayRead: true,
        origin,
        receivedAt: Date.now(),
        canStream: true,
        signal: req.raw.signal,
      });
      return upload.respond(answer);
    });
  }
  return app.notFound(({ req }) => new Upload(req.raw).respond(noRoute()));
}
