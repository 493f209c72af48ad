/** The fields that an agent adds to its user's own. */
import * as z from "zod";
import { append, type PatchFrom, type StateFrom, sum } from "../graph/builder/state-fields.ts";
import type { Piece, Turn } from "./transcript.ts";

const id = z.string().min(1).max(190);

/** Whatever else a client sends in a message is dropped. A file by URL would have the server fetch that URL. */
const userMessage = z.object({
  id,
  replyId: id.optional(),
  parts: z
    .array(
      z.discriminatedUnion("type", [
        z.object({ type: z.literal("text"), text: z.string() }),
        z.object({
          type: z.literal("file"),
          mediaType: z.string().max(200),
          filename: z.string().max(1000).optional(),
          url: z.string().regex(/^data:[^,]*,/, "Send a file as a data: URL."),
        }),
      ]),
    )
    .min(1),
});

const piece = z.object({
  id: z.string(),
  role: z.enum(["user", "assistant"]),
  parts: z.array(z.record(z.string(), z.unknown())),
  step: z.int().optional(),
}) as unknown as z.ZodType<Piece, Piece>;

export const toolCall = z.object({
  /** Unique in the chat, which a model's own ids need not be. It is also the id of the call's approval. */
  ref: z.string(),
  toolCallId: z.string(),
  toolName: z.string(),
  input: z.unknown(),
  needsApprovers: z.literal(true).optional(),
});
export type ToolCall = z.output<typeof toolCall>;

/** What a turn, and each tool call in it, shares with the chat. */
export const TURN_FIELDS = {
  messages: append(piece),
  tokens: sum(),
  turn: (
    z.object({
      id: z.string(),
      since: z.string(),
      run: z.string(),
      awaiting: z.array(z.string()).optional(),
    }) as z.ZodType<Turn, Turn>
  ).optional(),
  toolCalls: z.array(toolCall).default([]),
  /** Of a turn's last model call. They count once the turn has ended, so that a budget holds up no finished answer. */
  finalTokens: sum(),
  /** What tools threw, which the model is told and the chat's user is not. */
  toolFaults: append(z.object({ shown: z.string(), text: z.string() })),
  /** The ids of messages that the model refused to read. They would fail every later turn too. */
  unreadable: append(z.string()),
  /** Each stands for the transcript's messages before `until`. */
  summaries: append(z.object({ text: z.string(), until: z.int() })),
};

export const CHAT_FIELDS = {
  ...TURN_FIELDS,
  newMessage: userMessage.optional(),
  approvalAnswers: z
    .array(z.object({ id: z.string().max(400), approved: z.boolean(), reason: z.string().max(10_000).optional() }))
    .max(1000)
    .default([]),
  /** The id of the turn to stop, or null for any. */
  stopTurn: z.string().max(400).nullable().optional(),
  cameFirst: z.array(z.string()).default([]),
};

export const CALL_FIELDS = {
  ...TURN_FIELDS,
  toolCall,
  toolName: z.string().default(""),
  toolArguments: z.unknown().optional(),
  chatUser: z.string().optional(),
  toolApprovers: z.array(z.string()).default([]),
  toolPrefill: z.object({ input: z.unknown() }).optional(),
  toolVerdict: z
    .object({ approved: z.boolean(), reason: z.string().optional(), input: z.unknown().optional() })
    .optional(),
};

/** The value of each of an agent's signals. */
export interface AgentSignals {
  readonly message: z.input<typeof userMessage>;
  readonly approvals: z.output<typeof CHAT_FIELDS.approvalAnswers>;
  readonly stop: string | null;
}

/** An approver's answer to a call. */
export type Verdict = NonNullable<z.input<typeof CALL_FIELDS.toolVerdict>>;

export type TurnState = StateFrom<typeof TURN_FIELDS>;
export type TurnPatch = PatchFrom<typeof TURN_FIELDS>;
export type ChatState = StateFrom<typeof CHAT_FIELDS>;
export type ChatPatch = PatchFrom<typeof CHAT_FIELDS>;
export type CallState = StateFrom<typeof CALL_FIELDS>;

/** Only nodes that run during a turn ask for it. */
export const turnOf = ({ turn }: Pick<TurnState, "turn">): Turn => turn as Turn;

/** What to append to `messages` to add to the turn's reply. */
export const replying = (state: Pick<TurnState, "turn">, parts: Piece["parts"]): Piece[] =>
  parts.length > 0 ? [{ id: turnOf(state).id, role: "assistant", parts }] : [];
