import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { createApi } from "../../functions/api/index.ts";
import { checkBodySize, parseJson } from "../../functions/api/input.ts";
import { createTriggerHandler } from "../../functions/trigger/index.ts";
import type { App } from "../../shared/engine/app.ts";
import type { Operations } from "../../shared/engine/operations.ts";
import { LIMITS } from "../../shared/graph/limits.ts";
import { consoleRoutes } from "../console/routes.ts";
import { problemResponse } from "./listen.ts";
import { faultReporter as observer } from "./report.ts";

/** A header holds only ASCII, so other names come percent-encoded. */
function callerOf(request: Request): string | undefined {
  const name = request.headers.get("x-milepost-user") || undefined;
  try {
    return name && decodeURIComponent(name);
  } catch {
    return name;
  }
}

const limit = bodyLimit({ maxSize: LIMITS.payloadBytes, onError: () => checkBodySize(Infinity) as never });

export function routesOf(app: App, operations: Operations): Hono {
  const api = createApi({ operations, observer, callerOf });
  const trigger = createTriggerHandler({ app, operations });
  return new Hono()
    .route("/", consoleRoutes())
    .post("/_dev/trigger", limit, async ({ req }) =>
      Response.json((await trigger(parseJson(new Uint8Array(await req.arrayBuffer())))) ?? null),
    )
    .all("*", ({ req }) => api.fetch(req.raw))
    .onError((error) => problemResponse(error, observer));
}
