/**
 * Delivers what a run's entries owe to the outside. A kind that fails falls behind alone: the head remembers where it
 * stands, and the sweeper tries it again.
 */

import { memoize } from "../../../base/memoize.ts";
import type { Run } from "../../../run/model/run.ts";
import type { BegunRun } from "../../../run/model/status.ts";
import { within } from "../../ports/clock.ts";
import type { Head } from "../../ports/store.ts";
import type { Context } from "../context.ts";
import type { OutboxKind } from "./kind.ts";
import { outboxKinds } from "./table.ts";

/** Small enough for one record, and for one delivery to end within its patience. */
const BATCH_ITEMS = 50;

/** What some entries owe, from the one after slot `after`. */
export interface Batch {
  readonly kind: string;
  readonly after: number;
  readonly items: readonly unknown[];
}

function batchesOf(kind: string, run: BegunRun, after: number): Batch[] {
  const batches: { kind: string; after: number; items: unknown[] }[] = [];
  const owedBy = outboxKinds()[kind]?.owedBy;
  for (let seq = after + 1; seq <= run.seq; seq++) {
    const [items, last] = [owedBy?.(run, seq) ?? [], batches.at(-1)];
    if (last && last.items.length < BATCH_ITEMS) last.items = last.items.concat(items);
    else if (items.length > 0) batches.push({ kind, after: seq - 1, items });
  }
  return batches;
}

export async function deliver(context: Context, { kind, items }: Batch): Promise<void> {
  const { deliver: send, patienceMs } = outboxKinds()[kind] as OutboxKind<unknown>;
  await (patienceMs ? within(context.clock, patienceMs, send(context, items)) : send(context, items));
}

/** A kind whose delivery has failed. */
export interface Undelivered {
  readonly batches: readonly [Batch, ...Batch[]];
  readonly error: unknown;
}

/** By kind, the slot up to which this process has delivered, which may be past the head's. And what it is sending now. */
const progressOf = memoize((_: Run) => ({
  sent: new Map<string, number>(),
  sending: new Map<string, Promise<Undelivered[]>>(),
}));

export const sendingOf = (run: Run, kind: string): Promise<unknown> | undefined => progressOf(run).sending.get(kind);

/** Works out at once what one kind owes, and sends it without looking at the run again. Nothing if it owes nothing. */
export function send(context: Context, run: BegunRun, kind: string, head?: Head): Promise<Undelivered[]> | undefined {
  const { sent, sending } = progressOf(run);
  const { seq } = run;
  const batches = batchesOf(kind, run, Math.max(sent.get(kind) ?? 0, head?.behind?.[kind] ?? head?.settled ?? 0));
  async function sendAll(): Promise<Undelivered[]> {
    for (const [index, batch] of batches.entries()) {
      try {
        await deliver(context, batch);
      } catch (error) {
        return [{ batches: [batch, ...batches.slice(index + 1)], error }];
      }
    }
    sent.set(kind, seq);
    return [];
  }
  if (batches.length === 0) return void sent.set(kind, seq);
  const ended = sendAll().finally(() => sending.delete(kind));
  sending.set(kind, ended);
  return ended;
}

/** Delivers what is owed since the run's head was last settled. It throws only if the head cannot be read. */
export async function flushOutbox(context: Context, run: BegunRun, known?: Head): Promise<Undelivered[]> {
  const kinds = Object.entries(outboxKinds()).flatMap(([name, { applies }]) =>
    name in (known?.behind ?? {}) || applies(context, run) ? name : [],
  );
  const head = known ?? (kinds.length > 0 ? await context.store.heads.get(run.id) : undefined);
  async function flush(kind: string): Promise<Undelivered[]> {
    await sendingOf(run, kind);
    return (await send(context, run, kind, head)) ?? [];
  }
  return (await Promise.all(kinds.map(flush))).flat();
}
