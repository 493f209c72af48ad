/** The commands that start, stop or erase a run. */

import { unless } from "../../shared/client/refusals.ts";
import type { RedriveOptions } from "../../shared/engine/ports/operations.ts";
import type { Bounds } from "../../shared/graph/model/spec.ts";
import type { RunSummary } from "../../shared/run/model/public-types.ts";
import { jsonOption } from "../read-json.ts";
import { type Started, startRun } from "../receipts.ts";
import { connect, type RemoteOptions } from "../remote.ts";
import { signingFetch } from "../signing.ts";
import { note, report } from "../terminal/output.ts";
import { statusText } from "../terminal/run.ts";
import { commandLine } from "../terminal/shell.ts";
import type { WatchOptions } from "./watch.ts";
import { showOutcome } from "./watch.ts";

interface Repair extends WatchOptions {
  readonly patch?: string;
  readonly limits?: string;
}

const limitsIn = async ({ limits }: Repair): Promise<Bounds | undefined> =>
  (await jsonOption("--limits", limits)) as Bounds | undefined;

const repairIn = async (options: Repair): Promise<RedriveOptions & { wait: false }> => ({
  patch: await jsonOption("--patch", options.patch),
  limits: await limitsIn(options),
  wait: false,
});

const alreadyThere = ({ id, createdAt }: RunSummary, age: Started["age"]): string =>
  age === "old"
    ? `Nothing new started: the same request started ${id} at ${createdAt}. For another run, use another --id.`
    : `A reply was lost, so ${id} may be older than this command. It started at ${createdAt}.`;

export async function run(
  graph: string,
  options: WatchOptions & { input?: string; id?: string; limits?: string },
): Promise<void> {
  const client = connect(options);
  const input = await jsonOption("--input", options.input);
  const limits = await limitsIn(options);
  const server = { url: options.url, fetch: signingFetch(options) };
  const { run, age } = await startRun(server, graph, { input, limits, runId: options.id });
  if (options.id !== undefined && age !== "new") note([alreadyThere(run, age)]);
  await showOutcome(client, options, run, age === "old" ? run.updatedAt : undefined);
}

export async function redrive(runId: string, options: Repair): Promise<void> {
  const client = connect(options);
  const repair = await repairIn(options);
  const before = await client.get(runId).catch(unless("forbidden"));
  await showOutcome(client, options, await client.redrive(runId, repair), before?.updatedAt);
}

export async function fork(runId: string, options: Repair & { step: number; id?: string }): Promise<void> {
  const client = connect(options);
  const request = { ...(await repairIn(options)), step: options.step, runId: options.id };
  // The API answers a repeated fork as it does the first.
  const before = options.id && (await client.get(options.id).catch(unless("unknown_run", "forbidden")));
  const run = await client.fork(runId, request);
  if (before) note([alreadyThere(run, "old")]);
  await showOutcome(client, options, run);
}

export async function cancel(runId: string, options: WatchOptions & { force?: boolean }): Promise<void> {
  const run = await connect(options).cancel(runId, { force: options.force, wait: !options.detach });
  const { id, status, undoError } = run;
  const isLate = status === "completed" || status === "failed";
  report(options, run, () => [
    [`${id} ${isLate ? "had already" : "is"} `, statusText(status)],
    ...(undoError
      ? [
          `Its undo path did not finish: ${undoError.message}`,
          ["To go on with it: ", commandLine(options, "redrive", id)],
        ]
      : []),
  ]);
}

export async function erase(runId: string, options: RemoteOptions): Promise<void> {
  await connect(options).delete(runId);
  report(options, { id: runId, deleted: true }, () => [`${runId} is erased`]);
}
