/** The steps of one tool call. */
import { megabytes } from "../base/limits.ts";
import { doNotRetry, type NodeContext, retryAdvice } from "../graph/model/handler.ts";
import { shown } from "./chunks.ts";
import type { Agent } from "./options.ts";
import { promptOf } from "./prompt.ts";
import { type CallState, replying, type ToolCall, type TurnPatch, type TurnState } from "./state.ts";
import { callOptions, contextOf, toolFor } from "./tools.ts";
import { denial, type ToolUpdate } from "./transcript.ts";

/** More would not fit a model's context, and would fail every later turn. */
const OUTPUT_BYTES = 1024 * 1024;

/** The chat's user sees only that the tool failed, since an error may hold what is not theirs to see. */
export function failure(
  { ref, toolCallId }: ToolCall,
  text: string,
): { update: ToolUpdate; fault: TurnState["toolFaults"][number] } {
  const errorText = `The tool failed (call ${ref}).`;
  return { update: { toolCallId, state: "output-error", errorText }, fault: { shown: errorText, text } };
}

function asJson(output: unknown): unknown {
  const text = JSON.stringify(output) ?? "null";
  if (Buffer.byteLength(text) <= OUTPUT_BYTES) return JSON.parse(text);
  throw new Error(`The tool ran, but its result is over the limit of ${megabytes(OUTPUT_BYTES)}.`);
}

const isStream = (result: unknown): result is AsyncIterable<unknown> =>
  typeof (result as AsyncIterable<unknown> | undefined)?.[Symbol.asyncIterator] === "function";

async function execute(agent: Agent, call: ToolCall, state: CallState, ctx: NodeContext): Promise<unknown> {
  const [tool, input] = await toolFor(agent, call);
  const result = tool.execute(input, callOptions(contextOf(state, ctx), call, await promptOf(agent, state, ctx)));
  if (!isStream(result)) return asJson(await result);
  let output: unknown = null;
  for await (const each of result) {
    output = asJson(each);
    ctx.emit({ type: "tool-output-available", toolCallId: call.toolCallId, output, preliminary: true });
  }
  return output;
}

/** The call as it stands after an approver's changes. */
const editedCall = ({ toolCall, toolVerdict }: CallState): ToolCall =>
  toolVerdict?.input === undefined ? toolCall : { ...toolCall, input: toolVerdict.input };

const editOf = ({ toolVerdict }: CallState): object =>
  toolVerdict?.input === undefined ? {} : { input: toolVerdict.input };

export async function runTool(agent: Agent, state: CallState, ctx: NodeContext): Promise<TurnPatch> {
  const call = editedCall(state);
  const { ref, toolCallId, toolName, input, needsApprovers } = call;
  if (needsApprovers && !state.toolVerdict?.approved) {
    const reason = state.toolVerdict ? state.toolVerdict.reason : "Nobody approved it in time.";
    return { messages: replying(state, [shown(ctx, denial(toolCallId, ref, reason))]) };
  }
  const dynamic = agent.tools?.[toolName]?.type === "dynamic" || undefined;
  if (call !== state.toolCall) ctx.emit({ type: "tool-input-available", toolCallId, toolName, input, dynamic });
  // An error is the model's to deal with, unless the tool asks to be tried again.
  const output = await execute(agent, call, state, ctx).catch((error) =>
    Promise.reject(retryAdvice(error) === undefined ? doNotRetry(error) : error),
  );
  return {
    messages: replying(state, [shown(ctx, { toolCallId, state: "output-available", output, ...editOf(state) })]),
  };
}

/** The error route of a call: it threw, timed out or kept crashing. */
export function reportFailure(state: CallState, ctx: NodeContext): TurnPatch {
  const { update, fault } = failure(state.toolCall, ctx.error?.message ?? "");
  return { messages: replying(state, [shown(ctx, { ...update, ...editOf(state) })]), toolFaults: [fault] };
}
