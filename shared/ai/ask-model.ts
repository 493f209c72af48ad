/** The step that makes one model call, and says what is to become of each tool call in it. */
import { getToolName, type ModelMessage, streamText, type ToolSet, type UIMessageChunk } from "ai";
import { messageOf } from "../base/errors.ts";
import { mapValues } from "../base/map-values.ts";
import type { NodeContext } from "../graph/model/handler.ts";
import { distinctCalls, emitStart, partsFrom, shown, TAKE_BACK } from "./chunks.ts";
import { guarded, tokensOf } from "./model-call.ts";
import { type Agent, type AgentContext, resolve } from "./options.ts";
import { promptOf } from "./prompt.ts";
import { failure } from "./run-tool.ts";
import { replying, type ToolCall, type TurnPatch, type TurnState, turnOf } from "./state.ts";
import { contextOf, rulingOn, schemaPrint } from "./tools.ts";
import { denial, lastCallsIn, NOT_RUN, type Part, type ToolPart, type ToolUpdate } from "./transcript.ts";

/** Approvals and errors are the graph's to report. */
const UNSHOWN: readonly string[] = ["error", "abort", "tool-approval-request"];

interface Answer {
  readonly parts: Part[];
  readonly tokens: number;
  /** Tool calls that were cut short, by a length limit or a filter, must not run. */
  readonly isWhole: boolean;
}

/** Gives text parts the same ids on every attempt, so that a reader can tell what it has been shown already. */
function numbering(step: number): (chunk: UIMessageChunk) => UIMessageChunk {
  const ids = new Map<string, string>();
  let count = 0;
  return (chunk) => {
    const [, kind, edge] = /^(text|reasoning)-(start|delta|end)$/.exec(chunk.type) ?? [];
    if (!kind || !("id" in chunk)) return chunk;
    if (edge === "start") ids.set(kind + chunk.id, `${step}-${count++}`);
    return { ...chunk, id: ids.get(kind + chunk.id) as string };
  };
}

async function streamAnswer(
  agent: Agent,
  tools: ToolSet,
  context: AgentContext,
  messages: ModelMessage[],
): Promise<Answer> {
  const { state, ctx } = context;
  const [model, system] = [await resolve(agent.model, state, ctx), await resolve(agent.instructions, state, ctx)];
  const contexts = { experimental_context: context, toolsContext: mapValues(tools, () => context) };
  const chunks: UIMessageChunk[] = [];
  const [numbered, distinct] = [numbering(ctx.step), distinctCalls()];
  function write(given: UIMessageChunk): void {
    if (UNSHOWN.includes(given.type)) return;
    if (chunks.length === 0) emitStart(ctx, turnOf(state).id);
    const chunk = distinct(numbered(given));
    chunks.push(chunk);
    ctx.emit(chunk);
  }
  return guarded(ctx, async (options, check) => {
    const result = streamText({ ...agent.settings, model, system, tools, messages, ...contexts, ...options } as never);
    // With the signal, a model that ignores it holds up no Stop.
    await result
      .toUIMessageStream({ sendStart: false, sendFinish: false, sendSources: true, onError: messageOf })
      .pipeTo(new WritableStream({ write }), { signal: ctx.signal });
    check();
    const reason = await result.finishReason;
    if (reason === "error") throw new Error("The model's answer ended with an error.");
    const isWhole = reason === "stop" || reason === "tool-calls";
    return { parts: await partsFrom(chunks), tokens: tokensOf(await result.usage), isWhole };
  }).catch((error) => {
    if (chunks.length > 0) ctx.emit(TAKE_BACK);
    throw error;
  });
}

interface Fate {
  readonly call?: ToolCall;
  readonly update?: ToolUpdate;
  readonly fault?: TurnState["toolFaults"][number];
}

async function fateOf(agent: Agent, context: AgentContext, call: ToolCall, messages: ModelMessage[]): Promise<Fate> {
  const { ref, toolCallId } = call;
  try {
    const { type, reason } = await rulingOn(agent, context, call, messages);
    if (type === "denied") return { update: denial(toolCallId, ref, reason) };
    if (type !== "user-approval") return { call };
    if (agent.approval) return { call: { ...call, needsApprovers: true } };
    return { update: { toolCallId, state: "approval-requested", approval: { id: ref, requestReason: reason } } };
  } catch (error) {
    return failure(call, messageOf(error));
  }
}

/** A provider may put off its own call until a later request. The model is not shown it again, so no result will come. */
const abandoned = ({ toolCallId, state, providerExecuted }: ToolPart): Fate[] =>
  providerExecuted && !state.startsWith("output-")
    ? [{ update: { toolCallId, state: "output-error", errorText: NOT_RUN, unfinished: true } }]
    : [];

export async function askModel(agent: Agent, tools: ToolSet, state: TurnState, ctx: NodeContext): Promise<TurnPatch> {
  const context = contextOf(state, ctx);
  const messages = await promptOf(agent, state, ctx);
  const { parts, tokens, isWhole } = await streamAnswer(agent, tools, context, messages);
  const called = lastCallsIn(parts).filter((part) => !part.providerExecuted);
  async function judge(part: ToolPart, index: number): Promise<Fate> {
    const { toolCallId, input = null } = part;
    if (part.state === "output-error") return {};
    const toolName = getToolName(part);
    const call = { ref: `${ctx.step}-${index}-${await schemaPrint(agent, toolName)}`, toolCallId, toolName, input };
    if (isWhole && part.state === "input-available") return fateOf(agent, context, call, messages);
    return {
      update: {
        toolCallId,
        state: "output-error",
        input: input ?? {},
        errorText: "The call was cut short, and did not run.",
      },
    };
  }
  const fates = [...(await Promise.all(called.map(judge))), ...lastCallsIn(parts).flatMap(abandoned)];
  const updates = fates.flatMap(({ update }) => (update ? [shown(ctx, update)] : []));
  return {
    messages: replying(state, [...parts, ...updates]).map((piece) => ({ ...piece, step: ctx.step })),
    toolCalls: fates.flatMap(({ call }) => call ?? []),
    toolFaults: fates.flatMap(({ fault }) => fault ?? []),
    [called.length > 0 ? "tokens" : "finalTokens"]: tokens,
  };
}
