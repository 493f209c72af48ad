/** What passes between a child run and its parent. */
import { quote } from "../../base/errors.ts";
import type { Letter } from "../../run/model/across-runs.ts";
import { toState } from "../../run/model/field-values.ts";
import type { BegunRun } from "../../run/model/status.ts";
import type { Store } from "../ports/store.ts";
import type { Context } from "./context.ts";
import { LETTER_PREFIX, mailboxOf, storeLetter } from "./letters.ts";
import { tryWake } from "./write.ts";

const TOGETHER_MS = 1000;
const CHAIN_LENGTH = 1000;

/** How a child has ended, if it has. */
export function endingOf({ id, origin, ended, root }: BegunRun): Letter | undefined {
  if (!ended) return undefined;
  const { status, at, error } = ended;
  if (status === "completed") return { kind: "done", about: id, at, value: toState(root.changes) };
  const { code, message: why = "" } = error ?? {};
  // Each generation adds to the message, and the first cause is at its end.
  const reason = code === "child_failed" && why.length > CHAIN_LENGTH ? `…${why.slice(-CHAIN_LENGTH)}` : why;
  const how = status === "failed" ? `failed: ${reason}` : "was cancelled.";
  const message = `Child run ${quote(id)} of graph ${quote(origin.graph)} ${how}`;
  return { kind: "failed", about: id, at, error: { code: "child_failed", message, cause: error?.cause } };
}

/**
 * Whoever deletes a letter reads the mailbox again. So of the children that end together, only one has to wake the
 * parent: each leaves that to any other whose letter is a little older.
 */
export async function tellParent(context: Context, runId: string, letter: Letter): Promise<void> {
  const dueAt = await storeLetter(context, runId, letter);
  const [first] = await context.store.boxes.first(mailboxOf(runId), LETTER_PREFIX, 1);
  const lead = dueAt - (first?.dueAt ?? 0);
  if (!(lead > 0 && lead < TOGETHER_MS)) await tryWake(context, { runId });
}

const goneKey = (child: string): string => `gone-${child}`;

export const isGone = async ({ boxes }: Store, parentId: string, child: string): Promise<boolean> =>
  (await boxes.get(mailboxOf(parentId), goneKey(child))) !== undefined;

/** Keeps a child from ever being started again. The note is erased with the parent. */
export async function noteGone({ boxes, heads }: Store, parentId: string, child: string): Promise<void> {
  await boxes.put(mailboxOf(parentId), { key: goneKey(child), body: "gone" });
  if (!(await heads.get(parentId))?.listing) await boxes.delete(mailboxOf(parentId), [goneKey(child)]);
}
