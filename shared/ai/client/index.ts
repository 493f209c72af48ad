/** `milepost/ai/client`: connects the AI SDK's `useChat` to an agent, through the HTTP API alone. */
import { type ChatTransport, isToolUIPart, type UIMessage, type UIMessageChunk } from "ai";
import { hasCode, MilepostError, quote } from "../../base/errors.ts";
import { unless } from "../../client/refusals.ts";
import { randomId } from "../../client/request.ts";
import type { Client } from "../../client/types.ts";
import type { Graph } from "../../graph/model/graph.ts";
import type { IdOf } from "../../graph/model/infer.ts";
import { partsFrom } from "../chunks.ts";
import {
  type Piece,
  replyIdOf,
  SIGNALS,
  settling,
  sinceIn,
  TURN_ENDED,
  type Turn,
  transcriptOf,
} from "../transcript.ts";
import { type Following, follow } from "./follow.ts";

export interface ChatTransportOptions<G extends Graph = Graph> {
  readonly client: Client<G>;
  /** The id that was given to `defineAgent`. */
  readonly graph: NoInfer<IdOf<G>>;
  /** The input of a chat that this transport starts. */
  readonly input?: Readonly<Record<string, unknown>>;
}

export interface AgentTransport<Message extends UIMessage = UIMessage> extends ChatTransport<Message> {
  /** The transcript, less the answer that is being written, which `resume` streams. A chat that has not begun has none. */
  messages(chatId: string): Promise<Message[]>;
  /** Ends the turn, and keeps the text that was shown. The chat goes on. */
  stop(chatId: string): Promise<void>;
}

interface Seen {
  readonly position: string;
  readonly messages: readonly Piece[];
  readonly turn?: Turn;
  /** The turn in which the chat failed or was cancelled. */
  readonly cutOff?: Turn;
  readonly status: string;
}

type Sending = Parameters<ChatTransport<UIMessage>["sendMessages"]>[0];
type Stream = ReadableStream<UIMessageChunk>;

const FINISHED: readonly string[] = ["completed", "failed", "cancelled"];

const isAnswering = (seen: Seen | undefined): seen is Seen & { turn: Turn } =>
  seen?.turn !== undefined && !seen.turn.awaiting;

class Transport implements AgentTransport {
  readonly resumeStreamIsReplay = true;
  readonly #client: Client;
  readonly #graph: string;
  readonly #input: unknown;
  /** By chat, the last write, which the next one follows. So messages keep their order, and a Stop finds its turn. */
  readonly #writes = new Map<string, Promise<unknown>>();
  /** By chat, a turn that `messages` left out. It is replayed even if it ends before the page reconnects. */
  readonly #leftOut = new Map<string, Pick<Required<Seen>, "turn" | "position">>();
  /** What ends each reply that is being read, with its chat. */
  readonly #readers = new Map<AbortController, string>();

  constructor({ client, graph, input }: ChatTransportOptions) {
    [this.#client, this.#graph, this.#input] = [client, graph, input];
  }

  readonly sendMessages = async (sending: Sending): Promise<Stream> => {
    const { chatId, messages, messageId, abortSignal } = sending;
    const message = messages.find(({ id, role }) => id === messageId && role === "assistant") ?? messages.at(-1);
    if (!message || message.role === "system")
      throw new MilepostError("invalid_request", "The last message must be the user's.");
    const sent = await this.#inOrder(chatId, () =>
      message.role === "user" ? this.#say(sending, message) : this.#answer(chatId, message),
    );
    return this.#follow({ chatId, abortSignal, ...sent });
  };

  readonly reconnectToStream = async ({
    chatId,
    abortSignal,
  }: {
    chatId: string;
    abortSignal?: AbortSignal;
  }): Promise<Stream | null> => {
    const seen = await this.#look(chatId, abortSignal);
    const { turn, position } = this.#leftOut.get(chatId) ?? (isAnswering(seen) ? seen : {});
    if (!turn) return null;
    const until = isAnswering(seen) && seen.turn.id === turn.id ? seen.position : position;
    return this.#follow({ chatId, abortSignal, replyId: turn.id, after: turn.since, until });
  };

  readonly messages = async (chatId: string): Promise<UIMessage[]> => {
    const seen = await this.#look(chatId);
    const transcript = transcriptOf(seen?.messages ?? []);
    this.#leftOut.delete(chatId);
    if (seen?.cutOff) return this.#withLastReply(chatId, transcript, seen.cutOff, seen.position);
    if (!isAnswering(seen)) return transcript;
    this.#leftOut.set(chatId, { turn: seen.turn, position: seen.position });
    return transcript.at(-1)?.role === "assistant" ? transcript.slice(0, -1) : transcript;
  };

