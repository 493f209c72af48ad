/**
 * A run's mailbox. Others leave letters there in place of writing to its journal, so a thousand children that end
 * together do not compete for its slots. A letter stays due until the run's dispatcher has stored what it says.
 */
import { memoize } from "../../base/memoize.ts";
import type { Letter } from "../../run/model/across-runs.ts";
import type { Boxes, Row } from "../ports/boxes.ts";
import type { Store } from "../ports/store.ts";
import type { Context } from "./context.ts";
import type { RunCache } from "./run-cache.ts";
import { folderOf, pack } from "./slots.ts";

const PREFIX = "!mail-";
export const LETTER_PREFIX = "letter-";
const PAGE = 1000;
/** How long the sweeper leaves a letter to the wake that was sent with it. */
export const LETTER_GRACE_MS = 2000;

export const mailboxOf = (runId: string): string => PREFIX + runId;
export const ownerOfMailbox = (box: string): string | undefined =>
  box.startsWith(PREFIX) ? box.slice(PREFIX.length) : undefined;

/** A run's owner in this process. */
export interface Reader {
  /** Takes a letter that has not been stored. */
  hand(letter: Letter): void;
  ring(): void;
}

export const readersIn: (cache: RunCache) => Map<string, Reader> = memoize(() => new Map());

/**
 * Stores a letter, and returns when it is due. Each copy has a key of its own, so that deleting one that has been read never
 * removes one that has not. Those about one child sort its success first.
 */
export async function storeLetter({ store, clock, cache }: Context, runId: string, letter: Letter): Promise<number> {
  const key = `${LETTER_PREFIX}${letter.about}-${letter.kind}-${clock.randomId().slice(0, 12)}`;
  const body = await pack(store.blobs, `${folderOf(runId)}/letters/${folderOf(letter.about)}`, JSON.stringify(letter));
  const dueAt = clock.now() + LETTER_GRACE_MS;
  await store.boxes.put(mailboxOf(runId), { key, body, dueAt });
  readersIn(cache).get(runId)?.ring();
  return dueAt;
}

export async function* rowsOf(boxes: Boxes, box: string, prefix: string): AsyncGenerator<Row> {
  for (let rows = await boxes.first(box, prefix, PAGE); rows.length > 0; ) {
    yield* rows;
    rows = await boxes.first(box, prefix, PAGE, rows.at(-1)?.key);
  }
}

/** Removes these rows, and the blobs of the large ones. A new run with the same id keeps its own. */
export async function removeRows({ boxes, blobs }: Store, runId: string, rows: readonly Row[]): Promise<void> {
  const folders = rows.flatMap(({ body }) => (body.startsWith("@") ? body.slice(1, body.lastIndexOf("/")) : []));
  for (const folder of new Set(folders)) await blobs.erase(folder);
  await boxes.delete(
    mailboxOf(runId),
    rows.map(({ key }) => key),
  );
}

export async function emptyMailbox(boxes: Boxes, runId: string): Promise<void> {
  const keys: string[] = [];
  for await (const { key } of rowsOf(boxes, mailboxOf(runId), "")) keys.push(key);
  if (keys.length > 0) await boxes.delete(mailboxOf(runId), keys);
}
