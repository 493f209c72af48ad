import type { Client, ClientRun } from "../../shared/client/index.ts";
import { unless } from "../../shared/client/refusals.ts";
import type { RunEvent, RunView } from "../../shared/run/model/public-types.ts";
import { standingsOf } from "../children.ts";
import { EXIT } from "../exit.ts";
import type { RemoteOptions } from "../remote.ts";
import { progressLine } from "../terminal/events.ts";
import { note, progress, report } from "../terminal/output.ts";
import { childrenShown, placeOf, runLines } from "../terminal/run.ts";
import { dim, shorten } from "../terminal/text.ts";

export interface WatchOptions extends RemoteOptions {
  readonly detach?: boolean;
}

/** Shows each step stored after the time `since`, until the run stops. */
async function waitAloud(client: Client, { id, status }: RunView, since: string): Promise<RunView> {
  if (status === "running") note([dim(`Watching ${id}. Ctrl-C stops watching; the run goes on.`)]);
  const current = progress({ logged: false });
  let seen = 0;
  function show(event: RunEvent): void {
    seen = event.sequence;
    if (event.at <= since) return;
    if (event.type === "node_started") current.show(`  … ${shorten(placeOf(event), 30)}`);
    const line = progressLine(event);
    if (!line) return;
    current.clear();
    note([line]);
  }
  const stop = new AbortController();
  async function follow(): Promise<void> {
    for await (const event of client.stream(id, { chunks: false, signal: stop.signal })) show(event as RunEvent);
  }
  // Whatever breaks the stream also breaks the wait, which reports it.
  const followed = follow().catch(() => {});
  try {
    const run = await client.wait(id);
    stop.abort();
    await followed;
    for await (const event of client.allEvents(id, seen)) show(event);
    return run;
  } finally {
    stop.abort();
    current.clear();
  }
}

/** Prints the run once it is no longer running, and lets the exit code tell how it went. */
async function watch(client: Client, options: WatchOptions, given: RunView, since = ""): Promise<RunView> {
  let run = given;
  if (!options.detach && !options.json) run = await waitAloud(client, run, since);
  else if (!options.detach && run.status === "running") run = await client.wait(run.id);
  if (["failed", "cancelled", "blocked"].includes(run.status)) process.exitCode = EXIT.no;
  const standings = options.json ? undefined : await standingsOf(client, childrenShown(run));
  report(options, run, () => runLines(options, run, undefined, standings));
  return run;
}

/** Asked first, so that credentials which expire during a long watch are not taken for a missing right. */
const mayWatch = async (client: Client, run: ClientRun): Promise<boolean> =>
  !run.withheld && (await client.events(run.id, Number.MAX_SAFE_INTEGER).catch(unless("forbidden"))) !== undefined;

/** Watches the run that a write returned. That needs the read right, so without it the run is printed as it stands. */
export async function showOutcome(
  client: Client,
  options: WatchOptions,
  run: ClientRun,
  since?: string,
): Promise<RunView> {
  if (options.detach || (await mayWatch(client, run))) return watch(client, options, run, since);
  if (!options.json) note([dim("The change is stored. To watch the run, you need the read right.")]);
  return watch(client, { ...options, detach: true }, run);
}
