/** Erasing a finished run. A tombstone comes first, so that a crash half way leaves work that the sweeper finishes. */
import pMap from "p-map";
import { MilepostError, quote } from "../graph/errors.ts";
import { type Entry, FORMAT } from "../run/facts.ts";
import type { Run } from "../run/model.ts";
import { statusOf } from "../run/status.ts";
import { pause } from "./clock.ts";
import { begun, type Context } from "./context.ts";
import { settle } from "./heads.ts";
import { linkKey } from "./links.ts";
import type { Session } from "./session.ts";
import { chunksOf, folderOf, journalOf } from "./slots.ts";
import { append } from "./write.ts";

/** Whoever wrote the tombstone erases alone for this long, so that a slow second eraser cannot hit a new run. */
const ERASER_MS = 60_000;
const AT_ONCE = { concurrency: 16 };

/** Empties every slot but leaves it filled, so that a writer who has not yet heard still loses its race. */
async function blank({ store: { logs }, clock }: Context, run: Run): Promise<void> {
  const tombstone: Entry = { at: clock.now(), facts: [{ t: "erase", until: run.erasingUntil as number }] };
  const slot = { format: FORMAT, writer: clock.randomId(), offset: 0, body: JSON.stringify(tombstone) };
  const overwrite = (seq: number): Promise<void> => logs.overwrite(journalOf(run.id), { ...slot, seq });
  await logs.erase(journalOf(run.id), 1);
  await overwrite(1);
  await pMap(
    Array.from({ length: run.seq - 2 }, (_, index) => index + 2),
    overwrite,
    AT_ONCE,
  );
}

async function removeData(context: Context, session: Session, contested: boolean): Promise<void> {
  const { logs, heads, records, blobs } = context.store;
  const { run } = session;
  const journal = journalOf(run.id);
  session.reset();
  await pMap(run.ledgers.links.keys(), (hash) => records.delete(linkKey(hash)), AT_ONCE);
  await (contested ? blank(context, run) : logs.erase(journal, run.seq));
  await Promise.all([blobs.erase(folderOf(run.id)), logs.erase(chunksOf(run.id), Number.MAX_SAFE_INTEGER)]);
  if (contested) return settle(context, run);
  await heads.remove(run.id);
  await logs.erase(journal, run.seq + 1);
}

/** The dispatcher settles the head just after its last entry. Coming after the erasure, that would list the run again. */
async function isSettled(context: Context, run: Run): Promise<boolean> {
  for (const ms of [50, 100, 200, 400]) {
    if (((await context.store.heads.get(run.id))?.settled ?? 0) >= run.seq) return true;
    await pause(context.clock, ms);
  }
  // The run's last milestones are still owed.
  await settle(context, run);
  return false;
}

export async function erase(context: Context, session: Session): Promise<void> {
  let contested = false;
  await append(context, session, async (draft) => {
    const run = begun(draft.run);
    if (!run.ended) {
      throw new MilepostError(
        "run_not_finished",
        `Run ${quote(run.id)} is ${statusOf(run)}. Cancel it before you delete it.`,
      );
    }
    contested = !(await isSettled(context, run)) || run.contestedUntil > draft.at;
    draft.add({ t: "erase", until: Math.max(run.contestedUntil, draft.at + ERASER_MS) });
  });
  await removeData(context, session, contested);
}

/** Takes over an erasure whose time has passed. */
export async function finishErasing(context: Context, session: Session): Promise<void> {
  const mine = await append(context, session, (draft) => {
    if ((draft.run.erasingUntil ?? Infinity) <= draft.at) draft.add({ t: "erase", until: draft.at + ERASER_MS });
  });
  if (mine) await removeData(context, session, false);
}
