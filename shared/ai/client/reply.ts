import type { UIMessageChunk } from "ai";
import type { ChunkEvent, RunEvent } from "../../run/model/public-types.ts";
import { TAKE_BACK } from "../chunks.ts";
import { ModelStep } from "./model-step.ts";

export type Item = RunEvent | ChunkEvent;

const LOST = "A part of the answer could not be streamed. Load the chat's messages again to see it.";

/** Turns a run's stream into that of one assistant message. */
export class Reply {
  isOver = false;
  /** The turn has asked for an approval, which ends the message unless the chat has gone on since. */
  isAsking = false;
  readonly #id: string;
  readonly #canTakeBack: boolean;
  /** The step that first named this message. Earlier ones belong to other turns. */
  #from: number | undefined;
  /** Whether the last `start` named it. */
  #isMine = false;
  #hasBegun = false;
  readonly #attempts = new Map<number, number>();
  /** What a step outside the turn's race has emitted. It counts once that step is stored, as the transcript then agrees. */
  #held: ChunkEvent[] = [];
  #model: ModelStep | undefined;
  #settled = new Set<string>();

  constructor(id: string, canTakeBack: boolean) {
    this.#id = id;
    this.#canTakeBack = canTakeBack;
  }

  /** With `isPast`, an ending is only a pause for an approval, since the turn is known to have gone on. */
  take(item: Item, isPast = false): UIMessageChunk[] {
    if (item.type !== "chunk") {
      if (item.type !== "node_completed") return [];
      return this.#held.splice(0).flatMap((held) => this.#show(held, isPast));
    }
    const { step, attempt, path } = item;
    const latest = this.#attempts.get(step) ?? attempt;
    if (attempt < latest) return [];
    this.#attempts.set(step, attempt);
    if (path !== undefined) return this.#show(item, isPast);
    if (attempt > latest) this.#held = [];
    this.#held.push(item);
    return [];
  }

  /** Closes what is open, and ends the message. */
  end(last: UIMessageChunk): UIMessageChunk[] {
    this.isOver = true;
    return [...(this.#model?.end(this.#settled) ?? []), last];
  }

  #show({ chunk: value, step, node }: ChunkEvent, isPast: boolean): UIMessageChunk[] {
    const chunk = (value ?? {}) as UIMessageChunk;
    if (this.isOver || step < (this.#from ?? 0)) return [];
    if (chunk.type === "start") {
      this.#isMine = chunk.messageId === this.#id;
      if (this.#isMine) this.#from ??= step;
      return [];
    }
    if (!this.#isMine) return [];
    this.isAsking = chunk.type === "finish" && chunk.finishReason === "tool-calls" && !isPast;
    if (this.isAsking) return [];
    if (chunk.type === "finish" || chunk.type === "error") return isPast ? [] : this.end(chunk);
    if (node !== "run" && typeof chunk === "object" && "$dropped" in chunk)
      return this.end({ type: "error", errorText: LOST });
    const chunks = this.#content(chunk, step);
    // A turn that fails at once leaves no empty message.
    if (this.#hasBegun || chunks.length === 0) return chunks;
    this.#hasBegun = true;
    return [{ type: "start", messageId: this.#id }, ...chunks];
  }

  #content(chunk: UIMessageChunk, step: number): UIMessageChunk[] {
    const model = this.#model;
    if (typeof chunk.type !== "string") return [];
    if (chunk.type === TAKE_BACK.type || (chunk.type === "start-step" && step === model?.step)) {
      model?.restart();
      return [];
    }
    if (chunk.type === "start-step") {
      this.#model = new ModelStep(step, this.#canTakeBack);
      this.#settled = new Set();
    }
    if (/^tool-(output|approval-request|input-error)/.test(chunk.type))
      this.#settled.add((chunk as { toolCallId: string }).toolCallId);
    if (step === this.#model?.step) return this.#model.take(chunk);
    // A tool's own data is no part of the transcript.
    return [chunk.type.startsWith("data-") ? ({ ...chunk, transient: true } as UIMessageChunk) : chunk];
  }
}
