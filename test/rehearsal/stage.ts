/** The one deployment that the rehearsal's scenes share. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, vi } from "vitest";
import { newStack, scratch } from "../cdk/synth.ts";
import type { Loose } from "../cdk/template.ts";
import { caller } from "../live/scenario.ts";
import { type Cloud, PATIENTLY, startCloud } from "./cloud.ts";
import { addWorkflows } from "./stack.ts";

export const URL = "https://api.example.com";
export const MINUTE = 60_000;
const PROBE = scratch();

export let cloud: Cloud;

beforeAll(async () => {
  const stack = newStack({ bundle: true });
  const vault = { environment: { PROBE, PLACE: "vault" }, reservedConcurrentExecutions: 1, reachesLambda: false };
  const nodeFunction = { environment: { PROBE, PLACE: "default" } };
  const workflows = addWorkflows(stack, { nodeFunction, functions: { vault } });
  // So the trigger function cannot name the dispatcher, and wakes it through the state machine.
  workflows.nodeFunction.addEnvironment("TRIGGER", workflows.triggerFunction.functionName);
  cloud = await startCloud(stack);
});
afterEach(async ({ task }) => {
  cloud.outages.clear();
  cloud.lambda("Dispatcher").copies = 1;
  cloud.executions.waits.isReal = false;
  // A scene that failed may have left a node holding.
  if (task.result?.state === "fail") await Promise.all(cloud.lambdas.map((lambda) => lambda.kill()));
  await cloud.idle();
});
afterAll(() => cloud?.close());

export const call = caller(URL, (input, init) => cloud.gateway.signed(input, init));

export const start = (graph: string, runId: string, input = {}) =>
  call(201, "POST", `/graphs/${graph}/runs`, { runId, input });

/** The run, once nothing is moving. */
export async function settled(runId: string) {
  await cloud.idle();
  return call(200, "GET", `/runs/${runId}`);
}

export async function sweep() {
  const reply = await cloud.lambda("Sweeper").invoke({ source: "aws.events" });
  await cloud.idle();
  return reply;
}

/** What node code has noted, once there are `count` notes. */
export const notes = (name: string, count = 1): Promise<Loose[]> =>
  vi.waitFor(() => {
    const lines = existsSync(join(PROBE, name)) ? readFileSync(join(PROBE, name), "utf8").trim().split("\n") : [];
    expect(lines.length).toBeGreaterThanOrEqual(count);
    return lines.map((line) => JSON.parse(line));
  }, PATIENTLY);

/** Until the run's node is at work and no dispatcher is. */
export async function detached(runId: string) {
  await notes(runId);
  await vi.waitUntil(() => !cloud.lambda("Dispatcher").busy, PATIENTLY);
  expect(cloud.lambda("Node").busy).toBe(1);
}

export const letGo = (runId: string) => writeFileSync(join(PROBE, `${runId}.go`), "");

/** Asks the trigger function, as another function would. */
export async function invoke(request: object) {
  const { result, error } = await cloud.lambda("Trigger").invoke(request);
  expect(error).toBeUndefined();
  return result;
}

/** The keys of the items whose partition key has this text in it. */
export const keysWith = async (text: string) =>
  (await cloud.items()).filter(({ pk }) => pk.S.includes(text)).map(({ pk, sk }) => `${pk.S} ${sk.S}`);

export const announced = (runId: string) =>
  cloud.events.filter(({ Detail }) => Detail.runId === runId).map(({ DetailType }) => DetailType);
