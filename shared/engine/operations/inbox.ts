import { pMapIterable } from "p-map";
import { isPassing } from "../../base/errors.ts";
import { byteSize, defined } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { interruptView } from "../../run/fold/events.ts";
import { findApprover, inboxKey, yetToVote } from "../../run/model/names.ts";
import type { InterruptView } from "../../run/model/public-types.ts";
import type { Interrupted, Run } from "../../run/model/run.ts";
import { exists } from "../../run/model/status.ts";
import { viewIndexOf } from "../../run/read/view-index.ts";
import { currentAddress } from "../../run/upgrade/deployed-approvers.ts";
import { successorOf } from "../journal/adoption.ts";
import type { Context } from "../journal/context.ts";
import { observeFault } from "../ports/observer.ts";
import type { InboxItem, PageOptions } from "../ports/operations.ts";
import { PAGE_SIZE } from "./list.ts";

interface Row {
  readonly runId: string;
  /** With none, every open interrupt of the run. */
  readonly interruptId?: string;
  /** Skips the interrupts up to this one, which an earlier page gave. */
  readonly after?: number;
  readonly cursor?: string;
}

/** An interrupt's id ends in its number within the run. */
const numberOf = ({ id }: { id: string }): number => Number(id.slice(id.lastIndexOf("-") + 1));

function interruptsIn(run: Run, interruptId: string | undefined, after: number): InterruptView[] {
  const cursor = run.openInterrupts.get(interruptId ?? "");
  const open =
    interruptId === undefined ? viewIndexOf(run).interrupts : cursor ? [interruptView(cursor.id, cursor.wait)] : [];
  return open.filter((each) => numberOf(each) > after).sort((a, b) => numberOf(a) - numberOf(b));
}

/** The indexes only say where to look. What waits comes from the journal, so an answered question is never shown. */
function itemsOf(context: Context, { runId, interruptId, after = 0 }: Row, approver?: string): Promise<InboxItem[]> {
  const read = context.cache.fresh(runId, async ({ run }) => {
    if (!exists(run)) return [];
    const deployed = await successorOf(context, run, await context.catalog.deployed(run.origin, run.shape));
    return interruptsIn(run, interruptId, after)
      .map((each) => {
        const { approvers, quorum } = currentAddress(deployed, run.openInterrupts.get(each.id) as Interrupted);
        return defined({ runId, graph: run.origin.graph, ...each, approvers, quorum });
      })
      .filter((item) => approver === undefined || findApprover(yetToVote(item) ?? [], approver.trim()));
  });
  // One run that cannot be read must not hide what the others ask.
  return read.catch((error) => {
    if (isPassing(error)) throw error;
    observeFault(context.observer, "Run left out of the inbox", runId, error);
    return [];
  });
}

/** A page may end part of the way through one run. Its cursor then adds the last interrupt given, and the run. */
const PARTIAL = /^([\w-]+)~(\d+)~([\w-]{2,267})$/;
const partialCursor = ({ cursor, runId }: Row, item: InboxItem): string =>
  `${cursor}~${numberOf(item)}~${Buffer.from(runId).toString("base64url")}`;

export async function inbox(
  context: Context,
  options: PageOptions & { readonly approver?: string },
): Promise<{ items: InboxItem[]; cursor?: string }> {
  const { heads } = context.store;
  const { approver, graph, limit = PAGE_SIZE } = options;
  const [, base = options.cursor, after, encodedId] = PARTIAL.exec(options.cursor ?? "") ?? [];
  const query = { graph, limit, cursor: base };
  const page = await (approver === undefined
    ? heads.list({ ...query, asking: true })
    : heads.postings({ ...query, approver: inboxKey(approver) }));
  const rows: Row[] = page.items.map((item, index) => ({ ...item, cursor: page.cursors[index] }));
  if (encodedId)
    rows.unshift({ runId: Buffer.from(encodedId, "base64url").toString(), after: Number(after), cursor: base });

  const items: InboxItem[] = [];
  let [bytes, cursor] = [0, base];
  const loaded = pMapIterable(rows, async (row) => ({ row, found: await itemsOf(context, row, approver) }), {
    concurrency: 16,
  });
  for await (const { row, found } of loaded) {
    for (const item of found) {
      bytes += byteSize(item);
      if (items.length === limit || (items.length > 0 && bytes > LIMITS.payloadBytes)) return { items, cursor };
      items.push(item);
      cursor = item === found.at(-1) ? row.cursor : partialCursor(row, item);
    }
  }
  return defined({ items, cursor: page.cursor });
}
