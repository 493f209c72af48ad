import { Names } from "aws-cdk-lib";
import type { HttpApi, HttpStage } from "aws-cdk-lib/aws-apigatewayv2";
import { type Alarm, Metric, type MetricOptions } from "aws-cdk-lib/aws-cloudwatch";
import type { Table } from "aws-cdk-lib/aws-dynamodb";
import type { Grant, IGrantable, IPrincipal } from "aws-cdk-lib/aws-iam";
import type { Function as LambdaFunction } from "aws-cdk-lib/aws-lambda";
import type { Bucket } from "aws-cdk-lib/aws-s3";
import type { Queue } from "aws-cdk-lib/aws-sqs";
import type { StateMachine } from "aws-cdk-lib/aws-stepfunctions";
import { Construct } from "constructs";
import type { Right } from "../shared/api/routes.ts";
import { MilepostError, quote } from "../shared/base/errors.ts";
import type { MetricName } from "../shared/engine/ports/observer.ts";
import { allow } from "./access.ts";
import { type AlarmName, createAlarms } from "./alarms.ts";
import { createBackend } from "./backend.ts";
import { readOutline } from "./bundles.ts";
import { checkProps } from "./check-props.ts";
import type { Site } from "./functions.ts";
import { addRoutes, createApi } from "./http-api.ts";
import { addOutputs } from "./outputs.ts";
import type { MilepostProps } from "./props.ts";
import { Rights } from "./rights.ts";
import { createBucket, createTable } from "./storage.ts";
import { createTimer } from "./timer.ts";
import { connectTriggers } from "./triggers.ts";

/** Deploys an app. What is granted to this construct reaches only the default node function. */
export class Milepost extends Construct implements IGrantable {
  readonly grantPrincipal: IPrincipal;
  /** The HTTP API's own address, with no slash at the end. */
  readonly url: string;
  /** The `deployment` dimension of metrics, and the state machine's name. */
  readonly deployment: string;
  readonly table: Table;
  readonly bucket: Bucket;
  readonly httpApi: HttpApi;
  /** For mapping a custom domain. */
  readonly stage: HttpStage;
  /** Runs the timers of up to five minutes. */
  readonly stateMachine: StateMachine;
  readonly deadLetterQueue: Queue;
  readonly nodeFunction: LambdaFunction;
  readonly dispatcherFunction: LambdaFunction;
  readonly apiFunction: LambdaFunction;
  readonly triggerFunction: LambdaFunction;
  readonly sweeperFunction: LambdaFunction;
  readonly alarms: Readonly<Record<AlarmName, Alarm>>;
  readonly #named: ReadonlyMap<string, LambdaFunction>;
  readonly #rights: Rights | undefined;

  constructor(scope: Construct, id: string, props: MilepostProps) {
    super(scope, id);
    checkProps(readOutline(props), props);
    this.deployment = Names.uniqueResourceName(this, { maxLength: 80, separator: "-", allowedSpecialCharacters: "-" });
    this.table = createTable(this, props);
    this.bucket = createBucket(this, props);
    const [httpApi, stage] = createApi(this, this.deployment, props);
    this.httpApi = httpApi;
    this.stage = stage;
    this.url = httpApi.apiEndpoint;
    this.#rights = props.jwt ? undefined : new Rights(httpApi);

    const storage = { table: this.table, bucket: this.bucket, key: props.encryptionKey };
    const site: Site = { scope: this, props, deployment: this.deployment, storage };
    const backend = createBackend(site, props.publicUrl?.replace(/\/+$/, "") ?? this.url);
    this.nodeFunction = backend.node;
    this.dispatcherFunction = backend.dispatcher;
    this.apiFunction = backend.api;
    this.triggerFunction = backend.trigger;
    this.sweeperFunction = backend.sweeper;
    this.#named = new Map(Object.entries(backend.named));
    this.grantPrincipal = backend.node.grantPrincipal;

    this.stateMachine = createTimer(this, this.deployment, backend.dispatcher);
    addRoutes(httpApi, stage, backend.api, props);
    this.deadLetterQueue = connectTriggers(this, backend.trigger, props);
    this.alarms = createAlarms(this, this, props.alarmAction);
    addOutputs(this);
  }

  /** One of `props.functions`, to grant to. */
  function(name: string): LambdaFunction {
    const found = this.#named.get(name);
    if (found) return found;
    throw new MilepostError("invalid_app", `There is no function ${quote(name)}. Add it to the props' functions.`);
  }

  /** Every route of the HTTP API, which is what the whole CLI needs. It includes admin. */
  grantAll(grantee: IGrantable): Grant {
    return this.#grant(grantee, "all");
  }

  /** Runs with their state and history, lists, the inbox and graphs. */
  grantRead(grantee: IGrantable): Grant {
    return this.#grant(grantee, "read");
  }

  grantStart(grantee: IGrantable): Grant {
    return this.#grant(grantee, "start");
  }

  grantResume(grantee: IGrantable): Grant {
    return this.#grant(grantee, "resume");
  }

  grantSignal(grantee: IGrantable): Grant {
    return this.#grant(grantee, "signal");
  }

  grantCancel(grantee: IGrantable): Grant {
    return this.#grant(grantee, "cancel");
  }

  /** Links, redrive, fork, delete and submitting graphs, which can get round an approver. It adds no other right. */
  grantAdmin(grantee: IGrantable): Grant {
    return this.#grant(grantee, "admin");
  }

  /** Calls to the trigger function. They can get round an approver, so give it as you give admin. */
  grantInvoke(grantee: IGrantable): Grant {
    return allow(grantee, ["lambda:InvokeFunction"], [this.triggerFunction.functionArn]);
  }

  /** By default the sum over five minutes. */
  metric(metricName: MetricName, options?: MetricOptions): Metric {
    const dimensionsMap = { deployment: this.deployment };
    return new Metric({ namespace: "Milepost", metricName, dimensionsMap, statistic: "Sum", ...options }).attachTo(
      this,
    );
  }

  metricRunsStarted(options?: MetricOptions): Metric {
    return this.metric("RunsStarted", options);
  }

  metricRunsCompleted(options?: MetricOptions): Metric {
    return this.metric("RunsCompleted", options);
  }

  metricRunsFailed(options?: MetricOptions): Metric {
    return this.metric("RunsFailed", options);
  }

  metricRunsCancelled(options?: MetricOptions): Metric {
    return this.metric("RunsCancelled", options);
  }

  metricRunsBlocked(options?: MetricOptions): Metric {
    return this.metric("RunsBlocked", options);
  }

  metricRunsSwept(options?: MetricOptions): Metric {
    return this.metric("RunsSwept", options);
  }

  metricTakeovers(options?: MetricOptions): Metric {
    return this.metric("Takeovers", options);
  }

  /** In milliseconds, by default the average. */
  metricStepTime(options?: MetricOptions): Metric {
    return this.metric("StepTime", { statistic: "Average", ...options });
  }

  /** How long attempts waited for a slot in a pool. In milliseconds, by default the average. */
  metricSlotWaitTime(options?: MetricOptions): Metric {
    return this.metric("SlotWaitTime", { statistic: "Average", ...options });
  }

  #grant(grantee: IGrantable, right: Right | "all"): Grant {
    if (this.#rights) return this.#rights.grant(grantee, right);
    const scope = right === "all" ? "the scope of each right" : `the ${right} scope`;
    throw new MilepostError("invalid_app", `This API takes JWTs, not IAM. Give the caller ${scope} instead.`);
  }
}
