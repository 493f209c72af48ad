/** What `show` says of a run that only its history has. */
import type { Client, ClientRun } from "../shared/client/index.ts";
import { unless } from "../shared/client/refusals.ts";
import type { AwaitedView } from "../shared/run/model/public-types.ts";

export interface Past {
  /** Why the latest notice of each interrupt failed, if it did. */
  readonly noticeErrors: Map<string, string>;
  /** The step that started each child run, by the child's id, oldest first. */
  readonly children: Map<string, AwaitedView>;
}

async function startsChildren(client: Client, { shape }: ClientRun): Promise<boolean> {
  // An end user's view names no shape.
  if (!shape) return false;
  const stored = await client.shape({ hash: shape }).catch(unless("unknown_graph"));
  return Object.values(stored?.graphs ?? {}).some(({ spec }) => spec.nodes.some(({ kind }) => kind === "child"));
}

/** A history may be long, so it is read only if it could hold any of this. */
export async function pastOf(client: Client, run: ClientRun): Promise<Past | undefined> {
  if (run.interrupts.length === 0 && !(await startsChildren(client, run))) return undefined;
  const past: Past = { noticeErrors: new Map(), children: new Map() };
  for await (const event of client.allEvents(run.id)) {
    if (event.type === "notice_failed") past.noticeErrors.set(event.interruptId, event.message);
    else if (event.type === "notice_sent") past.noticeErrors.delete(event.interruptId);
    else if (event.type === "child_started") past.children.set(event.child, event);
  }
  return past;
}
