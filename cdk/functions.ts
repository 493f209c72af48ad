import { Duration, RemovalPolicy, Stack } from "aws-cdk-lib";
import { Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import {
  Architecture,
  Function as LambdaFunction,
  LoggingFormat,
  RecursiveLoop,
  Runtime,
  SystemLogLevel,
} from "aws-cdk-lib/aws-lambda";
import { LogGroup, RetentionDays } from "aws-cdk-lib/aws-logs";
import { Construct } from "constructs";
import { SETTING_PREFIX, type Settings } from "../functions/lambda/environment.ts";
import { Shards } from "../shared/adapters/dynamo/shards.ts";
import { allow, grantResults, grantStorage, type Kind, RESULTS, type Storage } from "./access.ts";
import { acknowledge } from "./acknowledge.ts";
import { codeOf } from "./bundles.ts";
import type { MilepostProps, NodeFunctionProps } from "./props.ts";

/** Lambda's cap. */
export const LONGEST_TIMEOUT: Duration = Duration.minutes(15);
const MEMORY_MB = 1024;
/** The dispatcher mostly waits, and is billed for its memory meanwhile. */
const DISPATCHER_MEMORY_MB = 512;
/**
 * These call each other in loops, as a run goes from step to step, starts a child, or passes a pool's slot to the next
 * run. Lambda would stop each loop at about 16 turns.
 */
const IN_LOOPS: readonly Kind[] = ["dispatcher", "node", "trigger"];
/** Lambda's own three lines for each call are most of what the engine's functions would log. */
const QUIET_LOGS = { loggingFormat: LoggingFormat.JSON, systemLogLevelV2: SystemLogLevel.WARN };

const VPC_ACTIONS = [
  "ec2:CreateNetworkInterface",
  "ec2:DescribeNetworkInterfaces",
  "ec2:DescribeSubnets",
  "ec2:DeleteNetworkInterface",
  "ec2:AssignPrivateIpAddresses",
  "ec2:UnassignPrivateIpAddresses",
];

/** What the functions of one deployment have in common. */
export interface Site {
  readonly scope: Construct;
  readonly props: MilepostProps;
  readonly deployment: string;
  readonly storage: Storage;
}

export function createLogGroup(scope: Construct, id: string, props: MilepostProps, logGroupName?: string): LogGroup {
  const { logRetention: retention = RetentionDays.THREE_MONTHS, removalPolicy = RemovalPolicy.RETAIN } = props;
  // A named group that outlived the rollback of its own creation would fail every later try at that deploy.
  const freesName = logGroupName !== undefined && removalPolicy === RemovalPolicy.RETAIN;
  return new LogGroup(scope, id, {
    logGroupName,
    retention,
    removalPolicy: freesName ? RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE : removalPolicy,
  });
}

export function configure(lambda: LambdaFunction, settings: Partial<Settings>): void {
  for (const [name, value] of Object.entries(settings)) {
    lambda.addEnvironment(SETTING_PREFIX + name, Stack.of(lambda).toJsonString(value));
  }
}

/** Whether a node function goes on alone with a slow attempt. It must be able to wake the dispatcher afterwards. */
export const detaches = ({ vpc, reachesLambda = !vpc }: NodeFunctionProps): boolean => reachesLambda;

const memoryOf = (kind: Kind, { engineMemorySize }: MilepostProps): number =>
  kind === "node" ? MEMORY_MB : (engineMemorySize ?? (kind === "dispatcher" ? DISPATCHER_MEMORY_MB : MEMORY_MB));

/** A function with a role and a log group of its own, and with its kind's access to the store. */
export function createFunction(site: Site, id: string, kind: Kind, options: NodeFunctionProps): LambdaFunction {
  const { props, storage } = site;
  const { vpc, environment, timeout = LONGEST_TIMEOUT } = options;
  const scope = new Construct(site.scope, id);
  const role = new Role(scope, "Role", { assumedBy: new ServicePrincipal("lambda.amazonaws.com") });
  const logGroup = createLogGroup(scope, "Logs", props);
  allow(role, ["logs:CreateLogStream", "logs:PutLogEvents"], [logGroup.logGroupArn]);
  grantStorage(role, kind, storage);
  const bucketId = Stack.of(scope).resolve(storage.bucket.bucketName).Ref;
  acknowledge(role, { [`IAM5[Resource::<${bucketId}.Arn>/*]`]: "Each run's values have keys of their own." });
  if (kind === "node" && detaches(options)) {
    grantResults(role, storage);
    acknowledge(role, { [`IAM5[Resource::<${bucketId}.Arn>/${RESULTS}]`]: "Each result has a key of its own." });
  }
  if (vpc) {
    allow(role, VPC_ACTIONS, ["*"]);
    acknowledge(role, { "IAM5[Resource::*]": "Lambda needs these EC2 actions on every resource to join a VPC." });
  }
  const lambda = new LambdaFunction(scope, "Function", {
    description: `Milepost ${kind} of ${site.deployment}`,
    runtime: Runtime.NODEJS_24_X,
    architecture: Architecture.ARM_64,
    code: codeOf(props, kind),
    handler: "index.handler",
    layers: props.bundling?.layers?.slice(),
    role,
    logGroup,
    timeout,
    memorySize: options.memorySize ?? memoryOf(kind, props),
    recursiveLoop: IN_LOOPS.includes(kind) ? RecursiveLoop.ALLOW : undefined,
    ...(kind !== "node" && QUIET_LOGS),
    // Reading source maps slows a cold start, so only the function that runs the user's nodes does it.
    environment: { ...(kind === "node" && { NODE_OPTIONS: "--enable-source-maps" }), ...environment },
    reservedConcurrentExecutions: options.reservedConcurrentExecutions,
    vpc,
    vpcSubnets: options.vpcSubnets,
    securityGroups: options.securityGroups,
  });
  acknowledge(lambda, { L1: "Milepost pins the runtime that it supports." });
  configure(lambda, {
    DEPLOYMENT: site.deployment,
    TABLE: storage.table.tableName,
    BUCKET: storage.bucket.bucketName,
    SHARDS: new Shards(props.shards).count,
  });
  return lambda;
}
