import type { Stack } from "aws-cdk-lib";
import { Milepost } from "../../cdk/index.ts";
import { chatTransport } from "../../shared/ai/client/index.ts";
import { createClient } from "../../shared/client/index.ts";
import { startCloud } from "./cloud.ts";
import { tokenWith } from "./jwt-authorizer.ts";

const jwt = { issuer: "https://id.example.com", audience: ["app"], endUsers: true };

/** Deploys an app whose agent is called `support`, and connects an end user to it through the gateway. */
export async function startChatCloud(stack: Stack, app: string) {
  new Milepost(stack, "Workflows", { app, jwt });
  const cloud = await startCloud(stack);
  const token = tokenWith({ iss: jwt.issuer, aud: "app", sub: "ann", scope: "openid" });
  const client = createClient({ url: "http://127.0.0.1:9", token, fetch: cloud.gateway.anonymous });
  return { cloud, transport: chatTransport({ client, graph: "support" }) };
}
