/** Server-sent events: a live stream where the host can hold one, and otherwise one batch for each request. */
import type { StreamOptions } from "../../shared/engine/operations.ts";
import { type ChunkEvent, isFinished, type RunEvent } from "../../shared/run/views.ts";
import { type Call, type Reply, reply, within } from "./call.ts";
import { abridge, escapedSize, REPLY_BYTES } from "./fit.ts";
import { badRequest } from "./input.ts";
import { refusalFor } from "./problem.ts";

const TYPE = "text/event-stream";
const OPENING = "retry: 200\n\n";
const KEEP_ALIVE_MS = 15_000;
/** Leaves time for a last read and the reply within API Gateway's 30 s. */
const BATCH_MS = 20_000;
/** Events come in bursts, which are cheaper in one batch. */
const GATHER_MS = 100;

function resumeFrom(lastEventId: string | undefined): StreamOptions {
  if (!lastEventId) return {};
  const [, after, afterChunk = 0] = /^(\d{1,15})(?::(\d{1,15}))?$/.exec(lastEventId) ?? [];
  if (after === undefined)
    throw badRequest("Last-Event-ID must be the id of a message in this stream, such as 12 or 12:3.");
  return { after: Number(after), afterChunk: Number(afterChunk) };
}

async function* messages(call: Call, runId: string, options: StreamOptions): AsyncGenerator<string> {
  let { after = 0, afterChunk = 0 } = options;
  for await (const item of call.operations.stream(runId, options)) {
    if (item.type === "chunk") afterChunk = item.number;
    else after = item.sequence;
    const data = JSON.stringify(await abridge<RunEvent | ChunkEvent>(call, runId, item));
    yield `id: ${after}${afterChunk > 0 ? `:${afterChunk}` : ""}\ndata: ${data}\n\n`;
  }
}

async function batch(call: Call, runId: string, options: StreamOptions, stop: AbortController): Promise<Reply> {
  const taken: string[] = [];
  let bytes = 0;
  let gathering: NodeJS.Timeout | undefined;
  try {
    for await (const message of messages(call, runId, { ...options, signal: stop.signal })) {
      bytes += escapedSize(message);
      if (taken.length > 0 && bytes > REPLY_BYTES) break;
      taken.push(message);
      if (Date.now() - call.receivedAt > BATCH_MS) break;
      gathering ??= setTimeout(() => stop.abort(), GATHER_MS);
    }
  } finally {
    clearTimeout(gathering);
  }
  // A stream ends by itself only when the run has finished.
  return taken.length === 0 && !stop.signal.aborted ? reply(204) : reply(200, TYPE, OPENING + taken.join(""));
}

/** It reads the first item even of a live run, so that a fault there is refused before the status is sent. */
async function hasNothingMore({ operations }: Call, runId: string, options: StreamOptions): Promise<boolean> {
  const { status } = await operations.get(runId);
  for await (const _ of operations.stream(runId, { ...options, signal: AbortSignal.abort() })) return false;
  return isFinished(status);
}

/** Reads only as fast as the caller does, and not at all until it does. */
function live(call: Call, runId: string, options: StreamOptions): ReadableStream<Uint8Array> {
  const stop = new AbortController();
  const source = messages(call, runId, { ...options, signal: stop.signal });
  let keepAlive: NodeJS.Timeout | undefined;
  async function cancel(): Promise<void> {
    stop.abort();
    clearInterval(keepAlive);
    await source.return(undefined);
  }
  call.signal?.addEventListener("abort", cancel);
  return new ReadableStream(
    {
      start: (controller) => controller.enqueue(Buffer.from(OPENING)),
      async pull(controller) {
        keepAlive = setInterval(() => controller.enqueue(Buffer.from(": keep-alive\n\n")), KEEP_ALIVE_MS);
        // The status is already sent. The caller reconnects, and hears of a fault that lasts.
        const next = await source
          .next()
          .catch((error) => void refusalFor(error, "GET /runs/{id}/events", call.observer));
        clearInterval(keepAlive);
        if (stop.signal.aborted) return;
        if (!next || next.done) controller.close();
        else controller.enqueue(Buffer.from(next.value));
      },
      cancel,
    },
    { highWaterMark: 0 },
  );
}

export async function eventStream(call: Call, runId: string, query: StreamOptions): Promise<Reply> {
  const options = { ...query, ...resumeFrom(call.header("last-event-id")) };
  if (!call.canStream) return within(call, BATCH_MS, (stop) => batch(call, runId, options, stop));
  return (await hasNothingMore(call, runId, options)) ? reply(204) : reply(200, TYPE, live(call, runId, options));
}
