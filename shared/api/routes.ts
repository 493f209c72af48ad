export const RIGHTS = ["read", "start", "resume", "signal", "cancel", "admin"] as const;
export type Right = (typeof RIGHTS)[number];

/** Every route, by its API Gateway route key, with the right that it needs. What can get round an approver is admin. */
export const ROUTES = {
  "POST /graphs/{graph}/runs": "start",
  "GET /runs": "read",
  "GET /runs/{id}": "read",
  "GET /runs/{id}/events": "read",
  "GET /runs/{id}/state": "read",
  "GET /runs/{id}/export": "read",
  "GET /inbox": "read",
  "GET /graphs": "read",
  "GET /graphs/{graph}": "read",
  "GET /shapes/{hash}": "read",
  "GET /openapi.json": "read",
  "GET /spec.schema.json": "read",
  "POST /runs/{id}/resume": "resume",
  "POST /runs/{id}/signals/{name}": "signal",
  "POST /runs/{id}/cancel": "cancel",
  "POST /runs/{id}/links": "admin",
  "POST /runs/{id}/redrive": "admin",
  "POST /runs/{id}/fork": "admin",
  "DELETE /runs/{id}": "admin",
  "POST /graphs": "admin",
  "GET /approve/{token}": "public",
  "HEAD /approve/{token}": "public",
  "POST /approve/{token}": "public",
} as const satisfies Record<string, Right | "public">;

export type RouteKey = keyof typeof ROUTES;
