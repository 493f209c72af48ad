import { Token } from "aws-cdk-lib";
import { CfnQueue } from "aws-cdk-lib/aws-sqs";
import { REPLY_GRACE_MS } from "../shared/adapters/aws/lambda-runner.ts";
import { MilepostError, quote } from "../shared/base/errors.ts";
import type { Trigger } from "../shared/engine/app/define-app.ts";
import { corsProblems } from "./cors.ts";
import { LONGEST_TIMEOUT } from "./functions.ts";
import { jwtProblems } from "./jwt.ts";
import type { Outline } from "./outline.ts";
import type { EngineConcurrency, MilepostProps } from "./props.ts";
import { countQueues, LEAST_PER_QUEUE, PLAIN_BATCH, TRIGGER_TIMEOUT } from "./triggers.ts";

const SOURCE_KEYS: Record<Trigger["source"], string> = {
  eventbridge: "eventPattern",
  sqs: "queue",
  s3: "bucket",
  schedule: "schedule",
};

const ENGINE_FUNCTIONS: readonly string[] = [
  "dispatcher",
  "api",
  "trigger",
  "sweeper",
] satisfies (keyof EngineConcurrency)[];
const LARGEST_BATCH = 10_000;
/** Of a function's resource policy, of one statement in it with names of the greatest length, and of a bus's name. */
const BYTES = { policy: 20 * 1024, statement: 510, busName: 256 };

/** A token's value is not known until the deploy. */
const isOutside = (value: number | undefined, least: number, most = Infinity): boolean =>
  value !== undefined && !Token.isUnresolved(value) && !(Number.isInteger(value) && value >= least && value <= most);

const shown = (value: unknown): string => (typeof value === "string" ? quote(value) : String(value));
const propOf = (name: string | undefined): string =>
  name === undefined ? "nodeFunction" : `functions[${quote(name)}]`;

function* functionProblems({ work }: Outline, { nodeFunction = {}, functions = {} }: MilepostProps): Generator<string> {
  const named = new Map(Object.entries(functions));
  for (const { label, function: name, timeoutMs } of work) {
    const options = name === undefined ? nodeFunction : named.get(name);
    const prop = propOf(name);
    const seconds = Math.ceil((timeoutMs + REPLY_GRACE_MS) / 1000);
    const { timeout = LONGEST_TIMEOUT } = options ?? {};
    if (!options) yield `${label} names a function that does not exist. Add ${prop} to the props.`;
    else if (!timeout.isUnresolved() && timeout.toSeconds() < seconds) {
      yield `${label} may take ${timeoutMs} ms. Raise ${prop}.timeout to at least ${seconds} seconds.`;
    }
  }
  for (const name of named.keys()) {
    if (work.some((each) => each.function === name)) continue;
    yield `No node runs in functions[${quote(name)}]. Give a node \`function: ${quote(name)}\`, or remove it.`;
  }
}

function* triggerProblems(outline: Outline, { triggers = {} }: MilepostProps): Generator<string> {
  const sources = new Map(Object.entries(triggers));
  for (const [name, kind] of Object.entries(outline.triggers)) {
    const source = sources.get(name);
    sources.delete(name);
    if (source === false || (source && SOURCE_KEYS[kind] in source)) continue;
    yield `Trigger ${quote(name)} has no ${kind} source. Set triggers[${quote(name)}] to { ${SOURCE_KEYS[kind]} }, or to false to leave it unconnected.`;
  }
  for (const name of sources.keys()) yield `The app has no trigger ${quote(name)}. Add it to defineApp, or remove it.`;
}

