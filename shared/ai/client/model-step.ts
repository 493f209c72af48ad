import type { UIMessageChunk } from "ai";
import { TAKE_BACK } from "../chunks.ts";
import { CUT_OFF, NOT_RUN } from "../transcript.ts";

/** The same for two attempts that have said the same, however their text was cut into deltas. */
const printOf = (chunk: UIMessageChunk): string =>
  "delta" in chunk ? chunk.delta : `\0${"id" in chunk ? chunk.type + chunk.id : JSON.stringify(chunk)}\0`;

/** For each part that the chunks leave open, the chunk that began it and the one that would end it. */
function openParts(chunks: readonly UIMessageChunk[]): { first: UIMessageChunk; last: UIMessageChunk }[] {
  const open = new Map<string, { first: UIMessageChunk; last: UIMessageChunk }>();
  const errorText = chunks.some(({ type }) => type === "finish-step") ? CUT_OFF : NOT_RUN;
  for (const first of chunks) {
    if (first.type === "text-start") open.set(first.id, { first, last: { type: "text-end", id: first.id } });
    else if (first.type === "reasoning-start")
      open.set(first.id, { first, last: { type: "reasoning-end", id: first.id } });
    else if (first.type === "text-end" || first.type === "reasoning-end") open.delete(first.id);
    else if (first.type === "tool-input-start" || first.type === "tool-input-available") {
      const { toolCallId } = first;
      open.set(`tool ${toolCallId}`, {
        first,
        last: { type: "tool-output-error", toolCallId, errorText },
      });
    } else if (first.type === "finish-step")
      for (const key of open.keys()) if (!key.startsWith("tool ")) open.delete(key);
  }
  return [...open.values()];
}

/** One model call as a page has been shown it. A later attempt adds only what is new, or takes the old text back. */
export class ModelStep {
  readonly step: number;
  readonly #canTakeBack: boolean;
  #shown: UIMessageChunk[] = [];
  /** While a later attempt has only repeated what was shown: its chunks, and the print of what it has yet to repeat. */
  #again: { chunks: UIMessageChunk[]; left: string } | undefined;

  /** Version 6 of the SDK has no chunk that takes text back. */
  constructor(step: number, canTakeBack: boolean) {
    this.step = step;
    this.#canTakeBack = canTakeBack;
  }

  /** Call it after the call's first chunk, when an attempt has failed or another begins. */
  restart(): void {
    const left = this.#shown.slice(1).map(printOf).join("");
    this.#again = left ? { chunks: this.#shown.slice(0, 1), left } : undefined;
  }

  take(chunk: UIMessageChunk): UIMessageChunk[] {
    const again = this.#again;
    if (!again) {
      this.#shown.push(chunk);
      return [chunk];
    }
    const print = printOf(chunk);
    if (again.left.startsWith(print)) {
      again.chunks.push(chunk);
      again.left = again.left.slice(print.length);
      if (!again.left) this.#again = undefined;
      return [];
    }
    if (!("delta" in chunk && print.startsWith(again.left)))
      return [...this.#replace(again.chunks, true), ...this.take(chunk)];
    this.#again = undefined;
    return this.take({ ...chunk, delta: print.slice(again.left.length) });
  }

  /** For the end of the turn. `settled` are the tool calls that have been given a result. */
  end(settled: ReadonlySet<string>): UIMessageChunk[] {
    const taken = this.#again ? this.#replace(this.#again.chunks, this.#canTakeBack) : [];
    const isOpen = ({ first }: { first: UIMessageChunk }): boolean =>
      !("toolCallId" in first && settled.has(first.toolCallId));
    return [
      ...taken,
      ...openParts(this.#shown)
        .filter(isOpen)
        .map(({ last }) => last),
    ];
  }

  /** Where old text has to stay, the new attempt goes on in parts of its own, after the words that both have said. */
  #replace(repeated: UIMessageChunk[], goesOn: boolean): UIMessageChunk[] {
    const old = this.#shown;
    this.#again = undefined;
    this.#shown = goesOn ? repeated : repeated.slice(0, 1);
    if (this.#canTakeBack) return [TAKE_BACK as UIMessageChunk, ...repeated.slice(1)];
    return [...openParts(old).map(({ last }) => last), ...openParts(this.#shown).map(({ first }) => first)];
  }
}
