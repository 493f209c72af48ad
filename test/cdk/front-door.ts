import type { Stack } from "aws-cdk-lib";
import { createGatewayHandler, type GatewayOptions } from "../../functions/api/index.ts";
import { gatewayOf } from "../rehearsal/gateway.ts";
import { deployed, type Loose } from "./template.ts";

/** A stack's HTTP API, in front of the API's handler in this process, which has the settings that the stack gives it. */
export function frontDoorOf(stack: Stack, operations: GatewayOptions["operations"]) {
  const template = deployed(stack);
  const auth = JSON.parse(template.lambda("Api").Environment.Variables.MILEPOST_AUTH);
  const handle = createGatewayHandler({ operations, auth });
  const lambda: Loose = { invoke: async (event) => ({ result: await handle(event) }) };
  return { template, auth, ...gatewayOf({ template, lambdaAt: () => lambda }) };
}
