import { doNotRetry, type Emitted } from "../../graph/model/handler.ts";
import { ChunkReader } from "../journal/chunk-reader.ts";
import type { BasicContext } from "../journal/context.ts";
import { slotOfEvent } from "../journal/log-reader.ts";
import { journalOf } from "../journal/slots.ts";

const THE_END = { seq: Infinity, offset: Infinity };

/** `ctx.emitted`. It reads nothing that is older than the position. */
export async function chunksSince(
  context: BasicContext,
  runId: string,
  runKey: string,
  position: string,
): Promise<Emitted[]> {
  if (!/^\d{1,15}$/.test(position)) throw doNotRetry("ctx.emitted takes the ctx.position of an earlier node.");
  const [journal, after] = [journalOf(runId), Number(position)];
  const reader = new ChunkReader(context, runId, async () => runKey);
  const last = await context.store.logs.last(journal);
  await reader.startAfterEvent(after, await slotOfEvent(context.reads, journal, last, after));
  const chunks: Emitted[] = [];
  while (await reader.hasBefore(THE_END)) chunks.push(reader.take());
  return chunks;
}