function* queueProblems({ triggers = {} }: MilepostProps): Generator<string> {
  for (const [name, source] of Object.entries(triggers)) {
    if (!source || !("queue" in source)) continue;
    const { queue, batchSize } = source;
    const prop = `triggers[${quote(name)}]`;
    const [kind, most] = queue.fifo ? ["FIFO", PLAIN_BATCH] : ["standard", LARGEST_BATCH];
    if (isOutside(batchSize, 1, most)) {
      yield `${prop}.batchSize is ${batchSize}. For a ${kind} queue, give a whole number from 1 to ${most}.`;
    }
    const resource = queue.node.defaultChild;
    const seconds = TRIGGER_TIMEOUT.toSeconds();
    if (resource instanceof CfnQueue && isOutside(resource.visibilityTimeout, seconds)) {
      yield `${prop}.queue hides a message for less time than the trigger function may take. Raise its visibilityTimeout to at least ${seconds} seconds.`;
    }
  }
}

/** Each rule and each bucket adds a statement to the trigger function's policy. */
function* policyProblems({ triggers = {} }: MilepostProps): Generator<string> {
  const sources = Object.values(triggers).filter((source) => source !== false);
  const buckets = new Set(sources.flatMap((source) => ("bucket" in source ? [source.bucket] : [])));
  const count = buckets.size + sources.filter((source) => "eventPattern" in source || "schedule" in source).length;
  const onBuses = sources.filter((source) => "eventBus" in source && source.eventBus).length;
  if (count * BYTES.statement + onBuses * BYTES.busName <= BYTES.policy) return;
  yield `triggers has ${count} rules and buckets, and Lambda's policy has room to admit 40, or 26 if each names an eventBus. Give one trigger a pattern that matches several kinds of event, or send some events through a queue.`;
}

function* concurrencyProblems(props: MilepostProps): Generator<string> {
  const { engineConcurrency = {} } = props;
  const fix = `Give a number for any of ${ENGINE_FUNCTIONS.join(", ")}, such as { dispatcher: 100 }.`;
  if (typeof engineConcurrency !== "object" || !engineConcurrency) {
    return yield `engineConcurrency is not an object. ${fix}`;
  }
  for (const [name, value] of Object.entries(engineConcurrency)) {
    const forQueues = name === "trigger" ? LEAST_PER_QUEUE * countQueues(props) : 0;
    const least = Math.max(1, forQueues);
    const why = forQueues ? `, since each queue needs ${LEAST_PER_QUEUE}` : "";
    if (!ENGINE_FUNCTIONS.includes(name)) yield `engineConcurrency has no function ${quote(name)}. ${fix}`;
    else if (isOutside(value, least)) {
      yield `engineConcurrency.${name} is ${shown(value)}. Give a whole number of at least ${least}${why}.`;
    }
  }
}

/** CDK's context gives text, and "false" would count as true. */
function* reachProblems({ nodeFunction = {}, functions = {} }: MilepostProps): Generator<string> {
  for (const [name, { reachesLambda = false }] of [[undefined, nodeFunction] as const, ...Object.entries(functions)]) {
    if (typeof reachesLambda === "boolean") continue;
    yield `${propOf(name)}.reachesLambda is ${shown(reachesLambda)}. Give true or false.`;
  }
}

function* urlProblems({ publicUrl }: MilepostProps): Generator<string> {
  if (publicUrl === undefined || Token.isUnresolved(publicUrl) || /^https:\/\/[^\s?#/][^\s?#]*$/.test(publicUrl))
    return;
  yield `publicUrl is ${quote(publicUrl)}. Give an https:// URL with no query, such as https://workflows.example.com.`;
}

/** Refuses at synth what would otherwise fail in a run, with every problem at once. */
export function checkProps(outline: Outline, props: MilepostProps): void {
  const problems = [
    ...functionProblems(outline, props),
    ...triggerProblems(outline, props),
    ...queueProblems(props),
    ...policyProblems(props),
    ...concurrencyProblems(props),
    ...reachProblems(props),
    ...urlProblems(props),
    ...jwtProblems(props),
    ...corsProblems(props),
  ];
  if (problems.length === 0) return;
  throw new MilepostError(
    "invalid_app",
    [`${props.app} does not fit the construct's props:`, ...problems].join("\n- "),
  );
}