  readonly stop = (chatId: string): Promise<void> =>
    this.#inOrder(chatId, async () => {
      let now = await this.#look(chatId);
      const value = now?.turn?.id;
      // A Stop that comes just as the turn goes to ask for an approval finds nothing waiting for it.
      for (let sent = 0; value !== undefined && (sent === 0 || (sent === 1 && now?.turn?.id === value)); sent++) {
        await this.#client.signal(chatId, SIGNALS.stop, { value }).catch(unless("run_finished"));
        now = await this.#look(chatId, undefined, value);
      }
      const isHeldUp = now?.status === "paused" && (!now.turn || now.turn.id === value);
      // A budget holds up every step, even the one that would tell the page of the Stop.
      if (isHeldUp) for (const [reader, id] of this.#readers) if (id === chatId) reader.abort();
    });

  /** No step has added that turn's reply to the state or ended its calls, but the stream has what it did. */
  async #withLastReply(chatId: string, transcript: UIMessage[], turn: Turn, until: string): Promise<UIMessage[]> {
    const earlier = transcript.slice(0, transcript.findLastIndex(({ role }) => role === "user") + 1);
    const chunks: UIMessageChunk[] = [];
    await this.#follow({ chatId, replyId: turn.id, after: turn.since, until }).pipeTo(
      new WritableStream({ write: (chunk) => void (chunk.type === "error" || chunks.push(chunk)) }),
    );
    const parts = await partsFrom(chunks);
    if (parts.length === 0) return transcript;
    const reply = { id: turn.id, role: "assistant", parts: [...parts, ...settling(parts, TURN_ENDED)] } as const;
    return [...earlier, ...transcriptOf([reply])];
  }

  #inOrder<Result>(chatId: string, write: () => Promise<Result>): Promise<Result> {
    const result = (this.#writes.get(chatId) ?? Promise.resolve()).then(write);
    const settled: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.#writes.get(chatId) === settled && this.#writes.delete(chatId));
    this.#writes.set(chatId, settled);
    return result;
  }

  #follow(following: Pick<Following, "chatId" | "replyId" | "after" | "until" | "abortSignal">): Stream {
    const { chatId, replyId } = following;
    const onOver = (): void => void (this.#leftOut.get(chatId)?.turn.id === replyId && this.#leftOut.delete(chatId));
    const isAwaited = async (signal: AbortSignal): Promise<boolean> => {
      const turn = (await this.#look(chatId, signal))?.turn;
      return turn?.id === replyId && turn.awaiting !== undefined;
    };
    const reader = new AbortController();
    this.#readers.set(reader, chatId);
    const onClosed = (): void => void this.#readers.delete(reader);
    return follow({ ...following, client: this.#client, stopSignal: reader.signal, isAwaited, onOver, onClosed });
  }

  /** The chat once it has taken in what was sent to it, so that it is either waiting or in a turn other than `stopped`. */
  async #look(chatId: string, signal?: AbortSignal, stopped?: string): Promise<Seen | undefined> {
    for (;;) {
      const run = await this.#client.get(chatId, { signal }).catch(unless("unknown_run"));
      if (!run) return undefined;
      if (run.graph !== this.#graph)
        throw new MilepostError(
          "run_exists",
          `Run ${quote(chatId)} is no chat with ${quote(this.#graph)}. Use another id.`,
        );
      const { messages = [], turn } = run.state as Partial<Seen>;
      const { position, status } = run;
      const here = turn && run.forkedFrom ? { ...turn, since: sinceIn(turn, run.id) } : turn;
      const seen = { position, status, messages, [FINISHED.includes(status) ? "cutOff" : "turn"]: here };
      if (run.status !== "running" || (isAnswering(seen) && seen.turn.id !== stopped)) return seen;
      for await (const _ of this.#client.stream(chatId, { after: run.position, chunks: false, signal })) break;
    }
  }

  /** A message's id is its signal's, so it counts once. One that is sent again on purpose asks for a reply with a new id. */
  async #say(
    { chatId, trigger, messageId }: Sending,
    { id, parts }: UIMessage,
  ): Promise<Pick<Following, "replyId" | "after">> {
    const replyId = trigger === "regenerate-message" || messageId !== undefined ? randomId() : undefined;
    const value = { id, replyId, parts };
    const send = (): Promise<{ position: string }> =>
      this.#client.signal(chatId, SIGNALS.message, { id: replyId ?? id, value });
    const { position } = await send().catch(async (error) => {
      if (!hasCode(error, "unknown_run")) throw error;
      await this.#client.start(this.#graph, { runId: chatId, input: this.#input as never }).catch(unless("run_exists"));
      return send();
    });
    return { replyId: replyIdOf(value), after: position };
  }

  async #answer(chatId: string, { parts }: UIMessage): Promise<Pick<Following, "replyId" | "after">> {
    const { turn, position = "" } = (await this.#look(chatId)) ?? {};
    const value = parts.flatMap((part) => {
      if (!isToolUIPart(part) || part.state !== "approval-responded") return [];
      const { id, approved, reason } = part.approval;
      return turn?.awaiting?.includes(id) ? [{ id, approved, reason }] : [];
    });
    if (!turn || value.length === 0)
      throw new MilepostError(
        "already_settled",
        "The chat waits for none of these approvals. Load its messages again.",
      );
    await this.#client.signal(chatId, SIGNALS.answers, { value });
    return { replyId: turn.id, after: position };
  }
}

/** A `ChatTransport` for the agent `graph`. A chat's id is its run's id. */
export const chatTransport = <Message extends UIMessage = UIMessage, G extends Graph = Graph>(
  options: ChatTransportOptions<G>,
): AgentTransport<Message> => new Transport(options as never) as unknown as AgentTransport<Message>;
