/** Makes a deployment's functions, and tells each what it needs to know of the others. */
import { Duration, Stack } from "aws-cdk-lib";
import { Rule, Schedule } from "aws-cdk-lib/aws-events";
import { LambdaFunction as LambdaTarget } from "aws-cdk-lib/aws-events-targets";
import type { Function as LambdaFunction } from "aws-cdk-lib/aws-lambda";
import { mapValues } from "../shared/base/map-values.ts";
import { allow, type Kind } from "./access.ts";
import { configure, createFunction, detaches, type Site } from "./functions.ts";
import { authOf } from "./jwt.ts";
import type { EngineConcurrency, NodeFunctionProps } from "./props.ts";
import { timerArn } from "./timer.ts";
import { TRIGGER_TIMEOUT } from "./triggers.ts";
import { updateAfter } from "./update-order.ts";
import { allowTimers, allowWakesFromWithin, connectWriter } from "./wakes.ts";

export interface Backend extends Record<Kind, LambdaFunction> {
  readonly named: Record<string, LambdaFunction>;
}

/** API Gateway waits no longer. */
const API_TIMEOUT = Duration.seconds(30);
/** A minute of sweeping, and a minute to finish the runs in hand. */
const SWEEPER_TIMEOUT = Duration.minutes(2);

/** A wake or a sweep that comes later than this is of no use, and the next sweep is the retry. */
const STALE = { retryAttempts: 0, maxEventAge: Duration.minutes(1) };

/** Whoever settles a head announces the run's milestones. */
function createEngineFunction(
  site: Site,
  id: string,
  kind: keyof EngineConcurrency,
  timeout?: Duration,
): LambdaFunction {
  const { engineConcurrency, eventBus, eventSource: source = "milepost" } = site.props;
  const busArn =
    eventBus?.eventBusArn ??
    Stack.of(site.scope).formatArn({ service: "events", resource: "event-bus", resourceName: "default" });
  const lambda = createFunction(site, id, kind, { timeout, reservedConcurrentExecutions: engineConcurrency?.[kind] });
  // By ARN, since the bus may be another account's.
  configure(lambda, { EVENTS: { busName: busArn, source }, STATE_MACHINE: timerArn(site.scope, site.deployment) });
  allow(lambda, ["events:PutEvents"], [busArn], { "ForAllValues:StringEquals": { "events:source": source } });
  return lambda;
}

export function createBackend(site: Site, publicUrl: string): Backend {
  const { nodeFunction = {}, functions = {}, jwt } = site.props;
  const node = createFunction(site, "Node", "node", nodeFunction);
  const named = mapValues(functions, (options, name) => createFunction(site, `Node-${name}`, "node", options));

  const nodes = [node, ...Object.values(named)];
  const options: [string, NodeFunctionProps][] = [["", nodeFunction], ...Object.entries(functions)];
  const attached = options.filter(([, each]) => !detaches(each)).map(([name]) => name);
  const detaching = options.filter(([, each]) => detaches(each)).map(([name]) => named[name] ?? node);

  const dispatcher = createEngineFunction(site, "Dispatcher", "dispatcher");
  configure(dispatcher, {
    PUBLIC_URL: publicUrl,
    NODE_FUNCTIONS: {
      defaultFunction: node.functionName,
      functions: mapValues(named, (one) => one.functionName),
      attached,
    },
  });
  const nodeArns = nodes.map(({ functionArn }) => functionArn);
  allow(dispatcher, ["lambda:InvokeFunction"], nodeArns);
  dispatcher.configureAsyncInvoke(STALE);

  const api = createEngineFunction(site, "Api", "api", API_TIMEOUT);
  configure(api, { PUBLIC_URL: publicUrl, AUTH: authOf(jwt) });

  const sweeper = createEngineFunction(site, "Sweeper", "sweeper", SWEEPER_TIMEOUT);
  sweeper.configureAsyncInvoke(STALE);
  new Rule(site.scope, "SweepSchedule", {
    schedule: Schedule.rate(Duration.minutes(1)),
    targets: [new LambdaTarget(sweeper, STALE)],
  });

  const trigger = createEngineFunction(site, "Trigger", "trigger", TRIGGER_TIMEOUT);

  allowWakesFromWithin(site, dispatcher, detaching);
  for (const writer of [api, sweeper, trigger]) connectWriter(site, writer, dispatcher);
  for (const lambda of [dispatcher, sweeper]) allowTimers(site, lambda);

  // A function with the old app would call a run of a new graph blocked. The dispatcher already follows the nodes.
  updateAfter(sweeper, dispatcher);
  for (const starter of [api, trigger]) for (const earlier of [dispatcher, sweeper]) updateAfter(starter, earlier);

  return { node, named, dispatcher, api, sweeper, trigger };
}
