import { randomUUID } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { ACCOUNT, type Loose } from "../cdk/template.ts";
import type { Site } from "./executions.ts";
import { jwtVerdict } from "./jwt-authorizer.ts";

export const CALLER = `arn:aws:iam::${ACCOUNT}:user/operator`;

/** The template's HTTP API: it matches a route, adds what its authorizer would, and sends a payload 2.0 event. */
export function gatewayOf({ template, lambdaAt }: Pick<Site, "template" | "lambdaAt">) {
  const [{ IntegrationUri }] = template.all("ApiGatewayV2::Integration");
  const [{ CorsConfiguration: cors }] = template.all("ApiGatewayV2::Api");
  const [jwtAuthorizer] = template.all("ApiGatewayV2::Authorizer");
  const routes = template.all("ApiGatewayV2::Route").map((route) => ({
    ...route,
    pattern: new RegExp(
      `^${route.RouteKey.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)").replace(/\{(\w+)\+\}/, "(?<$1>.*)")}$`,
    ),
  }));

  /** Only an origin that is spelt exactly as in the template gets these headers. */
  function corsHeaders(origin: string | undefined, more: Record<string, string[]>) {
    const allowed = origin && cors?.AllowOrigins.find((each) => each === origin || each === "*");
    const named = Object.entries({ "allow-origin": [allowed], ...more });
    return allowed ? Object.fromEntries(named.map(([name, list]) => [`access-control-${name}`, list.join(",")])) : {};
  }

  /** What the route's authorizer tells the function, or the status with which it refuses. */
  function verdictOn(route: Loose, headers: Loose, signed: boolean): Loose {
    if (route.AuthorizationType === "JWT") return jwtVerdict(jwtAuthorizer, route, headers.authorization);
    if (route.AuthorizationType !== "AWS_IAM") return undefined;
    return signed ? { iam: { accountId: ACCOUNT, userArn: CALLER, userId: "AIDAEXAMPLE" } } : 403;
  }

  /** `target` is sent as it is spelt, with no dot segment resolved. */
  async function send(method: string, target: string, { headers = {}, body = "", signed = true }: Loose = {}) {
    const [path, rawQueryString = ""] = target.split("?");
    const route = routes.find(({ pattern }) => pattern.test(`${method} ${path}`));
    if (!route && cors && method === "OPTIONS") {
      const allowed = { "allow-methods": cors.AllowMethods, "allow-headers": cors.AllowHeaders };
      return new Response(null, { status: 204, headers: corsHeaders(headers.origin, allowed) });
    }
    // The docs promise CORS headers only on the function's replies, so the gateway's own have none here.
    if (!route) return Response.json({ message: "Not Found" }, { status: 404 });
    const authorizer = verdictOn(route, headers, signed);
    if (typeof authorizer === "number")
      return Response.json({ message: STATUS_CODES[authorizer] }, { status: authorizer });
    const groups = Object.entries<string>(route.pattern.exec(`${method} ${path}`).groups ?? {});
    const isBase64Encoded = body !== "" && !/json/.test(headers["content-type"]);
    const rawPath = decodeURIComponent(path);
    const { result, error } = await lambdaAt(IntegrationUri).invoke({
      version: "2.0",
      routeKey: route.RouteKey,
      rawPath,
      rawQueryString,
      headers: { host: "api.example.com", ...headers },
      ...(rawQueryString && { queryStringParameters: Object.fromEntries(new URLSearchParams(rawQueryString)) }),
      ...(groups.length > 0 && {
        pathParameters: Object.fromEntries(groups.map(([name, value]) => [name, decodeURIComponent(value)])),
      }),
      requestContext: {
        accountId: ACCOUNT,
        domainName: "api.example.com",
        http: { method, path: rawPath, protocol: "HTTP/1.1", sourceIp: "127.0.0.1", userAgent: "rehearsal" },
        requestId: randomUUID(),
        routeKey: route.RouteKey,
        stage: "$default",
        ...(authorizer && { authorizer }),
      },
      ...(body && { body: isBase64Encoded ? Buffer.from(body).toString("base64") : body }),
      isBase64Encoded,
    });
    if (error) return Response.json({ message: "Internal Server Error", error }, { status: 500 });
    const content = result.body ? Buffer.from(result.body, result.isBase64Encoded ? "base64" : "utf8") : null;
    const added = corsHeaders(headers.origin, { "expose-headers": cors?.ExposeHeaders });
    return new Response(content, { status: result.statusCode, headers: { ...result.headers, ...added } });
  }

  const fetchAs =
    (signed: boolean): typeof fetch =>
    async (input, init) => {
      const request = new Request(input, init);
      const { pathname, search } = new URL(request.url);
      const headers = Object.fromEntries(request.headers);
      return send(request.method, pathname + search, { headers, body: await request.text(), signed });
    };

  return { send, signed: fetchAs(true), anonymous: fetchAs(false) };
}
