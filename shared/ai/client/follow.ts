/** Reads a run's stream until one reply has ended. */
import { asSchema, type UIMessageChunk, uiMessageChunkSchema } from "ai";
import type { Client } from "../../client/types.ts";
import { TAKE_BACK } from "../chunks.ts";
import { type Item, Reply } from "./reply.ts";

export interface Following {
  readonly client: Pick<Client, "stream" | "get">;
  readonly chatId: string;
  readonly replyId: string;
  readonly after: string;
  /** For a replay: the position at which the turn was seen to be under way. */
  readonly until?: string;
  readonly abortSignal?: AbortSignal;
  /** Ends the message as it stands. */
  readonly stopSignal: AbortSignal;
  /** Whether this reply now waits for its user's approval. */
  isAwaited(signal: AbortSignal): Promise<boolean>;
  onOver(): void;
  onClosed(): void;
}

let knowsTakeBack: Promise<boolean> | undefined;

async function canTakeBack(): Promise<boolean> {
  knowsTakeBack ??= (async () => (await asSchema(uiMessageChunkSchema).validate?.(TAKE_BACK))?.success === true)();
  return knowsTakeBack;
}

/** Gives what lies before `until` in one batch, less the attempts that were overtaken, and then each item alone. */
async function* batches(
  items: AsyncIterable<Item>,
  until: string | undefined,
): AsyncGenerator<[Item[], isPast: boolean]> {
  let [events = 0, chunks = 0] = until?.split(":").map(Number) ?? [];
  let past: Item[] | undefined = until === undefined ? undefined : [];
  const latest = new Map<number, number>();
  for await (const item of items) {
    if (!past) {
      yield [[item], false];
      continue;
    }
    past.push(item);
    if (item.type === "chunk") latest.set(item.step, Math.max(item.attempt, latest.get(item.step) ?? 0));
    if (item.type === "chunk" ? item.number >= chunks : item.sequence > events) chunks = 0;
    if (item.type !== "chunk" && item.sequence >= events) events = 0;
    if (events + chunks > 0) continue;
    yield [past.filter((each) => each.type !== "chunk" || each.attempt === latest.get(each.step)), true];
    past = undefined;
  }
}

async function* read(following: Following, reply: Reply, signal: AbortSignal): AsyncGenerator<UIMessageChunk> {
  const { client, chatId, after, until } = following;
  for await (const [items, isPast] of batches(client.stream(chatId, { after, signal }), until)) {
    const chunks = items.flatMap((item) => reply.take(item, isPast));
    // A message that was queued denies the calls at once, and the page must not be left with the question.
    if (reply.isAsking && (await following.isAwaited(signal)))
      chunks.push(...reply.end({ type: "finish", finishReason: "tool-calls" }));
    reply.isAsking = false;
    if (reply.isOver) following.onOver();
    yield* chunks;
    if (reply.isOver) return;
    if (!isPast && items[0]?.type === "run_blocked") break;
  }
  if (signal.aborted) return;
  const { status, error } = await client.get(chatId, { signal });
  yield* reply.end({
    type: "error",
    errorText: `This chat is ${status}${error ? ` (${error.code})` : ""}, and cannot go on.`,
  });
}

async function* chunksOf(following: Following, signal: AbortSignal): AsyncGenerator<UIMessageChunk> {
  const { replyId, stopSignal } = following;
  const reply = new Reply(replyId, await canTakeBack());
  try {
    yield* read(following, reply, signal);
  } catch (error) {
    if (!stopSignal.aborted) throw error;
  } finally {
    following.onClosed();
  }
  if (stopSignal.aborted && !reply.isOver) yield* reply.end({ type: "finish", finishReason: "stop" });
}

/** Aborting or cancelling it ends the reading, and nothing on the server. */
export function follow(following: Following): ReadableStream<UIMessageChunk> {
  const cancelled = new AbortController();
  const signals = [cancelled.signal, following.stopSignal, following.abortSignal].filter(
    (signal) => signal !== undefined,
  );
  const chunks = chunksOf(following, AbortSignal.any(signals));
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (cancelled.signal.aborted) return;
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel() {
      cancelled.abort();
      following.onClosed();
    },
  });
}
