/** What an agent stores and streams, as both its graph and its transport read it. It needs no engine and no Node. */
import { type DynamicToolUIPart, isToolUIPart, type ToolUIPart, type UIMessage } from "ai";

export type Part = UIMessage["parts"][number];
export type ToolPart = ToolUIPart | DynamicToolUIPart;

/** Changes the last tool part with that `toolCallId`. Unlike a part, it has no `type`. */
export interface ToolUpdate {
  readonly toolCallId: string;
  readonly state: ToolPart["state"];
  readonly [member: string]: unknown;
}

/** Each step appends its piece of a message, so that no step writes what an earlier one has. */
export interface Piece {
  readonly id: string;
  readonly role: "user" | "assistant";
  readonly parts: readonly (Part | ToolUpdate)[];
  /** Of the model call that wrote it. */
  readonly step?: number;
}

/** The turn that is under way. */
export interface Turn {
  /** Of the assistant's message. */
  readonly id: string;
  /** The stream position from which its chunks can be replayed. */
  readonly since: string;
  /** The run that `since` belongs to. */
  readonly run: string;
  /** The approvals that it waits for from the chat's user. */
  readonly awaiting?: readonly string[];
}

/** A fork that began within the turn has a stream of its own, all of which is that turn's. */
export const sinceIn = ({ since, run }: Turn, runId: string): string => (run === runId ? since : "0");

export const SIGNALS = { message: "message", answers: "approvals", stop: "stop" } as const;

export const replyIdOf = (message: { readonly id: string; readonly replyId?: string }): string =>
  message.replyId ?? `${message.id}-reply`;

function partsOf(pieces: readonly Piece[]): Part[] {
  const parts: Part[] = [];
  for (const part of pieces.flatMap((piece) => piece.parts)) {
    if ("type" in part) parts.push(part as Part);
    else {
      const at = parts.findLastIndex((each) => isToolUIPart(each) && each.toolCallId === part.toolCallId);
      if (at >= 0) parts[at] = { ...parts[at], ...part } as Part;
    }
  }
  return parts;
}

/** The UI messages that a chat's `messages` field stands for. A user's message that is sent again replaces itself and its reply. */
export function transcriptOf(pieces: readonly Piece[]): UIMessage[] {
  const groups: [Piece, ...Piece[]][] = [];
  let asked = -1;
  for (const piece of pieces) {
    const last = groups.at(-1);
    if (piece.role === "user") {
      if (groups[asked]?.[0].id === piece.id) groups.length = asked;
      asked = groups.push([piece]) - 1;
    } else if (last?.[0].role === "assistant") last.push(piece);
    else groups.push([piece]);
  }
  return groups.map((group) => ({ id: group[0].id, role: group[0].role, parts: partsOf(group) }));
}

/** The parts of the reply to the last user message, so far. */
export const replyIn = (pieces: readonly Piece[]): Part[] =>
  partsOf(pieces.slice(pieces.findLastIndex(({ role }) => role === "user") + 1));

const isStepStart = ({ type }: Part): boolean => type === "step-start";

export const modelCallsIn = (parts: readonly Part[]): number => parts.filter(isStepStart).length;

/** The tool calls of the last model call. */
export const lastCallsIn = (parts: readonly Part[]): ToolPart[] =>
  parts.slice(parts.findLastIndex(isStepStart) + 1).filter(isToolUIPart);

export const awaitedIn = (parts: readonly Part[]): Extract<ToolPart, { state: "approval-requested" }>[] =>
  lastCallsIn(parts).filter((part) => part.state === "approval-requested");

export const denial = (toolCallId: string, id: string, reason?: string): ToolUpdate => ({
  toolCallId,
  state: "output-denied",
  approval: { id, approved: false, reason },
});

export const TURN_ENDED = "The turn has ended.";
export const CUT_OFF = "The turn ended before this call did. It may have had its effect.";
export const NOT_RUN = "The call did not run.";

/** Ends the calls that have no result. Providers would refuse the chat, and a page would show them as under way. */
export const settling = (reply: readonly Part[], reason: string): ToolUpdate[] =>
  lastCallsIn(reply).flatMap(({ toolCallId, state, approval }): ToolUpdate[] => {
    if (state === "approval-requested") return [denial(toolCallId, approval.id, reason)];
    return state.startsWith("output-") ? [] : [{ toolCallId, state: "output-error", errorText: CUT_OFF }];
  });

/** Marks a part that its model or provider did not finish. It is kept for the page alone. */
export const isUnfinished = (part: Part): boolean => "unfinished" in part;
