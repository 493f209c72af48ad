import { Duration, RemovalPolicy, type Stack } from "aws-cdk-lib";
import { SnsAction } from "aws-cdk-lib/aws-cloudwatch-actions";
import { Vpc } from "aws-cdk-lib/aws-ec2";
import { EventBus } from "aws-cdk-lib/aws-events";
import { Key } from "aws-cdk-lib/aws-kms";
import { RetentionDays } from "aws-cdk-lib/aws-logs";
import { Topic } from "aws-cdk-lib/aws-sns";
import { addWorkflows } from "../rehearsal/stack.ts";

/** With nearly every prop away from its default. */
export const addEverything = (stack: Stack) =>
  addWorkflows(stack, {
    nodeFunction: { environment: { STAGE: "live" }, memorySize: 2048, reservedConcurrentExecutions: 50 },
    functions: { vault: { vpc: new Vpc(stack, "Vpc", { maxAzs: 1 }), timeout: Duration.minutes(6) } },
    jwt: { issuer: "https://id.example.com", audience: ["app"], identityClaim: "email", scopes: { admin: "root" } },
    cors: { origins: ["https://app.example.com"] },
    publicUrl: "https://workflows.example.com/v1/",
    approvalThrottle: { rateLimit: 3, burstLimit: 4 },
    callbackThrottle: { rateLimit: 5, burstLimit: 6 },
    eventBus: new EventBus(stack, "Bus"),
    shards: 16,
    engineMemorySize: 1536,
    engineConcurrency: { dispatcher: 100, api: 20, trigger: 10, sweeper: 2 },
    eventSource: "shop.workflows",
    encryptionKey: new Key(stack, "Key"),
    removalPolicy: RemovalPolicy.DESTROY,
    logRetention: RetentionDays.ONE_WEEK,
    alarmAction: new SnsAction(new Topic(stack, "Pager")),
  });
