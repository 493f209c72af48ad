/** The commands that give a waiting run what it waits for. */

import { MilepostError } from "../../shared/graph/errors.ts";
import type { Json } from "../../shared/graph/json.ts";
import type { RunView } from "../../shared/run/views.ts";
import { refuse } from "../exit.ts";
import { jsonOption } from "../read-json.ts";
import { connect, type RemoteOptions } from "../remote.ts";
import { note, report } from "../terminal/output.ts";
import { placeOf, questionIn } from "../terminal/run.ts";
import { dim } from "../terminal/text.ts";
import { type WatchOptions, watch } from "./watch.ts";

interface Valued {
  readonly value?: string;
  readonly text?: string;
}

const valueIn = async ({ text, value }: Valued): Promise<Json | undefined> =>
  text ?? jsonOption("--value", value, " For plain text, use --text.");

function onlyInterrupt({ id, status, interrupts }: RunView): string {
  const [only, another] = interrupts;
  if (!only) throw new MilepostError("unknown_interrupt", `Run ${id} is ${status}, and has no question to answer.`);
  if (!another) return only.id;
  const choices = interrupts.slice(0, 20).map((each) => `${each.id}  ${placeOf(each)}  ${questionIn(each.reason)}`);
  return refuse([`Run ${id} has ${interrupts.length} questions. Choose one with --interrupt:`, ...choices].join("\n"));
}

export async function resume(
  runId: string,
  options: WatchOptions & Valued & { interrupt?: string; patch?: string },
): Promise<void> {
  const client = connect(options);
  const value = await valueIn(options);
  const patch = await jsonOption("--patch", options.patch);
  // With --interrupt and --detach, the right to resume is enough.
  const before = options.interrupt !== undefined && options.detach ? undefined : await client.get(runId);
  const interruptId = options.interrupt ?? onlyInterrupt(before as RunView);
  const run = await client.resume(runId, { interruptId, value, patch, wait: false });
  await watch(client, options, run, before?.updatedAt);
}

export async function link(
  runId: string,
  options: RemoteOptions & { interrupt?: string; approver?: string },
): Promise<void> {
  const client = connect(options);
  const interruptId = options.interrupt ?? onlyInterrupt(await client.get(runId));
  const made = await client.createLink(runId, { interruptId, approver: options.approver });
  report(options, made, () => [made.url]);
  if (!options.json) note([dim(`Whoever has this link can answer, until ${made.expiresAt}.`)]);
}

export async function signal(
  runId: string,
  name: string,
  options: RemoteOptions & Valued & { id?: string },
): Promise<void> {
  await connect(options).signal(runId, name, { value: await valueIn(options), id: options.id });
  report(options, { id: runId, signal: name }, () => [`${name} is stored for ${runId}`]);
}
