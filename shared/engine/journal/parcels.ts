/**
 * What a run still owes to another service when it is erased. Each batch becomes a record, with a head that keeps it due
 * for the sweeper under an id that no run can have.
 */
import type { BegunRun } from "../../run/model/status.ts";
import type { Head } from "../ports/store.ts";
import type { Context } from "./context.ts";
import { GONE, putNote } from "./family.ts";
import { GRACE_MS } from "./heads.ts";
import { deliver, flushOutbox } from "./outbox/flush.ts";
import { outboxKinds } from "./outbox/table.ts";

const PREFIX = "!parcel-";

export const isParcel = (id: string): boolean => id.startsWith(PREFIX);

/** Before a run is erased: delivers what it owes, and keeps what cannot be delivered now. */
export async function handOver(context: Context, run: BegunRun): Promise<void> {
  const { store, clock } = context;
  const head = await store.heads.get(run.id);
  const undelivered = await flushOutbox(context, run, head);
  const kinds = outboxKinds();
  for (const { batches, error } of undelivered) if (kinds[batches[0].kind]?.isBinding) throw error;
  if (run.origin.parent) await putNote(context, run.origin.parent.runId, run.id, GONE);
  for (const batch of undelivered.flatMap(({ batches }) => batches)) {
    if (kinds[batch.kind]?.patienceMs === undefined) continue;
    const id = `${PREFIX}${run.origin.key}-${batch.kind}-${batch.after}`;
    await store.records.put(id, JSON.stringify(batch));
    await store.heads.mark({ runId: id, mark: 1, dueAt: clock.now() });
  }
}

export async function deliverParcel(context: Context, { runId: id, mark }: Head): Promise<void> {
  const { records, heads } = context.store;
  // A library runtime that shares the table leaves it to the deployment.
  if (!context.publisher) return;
  // If this try fails, the runs that are due go first.
  await heads.mark({ runId: id, mark: mark + 1, dueAt: context.clock.now() + GRACE_MS });
  const json = await records.get(id);
  if (json) await deliver(context, JSON.parse(json));
  await records.delete(id);
  await heads.remove(id);
}
