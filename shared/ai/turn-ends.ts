/** The steps that begin a turn, take it up after an approval, and end it. */
import { getToolName, isToolUIPart, type UIMessageChunk } from "ai";
import { type NodeContext, type RunError, reset } from "../graph/model/handler.ts";
import { emitStart, partsFrom, shown, TAKE_BACK } from "./chunks.ts";
import type { Agent } from "./options.ts";
import { type ChatPatch, type ChatState, replying, turnOf } from "./state.ts";
import {
  awaitedIn,
  denial,
  isUnfinished,
  NOT_RUN,
  type Part,
  type Piece,
  replyIdOf,
  replyIn,
  settling,
  sinceIn,
  type ToolUpdate,
  TURN_ENDED,
} from "./transcript.ts";

/** What providers answer to a request that they will never take. */
const UNREADABLE: readonly unknown[] = [
  400,
  413,
  415,
  422,
  "AI_UnsupportedFunctionalityError",
  "AI_InvalidDataContentError",
];

const settleAll = (ctx: NodeContext, reply: readonly Part[], reason: string): ToolUpdate[] =>
  settling(reply, reason).map((update) => shown(ctx, update));

/** The model would forget what a tool has done, and could do it again. */
function whyNotAgain(messages: readonly Piece[], id: string): string | undefined {
  const asked = messages.filter(({ role }) => role === "user");
  if (!asked.some((message) => message.id === id)) return undefined;
  if (asked.at(-1)?.id !== id) return "Only the last message can be sent again. Send a new message.";
  const hasRun = (part: Part): boolean =>
    isToolUIPart(part) &&
    (isUnfinished(part)
      ? part.providerExecuted === true
      : !["approval-requested", "output-denied"].includes(part.state));
  return replyIn(messages).some(hasRun)
    ? "This answer has used tools, so it cannot be replaced. Send a new message."
    : undefined;
}

/** A refused message that is sent again, perhaps edited, is judged anew. */
const readAgain = ({ unreadable }: ChatState, id: string): ChatPatch =>
  unreadable.includes(id) ? { unreadable: reset(unreadable.filter((each) => each !== id)) } : {};

const OVERTAKEN = "The user sent another message before answering. Call the tool again if it is still wanted.";

/**
 * A new message denies the calls that still wait for the user's approval, even if it was queued before they were made.
 * Holding it back would hang its page, which the SDK lets answer approvals only once its own request has ended.
 */
export function openTurn(state: ChatState, ctx: NodeContext): ChatPatch {
  const { id, parts, replyId } = state.newMessage as NonNullable<ChatState["newMessage"]>;
  const turn = { id: replyIdOf({ id, replyId }), since: ctx.position, run: ctx.runId };
  const messages: Piece[] = [];
  if (state.turn) {
    emitStart(ctx, state.turn.id);
    messages.push(...replying(state, settleAll(ctx, replyIn(state.messages), OVERTAKEN)));
    ctx.emit({ type: "finish" });
  }
  const errorText = whyNotAgain(state.messages, id);
  if (!errorText) {
    messages.push({ id, role: "user", parts });
    return { messages, turn, toolCalls: [], newMessage: undefined, ...readAgain(state, id) };
  }
  emitStart(ctx, turn.id);
  ctx.emit({ type: "error", errorText });
  return { messages, turn: undefined, newMessage: undefined };
}

/** An answer gives only its verdict. The call that runs is the one that was stored. */
export function takeAnswers({ approval }: Agent, state: ChatState, ctx: NodeContext): ChatPatch {
  const { awaiting: _, ...turn } = turnOf(state);
  const updates: ToolUpdate[] = [];
  const toolCalls: ChatState["toolCalls"] = [];
  // A deploy may have named approvers since the user was asked.
  const held = approval && ({ needsApprovers: true } as const);
  emitStart(ctx, turn.id);
  for (const part of awaitedIn(replyIn(state.messages))) {
    const answer = state.approvalAnswers.find((each) => each.id === part.approval.id);
    if (!answer) continue;
    const { toolCallId, input } = part;
    const { id: ref, approved, reason } = answer;
    ctx.emit({ type: "tool-approval-response", approvalId: ref, approved, reason });
    updates.push(
      approved
        ? { toolCallId, state: "approval-responded", approval: answer }
        : shown(ctx, denial(toolCallId, ref, reason)),
    );
    if (approved) toolCalls.push({ ref, toolCallId, toolName: getToolName(part), input, ...held });
  }
  return { messages: replying(state, updates), toolCalls, turn, approvalAnswers: [] };
}

