/** What passes between a child run and its parent. */

import { quote } from "../../base/errors.ts";
import type { RunError } from "../../graph/model/handler.ts";
import type { Letter } from "../../run/model/across-runs.ts";
import { toState } from "../../run/model/field-values.ts";
import type { Run } from "../../run/model/run.ts";
import { type BegunRun, exists } from "../../run/model/status.ts";
import { padded } from "../ports/page-token.ts";
import type { Store } from "../ports/store.ts";
import type { Context } from "./context.ts";
import { LETTER_GRACE_MS, LETTER_PREFIX, mailboxOf, storeLetter } from "./letters.ts";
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

export const awaitsChildren = (run: Run): boolean =>
  exists(run) && !run.ended && !run.blocked && [...run.awaiting.values()].some(({ wait }) => wait?.kind === "child");

/** Whether a parent has children yet to be started, or letters yet to be read. A start may leave a letter, so the head is read first. */
export async function hasWordOnTheWay({ heads, boxes }: Store, { id, asked }: Run): Promise<boolean> {
  const settled = (await heads.get(id))?.settled ?? 0;
  if ([...asked.keys()].some((seq) => seq > settled)) return true;
  return (await boxes.first(mailboxOf(id), LETTER_PREFIX, 1)).length > 0;
}

/** Why a child must not start. Notes lie in the parent's mailbox, and are erased with it. */
export interface Note extends Pick<RunError, "code" | "message"> {
  /** It holds only for the wait that began in this entry. Otherwise it holds for good. */
  readonly asked?: number;
}

export const GONE: Note = { code: "unknown_run", message: "It has been erased, and a child starts only once." };

const notesPrefixOf = (child: string): string => `note-${child}/`;
const LAST = Number.MAX_SAFE_INTEGER;

/** The one that holds for good, or else the one for the latest wait. */
export async function noteOn({ boxes }: Store, parentId: string, child: string): Promise<Note | undefined> {
  const [row] = await boxes.first(mailboxOf(parentId), notesPrefixOf(child), 1);
  return row && JSON.parse(row.body);
}

export async function putNote({ store, clock }: Context, parentId: string, child: string, note: Note): Promise<void> {
  const box = mailboxOf(parentId);
  const key = notesPrefixOf(child) + padded(LAST - (note.asked ?? LAST));
  const body = JSON.stringify(note);
  // If the parent has been erased, only the sweeper can remove the note. A parent that is listed has not been.
  await store.boxes.put(box, { key, body, dueAt: clock.now() + LETTER_GRACE_MS });
  if ((await store.heads.get(parentId))?.listing) await store.boxes.swap(box, key, body, { body });
}
