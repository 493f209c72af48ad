/** How a run's children stand, and what to do about one that has failed it, for the terminal and the console. */
import type { Client } from "../shared/client/index.ts";
import type { RunStatus, RunView } from "../shared/run/model/public-types.ts";

/** A failed run that has been undone stands at no node. */
export const mayRedrive = ({ status, next, undoError }: RunView): boolean =>
  undoError !== undefined || (status === "failed" && next.length > 0);

export interface ChildStanding {
  /** One that is not found has been erased, or has yet to start. */
  readonly status: RunStatus | "not found";
  readonly mayRedrive?: boolean;
}

/** Nothing if the child cannot be read, since that is no reason to withhold its parent. */
export const standingOf = (client: Pick<Client, "get">, child: string): Promise<ChildStanding | undefined> =>
  client.get(child).then(
    (run) => ({ status: run.status, mayRedrive: mayRedrive(run) }),
    (error) => (error?.code === "unknown_run" ? { status: "not found" } : undefined),
  );

export const standingsOf = async (client: Client, ids: string[]): Promise<Map<string, ChildStanding | undefined>> =>
  new Map(await Promise.all(ids.map(async (id) => [id, await standingOf(client, id)] as const)));

/** The child that a redrive would wait for again. One that could not start is simply tried again, unless it was erased. */
export function failedChildOf(run: RunView): string | undefined {
  const error = run.undoError ?? run.error;
  if (error?.code !== "child_failed" || !mayRedrive(run)) return undefined;
  const [, child, neverStarted] = /^Child run "([^"]+)" of graph "[^"]+" (could not start)?/.exec(error.message) ?? [];
  return neverStarted && error.cause?.code !== "unknown_run" ? undefined : child;
}

export interface Remedy {
  readonly action: "redrive" | "fork";
  readonly advice: string;
}

/** Nothing if the child has been redriven already, so that only its parent has to be. */
export function remedyFor(child: ChildStanding | undefined): Remedy | undefined {
  const { status = "failed", mayRedrive = true } = child ?? {};
  if (status === "failed" && mayRedrive)
    return { action: "redrive", advice: "Once the cause is fixed, redrive the child first, and then this run" };
  const fate = { failed: "has been undone", cancelled: "was cancelled", "not found": "has been erased" }[
    status as string
  ];
  if (!fate) return undefined;
  const advice = `The child ${fate}, so a redrive would fail again. Fork this run from a step before the child started`;
  return { action: "fork", advice };
}
