export { createGatewayHandler, type GatewayEvent, type GatewayOptions, type GatewayResult } from "./gateway.ts";
export type { GatewayAuth } from "./gateway-auth.ts";
export { type ApiOptions, createApi } from "./local.ts";
export { problemResponse } from "./problem.ts";
export { readJson } from "./upload.ts";
