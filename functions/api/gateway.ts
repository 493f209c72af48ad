/** The API behind API Gateway (HTTP API, payload 2.0). */

import { ENDPOINTS } from "../../shared/api/endpoints.ts";
import type { Right } from "../../shared/api/routes.ts";
import { TRAILING_SLASH } from "../../shared/api/routes.ts";
import { MilepostError } from "../../shared/base/errors.ts";
import type { Operations } from "../../shared/engine/operations/index.ts";
import type { Observer } from "../../shared/engine/ports/observer.ts";
import type { Call, Reply } from "./call.ts";
import { narrowed } from "./end-user.ts";
import { base64Size, fits, REPLY_BYTES } from "./fit.ts";
import { type Authorizer, callerIn, type GatewayAuth, rightsOf } from "./gateway-auth.ts";
import { checkBodySize } from "./input.ts";
import { noRoute, problem } from "./problem.ts";
import { serve } from "./serve.ts";

export interface GatewayOptions {
  readonly operations: Operations;
  readonly observer?: Observer;
  readonly auth: GatewayAuth;
}

/** `rawPath` is left out on purpose: it arrives decoded, so a public route's can be spelt like a private one's. */
export interface GatewayEvent {
  readonly routeKey: string;
  readonly pathParameters?: Readonly<Record<string, string | undefined>>;
  readonly rawQueryString?: string;
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: string;
  readonly isBase64Encoded?: boolean;
  readonly requestContext: { readonly domainName: string; readonly authorizer?: Authorizer };
}

export interface GatewayResult {
  readonly statusCode: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
  readonly isBase64Encoded: boolean;
}

/** Base64 takes less room than escaping where a body is full of quotes. The gateway decodes it. */
export function resultOf({ status: statusCode, headers, body = "" }: Reply): GatewayResult {
  const text = body as string;
  const room = REPLY_BYTES + 100_000;
  if (fits(text, room)) return { statusCode, headers, body: text, isBase64Encoded: false };
  if (base64Size(text) <= room)
    return { statusCode, headers, body: Buffer.from(text).toString("base64"), isBase64Encoded: true };
  return resultOf(problem(new MilepostError("too_large", "The answer is over Lambda's limit of 6 MB.")));
}

export function createGatewayHandler(options: GatewayOptions): (event: GatewayEvent) => Promise<GatewayResult> {
  const { operations, observer, auth } = options;
  return async (event) => {
    const endpoint = ENDPOINTS.find(
      ({ route }) => route === event.routeKey || route + TRAILING_SLASH === event.routeKey,
    );
    if (!endpoint || event.pathParameters?.rest) return resultOf(noRoute());
    const authorizer = event.requestContext?.authorizer;
    const header: Call["header"] = (name) => event.headers?.[name];
    const answer = await serve(endpoint, {
      operations,
      observer,
      params: event.pathParameters ?? {},
      search: new URLSearchParams(event.rawQueryString),
      header,
      async bytes() {
        const bytes = Buffer.from(event.body ?? "", event.isBase64Encoded ? "base64" : "utf8");
        checkBodySize(bytes.length);
        return bytes;
      },
      caller: async () => narrowed(callerIn(auth, authorizer, endpoint.right as Right), header),
      mayRead: rightsOf(auth, authorizer).includes("read"),
      origin: `https://${event.requestContext?.domainName}`,
      receivedAt: Date.now(),
      canStream: false,
    });
    return resultOf(endpoint.method === "HEAD" ? { ...answer, body: undefined } : answer);
  };
}
