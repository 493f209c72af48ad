/** The commands that only read. */
import { standingsOf } from "../children.ts";
import { refuse } from "../exit.ts";
import { pastOf } from "../past.ts";
import { connect, LARGEST_PAGE, type RemoteOptions } from "../remote.ts";
import { eventLine } from "../terminal/events.ts";
import { note, print, report } from "../terminal/output.ts";
import { answerCommands, childrenShown, placeOf, questionIn, runLines, stateLines } from "../terminal/run.ts";
import { ago, noRuns, type RunFilters, runTable } from "../terminal/run-list.ts";
import { headed } from "../terminal/table.ts";
import { bold, dim, indent } from "../terminal/text.ts";

interface ListOptions extends RemoteOptions {
  readonly graph?: string;
  readonly limit: number;
  readonly all?: boolean;
}

/** `items` is given the size of a page. */
async function take<Item>(options: ListOptions, items: (limit: number) => AsyncIterable<Item>): Promise<Item[]> {
  const most = options.all ? Infinity : options.limit;
  const taken: Item[] = [];
  for await (const item of items(Math.min(most + 1, LARGEST_PAGE))) {
    if (taken.length === most) {
      note([dim(`Only the newest ${most} are listed. For more, pass --limit or --all.`)]);
      break;
    }
    taken.push(item);
  }
  return taken;
}

/** A graph that has left the app may still have runs, so this is asked only when there are none. */
const absenceOf = (options: RemoteOptions, graph: string): Promise<string | undefined> =>
  connect(options)
    .shape({ graph })
    .then(
      () => undefined,
      (error) => (error?.code === "unknown_graph" ? error.message : undefined),
    );

export async function runs(options: ListOptions & RunFilters): Promise<void> {
  const { graph, status, since, find, owner } = options;
  if (since && !status) refuse("--since goes by when a run got its status. Add one, such as --status failed.");
  const filters = { graph, status, since, find, owner };
  const found = await take(options, (limit) => connect(options).allRuns({ ...filters, limit }));
  report(options, found, () => (found.length > 0 ? runTable(found) : noRuns(filters)));
  const absence = graph && found.length === 0 && (await absenceOf(options, graph));
  if (absence) note([absence]);
}

export async function inbox(options: ListOptions & { approver?: string }): Promise<void> {
  const { graph, approver } = options;
  const found = await take(options, (limit) => connect(options).allInbox({ graph, approver, limit }));
  report(options, found, () => {
    const [first] = found;
    if (!first) return ["Nothing waits for an answer."];
    const rows = found.map((item) => [
      item.runId,
      item.id,
      placeOf(item),
      item.approvers?.join(", ") ?? "anyone",
      ago(item.createdAt),
      questionIn(item.reason),
    ]);
    return [
      ...headed(["RUN", "INTERRUPT", "NODE", "FOR", "ASKED", "QUESTION"], rows),
      "",
      "To answer the first:",
      ...indent(answerCommands(options, first.runId, approver ? { ...first, approvers: [approver] } : first)),
    ];
  });
}

export async function show(runId: string, options: RemoteOptions & { step?: number }): Promise<void> {
  const client = connect(options);
  if (options.step === undefined) {
    const run = await client.get(runId);
    const past = options.json ? undefined : await pastOf(client, run);
    const standings = options.json ? undefined : await standingsOf(client, childrenShown(run, past));
    return report(options, run, () => runLines(options, run, past, standings));
  }
  const at = await client.stateAt(runId, options.step);
  report(options, at, () => [
    [bold(runId), ` after step ${at.step}`],
    ...stateLines("State", at.state),
    ...(at.scope ? stateLines(`State in ${at.path}`, at.scope) : []),
  ]);
}

export async function events(
  runId: string,
  options: RemoteOptions & { follow?: boolean; after?: number },
): Promise<void> {
  const client = connect(options);
  const { follow, after, json } = options;
  for await (const event of follow ? client.stream(runId, { after }) : client.allEvents(runId, after)) {
    print([json ? JSON.stringify(event) : eventLine(event)]);
  }
}
