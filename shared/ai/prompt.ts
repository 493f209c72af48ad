/** The chat as the model reads it. */
import { convertToModelMessages, isToolUIPart, type ModelMessage, type UIMessage } from "ai";
import type { NodeContext } from "../graph/model/handler.ts";
import type { Agent } from "./options.ts";
import type { TurnState } from "./state.ts";
import { forgiving } from "./tools.ts";
import { isUnfinished, type Part, transcriptOf } from "./transcript.ts";

/** Approvals are settled here, so the SDK is shown none: it would act on them again. */
function forModel(part: Part, faults: ReadonlyMap<string, string>): Part {
  if (!isToolUIPart(part)) return part;
  const { approval, ...rest } = part;
  if (part.state === "output-error")
    return { ...rest, errorText: faults.get(part.errorText) ?? part.errorText } as Part;
  if (part.state !== "output-denied") return rest as Part;
  const errorText = `This call was denied, and did not run.${approval?.reason ? ` The reason: ${approval.reason}` : ""}`;
  return { ...rest, state: "output-error", errorText } as Part;
}

/** Some providers refuse blank text, and would at every later turn. Beside signed reasoning, they want all as it was. */
const unblank = (parts: Part[]): Part[] =>
  parts.some((part) => part.type === "reasoning" && part.providerMetadata)
    ? parts
    : parts.filter((part) => part.type !== "text" || part.providerMetadata || part.text.trim());

/** The latest summary, and then the transcript's messages from its end up to `until`. */
export async function modelMessages(
  { tools }: Agent,
  state: TurnState,
  transcript: readonly UIMessage[],
  until: number = transcript.length,
): Promise<ModelMessage[]> {
  const summary = state.summaries.at(-1);
  const faults = new Map(state.toolFaults.map(({ shown, text }) => [shown, text]));
  const unreadable = new Set(state.unreadable);
  const asked = transcript.findLast(({ role }) => role === "user");
  const messages = transcript
    .slice(summary?.until, until)
    .filter((message) => message === asked || !unreadable.has(message.id))
    .map(({ role, parts }) => ({
      role,
      parts: (role === "user" ? parts : unblank(parts))
        .filter((part) => !isUnfinished(part))
        .map((part) => forModel(part, faults)),
    }));
  if (summary) {
    const text = `A summary of this conversation so far:\n\n${summary.text}`;
    messages.unshift({ role: "user", parts: [{ type: "text", text }] });
  }
  return convertToModelMessages(messages, { tools: forgiving(tools), ignoreIncompleteToolCalls: true });
}

export async function promptOf(agent: Agent, state: TurnState, ctx: NodeContext): Promise<ModelMessage[]> {
  const messages = await modelMessages(agent, state, transcriptOf(state.messages));
  return typeof agent.shorten === "function" ? agent.shorten(messages, state, ctx) : messages;
}
