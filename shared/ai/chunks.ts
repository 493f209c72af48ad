/** Between the SDK's stream protocol and the parts that are stored. */
import { readUIMessageStream, type UIMessageChunk } from "ai";
import type { NodeContext } from "../graph/model/handler.ts";
import type { Part, ToolUpdate } from "./transcript.ts";

/** Says that what the model call has emitted so far does not count. */
export const TAKE_BACK = { type: "reset-step" } as const;

export const emitStart = (ctx: NodeContext, messageId: string): void => ctx.emit({ type: "start", messageId });

/** Some models give several calls of one answer the same id. A message would keep only the last, so the others get new ids. */
export function distinctCalls(): (chunk: UIMessageChunk) => UIMessageChunk {
  const latest = new Map<string, string>();
  const made = new Set<string>();
  return (chunk) => {
    if (!("toolCallId" in chunk) || ("providerExecuted" in chunk && chunk.providerExecuted)) return chunk;
    let toolCallId = latest.get(chunk.toolCallId) ?? chunk.toolCallId;
    if (chunk.type.startsWith("tool-input-")) {
      for (let count = 2; made.has(toolCallId); count++) toolCallId = `${chunk.toolCallId}-${count}`;
      latest.set(chunk.toolCallId, toolCallId);
    }
    if (chunk.type === "tool-input-available" || chunk.type === "tool-input-error") made.add(toolCallId);
    return { ...chunk, toolCallId };
  };
}

/** The SDK copies the message at each chunk, so a part's deltas are joined first. */
function joined(chunks: readonly UIMessageChunk[]): UIMessageChunk[] {
  const all: UIMessageChunk[] = [];
  for (const chunk of chunks) {
    const last = all.at(-1);
    if ("delta" in chunk && last?.type === chunk.type && "delta" in last && last.id === chunk.id)
      all[all.length - 1] = { ...last, ...chunk, delta: last.delta + chunk.delta };
    else if (chunk.type !== "tool-input-delta" && chunk.type !== "start") all.push(chunk);
  }
  return all;
}

export async function partsFrom(chunks: readonly UIMessageChunk[]): Promise<Part[]> {
  const stream = new ReadableStream<UIMessageChunk>({
    start(controller) {
      // Some chunks give no new copy of the message, and a start always does.
      for (const chunk of [...joined(chunks), { type: "start", messageId: "" } as const]) controller.enqueue(chunk);
      controller.close();
    },
  });
  let parts: Part[] = [];
  for await (const message of readUIMessageStream({ stream, terminateOnError: true })) parts = message.parts;
  return JSON.parse(JSON.stringify(parts));
}

/** Shows a change to a tool part, and returns it for storing. */
export function shown(ctx: NodeContext, update: ToolUpdate): ToolUpdate {
  const { toolCallId, state, output, errorText } = update;
  if (state === "output-available") ctx.emit({ type: "tool-output-available", toolCallId, output });
  else if (state === "output-error") ctx.emit({ type: "tool-output-error", toolCallId, errorText });
  else if (state === "output-denied") ctx.emit({ type: "tool-output-denied", toolCallId });
  return update;
}
