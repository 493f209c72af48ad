import type { Duration, RemovalPolicy } from "aws-cdk-lib";
import type { IAlarmAction } from "aws-cdk-lib/aws-cloudwatch";
import type { ISecurityGroup, IVpc, SubnetSelection } from "aws-cdk-lib/aws-ec2";
import type { EventPattern, IEventBus, Schedule } from "aws-cdk-lib/aws-events";
import type { IKey } from "aws-cdk-lib/aws-kms";
import type { ILayerVersion } from "aws-cdk-lib/aws-lambda";
import type { RetentionDays } from "aws-cdk-lib/aws-logs";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import type { Right } from "../shared/api/routes.ts";

export interface NodeFunctionProps {
  /** @default none */
  readonly environment?: Readonly<Record<string, string>>;
  /** In MB. @default 1024 */
  readonly memorySize?: number;
  /** It must pass the `timeoutMs` of each of its nodes by 20 seconds. @default 15 minutes */
  readonly timeout?: Duration;
  /** Its subnets must reach DynamoDB and S3. @default no VPC */
  readonly vpc?: IVpc;
  /**
   * Whether its subnets also reach Lambda's API, through a NAT gateway or an interface endpoint. If they do not, the
   * dispatcher waits for each of its nodes, and is billed meanwhile.
   * @default false in a VPC, and otherwise true
   */
  readonly reachesLambda?: boolean;
  /** @default the private subnets */
  readonly vpcSubnets?: SubnetSelection;
  /** @default a new group that allows all outbound traffic */
  readonly securityGroups?: ISecurityGroup[];
  /** Nodes past this number wait their turn, and spend no attempt. @default the account's shared limit */
  readonly reservedConcurrentExecutions?: number;
}

/** Each number is both kept free for its function and the most that it may use. */
export interface EngineConcurrency {
  /** One for each run that is moving, unless it only waits for slow nodes. Runs past this number wait their turn. */
  readonly dispatcher?: number;
  /** One for each request in progress. Requests past this number fail. */
  readonly api?: number;
  /** At least two for each queue. Events past this number wait their turn. */
  readonly trigger?: number;
  /** Two are enough, since a sweep overlaps only the next one. */
  readonly sweeper?: number;
}

export interface BundlingProps {
  /** Packages to leave out of the bundles, such as native modules. @default everything is bundled */
  readonly externalModules?: readonly string[];
  /** Layers that hold those packages. Every function gets them, since every function loads the app. @default none */
  readonly layers?: readonly ILayerVersion[];
}

export interface JwtProps {
  /** The `iss` of the tokens: an HTTPS URL with OpenID discovery. */
  readonly issuer: string;
  /** What a token's `aud` may be, or its `client_id` if it has no `aud`. */
  readonly audience: readonly string[];
  /** The claim that names the caller in history and in lists of approvers. @default "sub" */
  readonly identityClaim?: string;
  /** The scope that each right needs. @default "milepost/RIGHT", such as "milepost/read" */
  readonly scopes?: Readonly<Partial<Record<Right, string>>>;
  /** The rights of the members of each Cognito group, as in `{ finance: ["read", "resume"] }`. @default none */
  readonly cognitoGroups?: Readonly<Record<string, readonly Right[]>>;
  /**
   * Lets in a token that has no right as an end user, named by its `sub`. They reach only their own runs, of the graphs
   * that declare `endUsers`.
   * @default false
   */
  readonly endUsers?: boolean;
}

export interface CorsProps {
  /** The origins of the web pages that may call the API, such as "https://app.example.com", or "*" for all. */
  readonly origins: readonly string[];
}

export type TriggerSource =
  | { readonly eventPattern: EventPattern /** @default the default bus */; readonly eventBus?: IEventBus }
  | {
      readonly queue: IQueue;
      /** Over 10, which a FIFO queue does not allow, a batch takes up to a second to fill. @default 10 */
      readonly batchSize?: number;
    }
  | { readonly bucket: IBucket /** @default every key */; readonly prefix?: string; readonly suffix?: string }
  | { readonly schedule: Schedule };

export interface MilepostProps {
  /** The path of the file whose default export is the app. A relative one starts where `cdk` runs. */
  readonly app: string;
  /** The function that runs `notify` and every node that names no other. @default see each prop */
  readonly nodeFunction?: NodeFunctionProps;
  /** One for each `function` that a node names. @default none */
  readonly functions?: Readonly<Record<string, NodeFunctionProps>>;
  /** The source of each of the app's triggers, or `false` to leave one unconnected. @default none */
  readonly triggers?: Readonly<Record<string, TriggerSource | false>>;
  /** @default everything is bundled */
  readonly bundling?: BundlingProps;
  /** Callers bring a bearer token. @default they sign with IAM credentials */
  readonly jwt?: JwtProps;
  /** Lets web pages on other origins call the API and read large replies. @default browsers refuse them */
  readonly cors?: CorsProps;
  /** What comes before `/approve/TOKEN` and `/callback/TOKEN`, for a custom domain. @default the API's own URL */
  readonly publicUrl?: string;
  /** Requests a second, for each method of `/approve/{token}`. @default 10, with bursts of 20 */
  readonly approvalThrottle?: { readonly rateLimit: number; readonly burstLimit: number };
  /** Requests a second, for each method of `/callback/{token}`. @default 50, with bursts of 100 */
  readonly callbackThrottle?: { readonly rateLimit: number; readonly burstLimit: number };
  /** Where paused, completed, failed and cancelled runs are announced. @default the default bus */
  readonly eventBus?: IEventBus;
  /** The `source` of those events. @default "milepost" */
  readonly eventSource?: string;
  /** Encrypts the table, the bucket and the dead-letter queue. @default keys that AWS owns */
  readonly encryptionKey?: IKey;
  /** What becomes of runs, dead letters and logs when the stack is deleted. @default RETAIN */
  readonly removalPolicy?: RemovalPolicy;
  /** @default three months */
  readonly logRetention?: RetentionDays;
  /** In MB, for the dispatcher, API, trigger and sweeper functions. @default 512 for the dispatcher, else 1024 */
  readonly engineMemorySize?: number;
  /** Lambda concurrency to reserve for those functions. @default the account's shared limit */
  readonly engineConcurrency?: EngineConcurrency;
  /** How many keys each index is spread over. It may be raised, but lowering it hides runs. @default 4 */
  readonly shards?: number;
  /** Taken when any alarm fires. @default alarms notify nobody */
  readonly alarmAction?: IAlarmAction;
}
