/**
 * A run's events and chunks, stored and then live, in one order that any reader can take up again. A reader may stop
 * at any `yield` and never come back, so no variable here holds an item, an entry or the run across one.
 */
import type { ChunkEvent, RunEvent } from "../../run/model/public-types.ts";
import { ChunkReader } from "../journal/chunk-reader.ts";
import { type BasicContext, readRun } from "../journal/context.ts";
import { LogReader } from "../journal/log-reader.ts";
import { journalOf } from "../journal/slots.ts";
import { pollDelay, Wakeup } from "../ports/clock.ts";
import type { StreamOptions } from "../ports/operations.ts";

import { checkCount, EventReader, keyOfRun, seekEvent } from "./events.ts";
import { startOf } from "./position.ts";

/** A server needs two things that the items do not tell. */
export interface ServedStreamOptions extends StreamOptions {
  /** Given `after` alone, the stream finds its own `afterChunk`. It says which before its first item. */
  onChunksSkipped?(afterChunk: number): void;
  /** The stream is ending because the run has finished. */
  onFinished?(): void;
}

/** The cached run is not kept in use, since it may hold a large state. If it is dropped, polling still finds each change. */
function listenersOf({ cache }: BasicContext, runId: string): Set<() => void> {
  const { cached, release } = cache.acquire(runId);
  release();
  return cached.listeners;
}

const hasEnded = (context: BasicContext, runId: string): Promise<boolean> =>
  context.reads.heavy.run(() => readRun(context, runId, ({ ended }) => ended !== undefined));

export async function* streamRun(
  context: BasicContext,
  runId: string,
  options: ServedStreamOptions = {},
): AsyncGenerator<RunEvent | ChunkEvent> {
  const { clock } = context;
  const { signal } = options;
  const { after = 0, afterChunk = after === 0 ? 0 : undefined } = startOf(options);
  const events = new EventReader(context, runId, await seekEvent(context, runId, after), after);
  const journal = new LogReader(context.reads, journalOf(runId), events.next.seq);
  const chunks = options.chunks === false ? undefined : new ChunkReader(context, runId, () => keyOfRun(context, runId));
  if (afterChunk !== undefined) await chunks?.startAfterChunk(checkCount("afterChunk", afterChunk));
  const wakeup = new Wakeup(clock);
  let listeners: Set<() => void> | undefined;
  signal?.addEventListener("abort", wakeup.fire);
  try {
    for (let activeAt = clock.now(); ; ) {
      listeners?.delete(wakeup.fire);
      listeners = listenersOf(context, runId).add(wakeup.fire);
      const { slots, more } = await journal.page();
      chunks?.look();
      for (const slot of slots) {
        while (chunks && (await chunks.hasBefore(slot))) yield chunks.take();
        if (chunks?.hasStarted === false && (await events.lastSequence(slot)) >= after) {
          const skipped = await chunks.startAfterEvent(after, slot.seq);
          options.onChunksSkipped?.(skipped);
        }
        while (events.next.seq <= slot.seq) {
          const taken = (await events.take(slot)).reverse();
          while (taken.length > 0) yield taken.pop() as RunEvent;
        }
        activeAt = clock.now();
      }
      if (more) continue;
      while (chunks && (await chunks.hasBefore(events.next))) {
        yield chunks.take();
        activeAt = clock.now();
      }
      if (events.isFinished === undefined) {
        // The run may have moved on since the last page, so the journal is read once more.
        events.isFinished = await hasEnded(context, runId);
        continue;
      }
      if (events.isFinished) return options.onFinished?.();
      if (signal?.aborted) return;
      await wakeup.wait(pollDelay(clock.now() - activeAt));
    }
  } finally {
    signal?.removeEventListener("abort", wakeup.fire);
    listeners?.delete(wakeup.fire);
  }
}