/** What the last attempt at a model call emitted, if that call stored no result. */
async function unfinishedChunks(state: ChatState, ctx: NodeContext): Promise<UIMessageChunk[]> {
  const emitted = (await ctx.emitted(sinceIn(turnOf(state), ctx.runId))).filter(({ node }) => node === "model");
  const starts = emitted.filter(({ chunk }) => (chunk as UIMessageChunk).type === "start");
  const mine = starts.filter(({ chunk }) => (chunk as { messageId: string }).messageId === turnOf(state).id);
  const last = mine.toSorted((a, b) => a.step - b.step || a.attempt - b.attempt).at(-1);
  if (!last || state.messages.some(({ step }) => step === last.step)) return [];
  const chunks = emitted.filter(({ step, attempt }) => step === last.step && attempt === last.attempt);
  return chunks.map(({ chunk }) => chunk as UIMessageChunk);
}

/** A provider refuses its own metadata for an answer that it did not finish, so the model is to read the words alone. */
function keptPart(part: Part): Part[] {
  if (part.type === "step-start") return [];
  if (part.type === "text" || part.type === "reasoning")
    return part.text ? [{ type: part.type, text: part.text, state: "done" }] : [];
  const isOpen = isToolUIPart(part) && !part.state.startsWith("output-");
  const ended = isOpen && { state: "output-error", input: part.input ?? {}, errorText: NOT_RUN };
  return [{ ...part, ...ended, unfinished: true } as object as Part];
}

/** What the page has been shown of a model call that was stopped. */
async function keptOf(chunks: readonly UIMessageChunk[]): Promise<Part[]> {
  if (chunks.some(({ type }) => type === TAKE_BACK.type)) return [];
  const kept = (await partsFrom(chunks).catch(() => [])).flatMap(keptPart);
  return kept.length > 0 ? [{ type: "step-start" }, ...kept] : [];
}

/** An error's own message may hold what the chat's user should not see. */
function errorTextOf({ code }: RunError): string {
  if (code === "step_limit") return "The turn reached its limit of steps (step_limit). Send a message to go on.";
  return `The turn failed (${code}). Send a message to try again.`;
}

function unreadableIn({ messages }: ChatState, { node, cause }: RunError): string[] {
  const last = messages.at(-1);
  const isRefused = node === "model" && [cause?.status, cause?.name].some((each) => UNREADABLE.includes(each));
  return isRefused && last?.role === "user" ? [last.id] : [];
}

export async function closeTurn(state: ChatState, ctx: NodeContext): Promise<ChatPatch> {
  const turn = turnOf(state);
  const { error } = ctx;
  const reply = replyIn(state.messages);
  const isCut = error !== undefined || state.cameFirst[0] !== "turn";
  const counted = state.finalTokens === 0 ? {} : { tokens: state.finalTokens, finalTokens: reset(0) };
  const awaited = isCut ? [] : awaitedIn(reply);
  const chunks = isCut ? await unfinishedChunks(state, ctx) : [];
  emitStart(ctx, turn.id);
  if (awaited.length > 0) {
    for (const { toolCallId, approval } of awaited)
      ctx.emit({ type: "tool-approval-request", toolCallId, approvalId: approval.id, reason: approval.requestReason });
    ctx.emit({ type: "finish", finishReason: "tool-calls" });
    return { turn: { ...turn, awaiting: awaited.map(({ approval }) => approval.id) } };
  }
  if (error && chunks.length > 0) ctx.emit(TAKE_BACK);
  const parts = [...settleAll(ctx, reply, TURN_ENDED), ...(error ? [] : await keptOf(chunks))];
  ctx.emit(error ? { type: "error", errorText: errorTextOf(error) } : { type: "finish", finishReason: "stop" });
  return {
    messages: replying(state, parts),
    turn: undefined,
    ...counted,
    ...(error && { unreadable: unreadableIn(state, error) }),
  };
}
