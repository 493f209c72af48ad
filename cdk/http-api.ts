import { AccessLogFormat } from "aws-cdk-lib/aws-apigateway";
import {
  type CfnRoute,
  type CfnStage,
  HttpApi,
  type HttpMethod,
  HttpStage,
  LogGroupLogDestination,
} from "aws-cdk-lib/aws-apigatewayv2";
import { HttpIamAuthorizer, HttpJwtAuthorizer } from "aws-cdk-lib/aws-apigatewayv2-authorizers";
import { HttpLambdaIntegration } from "aws-cdk-lib/aws-apigatewayv2-integrations";
import type { IFunction } from "aws-cdk-lib/aws-lambda";
import type { Construct } from "constructs";
import { isCallback, ROUTES, TRAILING_SLASH } from "../shared/api/routes.ts";
import { acknowledge } from "./acknowledge.ts";
import { apiCors } from "./cors.ts";
import { createLogGroup } from "./functions.ts";
import { routeScopes } from "./jwt.ts";
import type { MilepostProps } from "./props.ts";

/** No path, query or header: a link's token is in its path. */
const ACCESS_LOG = {
  requestId: "$context.requestId",
  time: "$context.requestTime",
  route: "$context.routeKey",
  status: "$context.status",
  ms: "$context.responseLatency",
  ip: "$context.identity.sourceIp",
  caller: "$context.identity.userArn",
  error: "$context.error.responseType",
};

/** It refers to no function, so any function may know its URL. */
export function createApi(scope: Construct, deployment: string, props: MilepostProps): [HttpApi, HttpStage] {
  const corsPreflight = props.cors && apiCors(props.cors);
  const httpApi = new HttpApi(scope, "HttpApi", { apiName: deployment, createDefaultStage: false, corsPreflight });
  // Stacks from before the named group have logs in this one, and naming it or leaving it out could delete them.
  createLogGroup(scope, "AccessLogs", props);
  // Without the prefix, each group lengthens a policy that the whole Region shares, until deploys fail. The API's id
  // keeps the name apart from a group that a deleted stack left behind.
  const logs = createLogGroup(scope, "ApiAccessLogs", props, `/aws/vendedlogs/${deployment}/${httpApi.apiId}`);
  const stage = new HttpStage(scope, "Stage", {
    httpApi,
    autoDeploy: true,
    accessLogSettings: {
      destination: new LogGroupLogDestination(logs),
      format: AccessLogFormat.custom(JSON.stringify(ACCESS_LOG)),
    },
  });
  return [httpApi, stage];
}

export function addRoutes(api: HttpApi, stage: HttpStage, handler: IFunction, props: MilepostProps): void {
  const {
    jwt,
    approvalThrottle = { rateLimit: 10, burstLimit: 20 },
    callbackThrottle = { rateLimit: 50, burstLimit: 100 },
  } = props;
  const authorizer = jwt
    ? new HttpJwtAuthorizer("Jwt", jwt.issuer, { jwtAudience: [...jwt.audience] })
    : new HttpIamAuthorizer();
  const integration = new HttpLambdaIntegration("Integration", handler, { scopePermissionToRoute: false });
  const throttles: Record<string, object> = {};
  const links = Object.keys(ROUTES).filter((key) => ROUTES[key] === "public" && !isCallback(key));
  const slashed = links.map((key) => [key + TRAILING_SLASH, "public"] as const);
  for (const [routeKey, right] of [...Object.entries(ROUTES), ...slashed]) {
    const [method, path] = routeKey.split(" ") as [HttpMethod, string];
    const isPrivate = right !== "public";
    const routes = api.addRoutes({ path, methods: [method], integration, ...(isPrivate && { authorizer }) });
    if (isPrivate) {
      // CDK would leave out an empty list, and an update to a route may keep what the template leaves out.
      for (const { node } of routes)
        (node.defaultChild as CfnRoute).authorizationScopes = jwt && routeScopes(jwt, right);
      continue;
    }
    const { rateLimit, burstLimit } = isCallback(routeKey) ? callbackThrottle : approvalThrottle;
    throttles[routeKey] = { ThrottlingRateLimit: rateLimit, ThrottlingBurstLimit: burstLimit };
    for (const route of routes) {
      // A stage refuses settings for a route that does not exist yet.
      stage.node.addDependency(route.node.defaultChild as Construct);
      acknowledge(route, {
        APIG4: "An approval link or a callback URL is its own credential, and the route is throttled.",
      });
    }
  }
  (stage.node.defaultChild as CfnStage).routeSettings = throttles;
}
