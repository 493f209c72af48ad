/** The commands that give a waiting run what it waits for. */

import { hasCode, MilepostError } from "../../shared/base/errors.ts";
import type { Json } from "../../shared/base/json.ts";
import type { Client, ClientRun } from "../../shared/client/index.ts";
import { unless } from "../../shared/client/refusals.ts";
import { randomId } from "../../shared/client/request.ts";
import { mayRedrive } from "../children.ts";
import { refuse } from "../exit.ts";
import { jsonOption } from "../read-json.ts";
import { type EventOf, eventsBefore, firstSignal } from "../receipts.ts";
import { connect, type RemoteOptions } from "../remote.ts";
import { isLoopback } from "../signing.ts";
import { note, report } from "../terminal/output.ts";
import { placeOf, questionIn } from "../terminal/run.ts";
import { brief, dim } from "../terminal/text.ts";
import type { WatchOptions } from "./watch.ts";
import { showOutcome } from "./watch.ts";

interface Valued {
  readonly value?: string;
  readonly text?: string;
}

const valueIn = async ({ text, value }: Valued): Promise<Json | undefined> =>
  text ?? jsonOption("--value", value, " For plain text, use --text.");

function onlyInterrupt(run: ClientRun | undefined): string {
  if (!run)
    throw new MilepostError("forbidden", "Your credentials may not read this run. Name its question with --interrupt.");
  const { id, status, interrupts, interruptsOmitted = 0 } = run;
  const [only, another] = interrupts;
  if (!only) throw new MilepostError("unknown_interrupt", `Run ${id} is ${status}, and has no question to answer.`);
  if (!another && interruptsOmitted === 0) return only.id;
  const choices = interrupts.slice(0, 20).map((each) => `${each.id}  ${placeOf(each)}  ${questionIn(each.reason)}`);
  return refuse(
    [`Run ${id} has ${interrupts.length + interruptsOmitted} questions. Choose one with --interrupt:`, ...choices].join(
      "\n",
    ),
  );
}

const onceUnblocked = (what: string): string =>
  `The ${what} is stored. The run is blocked, and acts on it once a graph that fits is deployed.`;

/** The server does not tell a caller whom it refuses who may answer. On the local host, anyone may read that. */
async function withApprovers(error: unknown, client: Client, runId: string, interruptId: string): Promise<unknown> {
  if (!hasCode(error, "forbidden")) return error;
  const names = (await client.get(runId).catch(unless("forbidden")))?.interrupts.find(
    ({ id }) => id === interruptId,
  )?.approvers;
  return names ? new MilepostError(error.code, `${error.message} Pass --as with one of: ${names.join(", ")}.`) : error;
}

export async function resume(
  runId: string,
  options: WatchOptions & Valued & { interrupt?: string; patch?: string },
): Promise<void> {
  const client = connect(options);
  const value = await valueIn(options);
  const patch = await jsonOption("--patch", options.patch);
  const { interrupt, detach } = options;
  const before = interrupt !== undefined && detach ? undefined : await client.get(runId).catch(unless("forbidden"));
  const interruptId = interrupt ?? onlyInterrupt(before);
  const run = await client.resume(runId, { interruptId, value, patch, wait: false }).catch(async (error) => {
    throw isLoopback(new URL(options.url)) ? await withApprovers(error, client, runId, interruptId) : error;
  });
  const { status } = await showOutcome(client, options, run, before?.updatedAt);
  if (status === "blocked" && !options.json) note(["", onceUnblocked("answer")]);
}

export async function link(
  runId: string,
  options: RemoteOptions & { interrupt?: string; approver?: string },
): Promise<void> {
  const client = connect(options);
  const interruptId = options.interrupt ?? onlyInterrupt(await client.get(runId).catch(unless("forbidden")));
  const made = await client.createLink(runId, { interruptId, approver: options.approver });
  report(options, made, () => [made.url]);
  if (!options.json) note([dim(`Whoever has this link can answer, until ${made.expiresAt}.`)]);
}

export async function signal(
  runId: string,
  name: string,
  options: RemoteOptions & Valued & { id?: string; path?: string },
): Promise<void> {
  const client = connect(options);
  const { id = randomId(), path } = options;
  const value = await valueIn(options);
  // A sender need not have the right to read the run.
  const before = await client.get(runId).catch(() => undefined);
  const { position } = await client.signal(runId, name, { value, id, path });
  const [known, stored] = [eventsBefore(before?.position), eventsBefore(position)];
  // A repeat has the position of the first, so the event is near one of the two however long the history is.
  const isIt = (event: EventOf<"signal_received">): boolean =>
    event.id === id && event.signal === name && event.path === path;
  const received =
    before && (await firstSignal(client, runId, Math.min(known, stored - 1), isIt).catch(() => undefined));
  const earlier = received && received.sequence <= known ? received : undefined;
  const dropped = received?.dropped;
  const fate = dropped ? `was dropped by ${runId}, because no node was waiting for it` : `is stored for ${runId}`;
  report(options, { id: runId, signal: name, repeated: earlier && true, dropped }, () =>
    earlier
      ? [`Nothing new is stored: ${name} with this --id and the value ${brief(earlier.value)} ${fate}`]
      : [`${name} ${fate}`],
  );
  if (dropped) return;
  const run = options.json ? undefined : await client.get(runId).catch(() => undefined);
  if (run?.status === "blocked") note([onceUnblocked("signal")]);
  else if (run && mayRedrive(run)) note(["The run has stopped. It keeps the signal for a redrive."]);
}
