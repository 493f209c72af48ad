/** Server-sent events: a live stream where the host can hold one, and otherwise one batch for each request. */

import { badRequest } from "../../shared/engine/operations/input.ts";
import { STREAM_ID, startOf } from "../../shared/engine/operations/position.ts";
import type { StreamOptions, StreamPosition } from "../../shared/engine/ports/operations.ts";
import { type Call, type Reply, reply, within } from "./call.ts";
import { escapedSize, REPLY_BYTES } from "./fit.ts";
import { refusalFor } from "./problem.ts";
import { Messages, Pieces } from "./stream-messages.ts";

const TYPE = "text/event-stream";
const OPENING = "retry: 200\n\n";
/** Someone is watching text arrive, and a pause between batches would show. */
const OPENING_OF_CHUNKS = "retry: 0\n\n";
const KEEP_ALIVE_MS = 15_000;
/** Leaves time for a last read and the reply within API Gateway's 30 s. */
const BATCH_MS = 20_000;
/** Events come in bursts, which are cheaper in one batch. Chunks were gathered by their writer already. */
const GATHER_MS = 100;

/** A message's id always holds the whole position, so one with no chunk number comes before the first chunk. */
function resumeFrom(lastEventId: string): StreamPosition {
  if (!STREAM_ID.test(lastEventId))
    throw badRequest("Last-Event-ID must be the id of a message in this stream, such as 12 or 12:3.");
  return startOf({ after: lastEventId, afterChunk: lastEventId.includes(":") ? undefined : 0 });
}

async function batch(call: Call, runId: string, options: StreamOptions, stop: AbortController): Promise<Reply> {
  const taken: string[] = [];
  let bytes = 0;
  let gathering: NodeJS.Timeout | undefined;
  const messages = new Messages(call, runId, { ...options, signal: stop.signal });
  try {
    for (let message = await messages.next(); message; message = await messages.next()) {
      bytes += escapedSize(message);
      if (taken.length > 0 && bytes > REPLY_BYTES) break;
      taken.push(message);
      if (Date.now() - call.receivedAt > BATCH_MS) break;
      // The stream still gives all that is stored, and then ends.
      if (messages.hasChunks) stop.abort();
      gathering ??= setTimeout(() => stop.abort(), GATHER_MS);
    }
  } finally {
    clearTimeout(gathering);
    await messages.close();
  }
  if (taken.length === 0 && messages.hasFinished) return reply(204);
  const isFlowing = messages.hasChunks && !messages.hasFinished;
  return reply(200, TYPE, (isFlowing ? OPENING_OF_CHUNKS : OPENING) + taken.join(""));
}

/** It reads the first item even of a live run, so that a fault there is refused before the status is sent. */
async function hasNothingMore(call: Call, runId: string, options: StreamOptions): Promise<boolean> {
  const messages = new Messages(call, runId, { ...options, signal: AbortSignal.abort() });
  const hasMore = (await messages.next()) !== undefined;
  await messages.close();
  return !hasMore && messages.hasFinished;
}

/** Reads only as fast as the caller does, and not at all until it does. */
function live(call: Call, runId: string, options: StreamOptions): ReadableStream<Uint8Array> {
  const stop = new AbortController();
  const pieces = new Pieces(new Messages(call, runId, { ...options, signal: stop.signal }));
  let keepAlive: NodeJS.Timeout | undefined;
  async function cancel(): Promise<void> {
    stop.abort();
    clearInterval(keepAlive);
    await pieces.close();
  }
  call.signal?.addEventListener("abort", cancel);
  return new ReadableStream(
    {
      start: (controller) => controller.enqueue(Buffer.from(OPENING)),
      async pull(controller) {
        if (!pieces.isInMessage)
          keepAlive = setInterval(() => controller.enqueue(Buffer.from(": keep-alive\n\n")), KEEP_ALIVE_MS);
        // The status is already sent. The caller reconnects, and hears of a fault that lasts.
        const piece = await pieces
          .next()
          .catch((error) => void refusalFor(error, "GET /runs/{id}/events", call.observer));
        clearInterval(keepAlive);
        if (stop.signal.aborted || !piece) await pieces.close();
        if (stop.signal.aborted) return;
        if (piece) controller.enqueue(piece);
        else controller.close();
      },
      cancel,
    },
    { highWaterMark: 0 },
  );
}

export async function eventStream(call: Call, runId: string, query: StreamOptions): Promise<Reply> {
  const lastEventId = call.header("last-event-id");
  const options = { ...query, ...(lastEventId && resumeFrom(lastEventId)) };
  if (!call.canStream) return within(call, BATCH_MS, (stop) => batch(call, runId, options, stop));
  return (await hasNothingMore(call, runId, options)) ? reply(204) : reply(200, TYPE, live(call, runId, options));
}
