import { MilepostError, quote } from "../../base/errors.ts";
import { ID_PATTERN, ID_RULE } from "../../base/limits.ts";
import type { Graph, Registry } from "../../graph/model/graph.ts";
import type { Bounds } from "../../graph/model/spec.ts";
import type { SignalOptions, StartOptions } from "../ports/operations.ts";
import type { Notice } from "../ports/runner.ts";
import { checkAcrossRuns } from "./across-runs.ts";
import type { AroundHook } from "./around.ts";

export type NotifyHook = (notice: Notice, ctx: { readonly signal: AbortSignal }) => unknown;

/** Start a run; signal one, starting it first if it is absent; or, with nothing, skip the event. */
export type TriggerAction =
  | StartOptions
  | (StartOptions & { readonly runId: string; readonly signal: SignalOptions & { readonly name: string } })
  | undefined;

export interface Trigger {
  readonly source: "eventbridge" | "sqs" | "s3" | "schedule";
  readonly graph: string;
  readonly handle: (event: never) => TriggerAction | Promise<TriggerAction>;
}

export interface App<Graphs extends readonly Graph[] = readonly Graph[]> {
  readonly graphs: Graphs;
  /** Tells people that an approval or a budget waits for them. It is retried until it returns. */
  readonly notify?: NotifyHook;
  /** Wraps every attempt at a node, within its timeout. It must call `next`, once. */
  readonly around?: AroundHook;
  /** By name. The construct connects each to its event source. */
  readonly triggers?: Readonly<Record<string, Trigger>>;
  /** What a spec sent to `POST /graphs` may use, and the highest bounds that it may set. @default nothing */
  readonly submitted?: Pick<Registry, "handlers" | "routers" | "subgraphs"> & { readonly limits?: Bounds };
  /** Erases a run this long after it finishes. @default runs are kept */
  readonly retentionMs?: number;
}

const KEYS = ["graphs", "notify", "around", "triggers", "submitted", "retentionMs"];

function refuse(message: string): never {
  throw new MilepostError("invalid_app", message);
}

/** Checks an app with `submitted`. Its type gains a graph with no id, for those whose signals nobody knows yet. */
export function defineApp<const Graphs extends readonly Graph[]>(
  app: App<Graphs> & { readonly submitted: object },
): App<readonly [...Graphs, ...Graph<Record<"id" | "state" | "input" | "patch", never>>[]]>;
/** Checks an app, which is what the CLI and the construct load as a file's default export. */
export function defineApp<const Graphs extends readonly Graph[]>(app: App<Graphs>): App<Graphs>;
export function defineApp(app: App): App {
  if (!Array.isArray(app?.graphs)) refuse("An app needs a list of graphs: defineApp({ graphs: [graph] }).");
  const stray = Object.keys(app).find((key) => !KEYS.includes(key));
  if (stray) refuse(`An app has no option ${quote(stray)}. Its options: ${KEYS.join(", ")}.`);
  const ids = new Set<string>();
  for (const [index, graph] of app.graphs.entries()) {
    if (typeof graph?.hash !== "string") {
      refuse(`graphs[${index}] is not a graph. Pass what defineGraph or compileGraph returns.`);
    }
    if (ids.has(graph.id)) refuse(`Two graphs have the id ${quote(graph.id)}. Rename one.`);
    ids.add(graph.id);
  }
  for (const [name, trigger] of Object.entries(app.triggers ?? {})) {
    if (!ID_PATTERN.test(name)) refuse(`Rename trigger ${quote(name)}: a name is ${ID_RULE}.`);
    if (typeof trigger?.handle !== "function") {
      refuse(`Make trigger ${quote(name)} with onEvent, onMessage, onUpload or onSchedule.`);
    }
    if (!ids.has(trigger.graph))
      refuse(`Trigger ${quote(name)} starts graph ${quote(trigger.graph)}. Add that graph to the app.`);
  }
  for (const hook of ["notify", "around"] as const)
    if (app[hook] !== undefined && typeof app[hook] !== "function") refuse(`${hook} must be a function.`);
  if (app.retentionMs !== undefined && !(Number.isSafeInteger(app.retentionMs) && app.retentionMs > 0)) {
    refuse("retentionMs must be a whole number above 0. Leave it out to keep runs.");
  }
  checkAcrossRuns(app);
  return app;
}
