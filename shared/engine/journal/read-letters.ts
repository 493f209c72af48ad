/** Reading a run's mailbox, and clearing it. */
import { addresseeOf } from "../../run/decide/letters.ts";
import type { Letter } from "../../run/model/across-runs.ts";
import type { Run } from "../../run/model/run.ts";
import { exists } from "../../run/model/status.ts";
import type { Row } from "../ports/boxes.ts";
import type { Context } from "./context.ts";
import { endingOf } from "./family.ts";
import { LETTER_PREFIX, mailboxOf } from "./letters.ts";
import { toFreeing } from "./outbox/claims.ts";
import { changePool } from "./pools/rounds.ts";
import { isDamage, unpack } from "./slots.ts";

const PAGE = { letters: 500, bytes: 8 * 1024 * 1024 };

/** With no row, it was handed over in memory. With no letter, it is out of date. */
export interface Delivered {
  readonly row?: Row;
  readonly letter?: Letter;
}

/** A child that has failed may have been redriven since. */
async function upToDate({ cache }: Context, letter: Letter): Promise<Letter | undefined> {
  if (letter.kind !== "failed" || letter.asked !== undefined) return letter;
  return cache
    .fresh(letter.about, ({ run }) => (exists(run) ? endingOf(run) : letter))
    .catch((error) => (isDamage(error) ? letter : Promise.reject(error)));
}

/** The first letters, but for those that `isKnown`. */
export async function readLetters(
  context: Context,
  runId: string,
  isKnown?: (key: string) => boolean,
): Promise<Delivered[]> {
  const { boxes, blobs } = context.store;
  const read: Delivered[] = [];
  let bytes = 0;
  for (const row of await boxes.first(mailboxOf(runId), LETTER_PREFIX, PAGE.letters)) {
    if (bytes > PAGE.bytes) break;
    if (isKnown?.(row.key)) continue;
    const json = await unpack(blobs, row.body);
    bytes += json?.length ?? 0;
    read.push({ row, letter: json === undefined ? json : await upToDate(context, JSON.parse(json)) });
  }
  return read;
}

export const isWanted = (run: Run, { letter }: Delivered): boolean =>
  letter !== undefined && addresseeOf(run, letter) !== undefined;

/** For letters that are not wanted. The run must have been read or written after they were read. */
export async function discard(context: Context, run: Run, spent: readonly Delivered[]): Promise<void> {
  const slots = new Set(spent.flatMap(({ letter }) => (letter?.kind === "slot" ? letter.about : [])));
  for (const { claim } of run.ledgers.claims.values()) slots.delete(claim.token);
  // Its claim may have been withdrawn before it had joined the queue.
  const unused =
    slots.size > 0 ? [...run.ledgers.freed.values()].flat().filter(({ claim }) => slots.has(claim.token)) : [];
  await Promise.all(unused.map((freed) => changePool(context, toFreeing(freed))));
  const keys = spent.flatMap(({ row }) => row?.key ?? []);
  if (keys.length > 0) await context.store.boxes.delete(mailboxOf(run.id), keys);
}
