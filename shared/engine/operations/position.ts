/** A view's `position`, and the stream ids that `after` takes. */
import type { RunView } from "../../run/model/public-types.ts";
import type { BegunRun } from "../../run/model/status.ts";
import { describe, positionOf } from "../../run/read/run-view.ts";
import { batchIn, lastNumber } from "../journal/chunk-log.ts";
import type { BasicContext } from "../journal/context.ts";
import { chunksOf } from "../journal/slots.ts";
import type { StreamOptions, StreamPosition } from "../ports/operations.ts";
import { badRequest } from "./input.ts";

export const STREAM_ID: RegExp = /^(\d{1,16})(?::(\d{1,16}))?$/;

/** With no chunk's number, or with 0 for it, the stream finds the last chunk that came before the event. */
export function startOf({ after, afterChunk }: StreamOptions): StreamPosition {
  if (typeof after !== "string") return { after, afterChunk };
  const [, sequence, number] = STREAM_ID.exec(after) ?? [];
  if (sequence === undefined) throw badRequest("after must be a whole number, 0 or more, or a run's position.");
  return { after: Number(sequence), afterChunk: afterChunk ?? (Number(number) || undefined) };
}

/**
 * A write's own event is its position. A read may come in the middle of a node's chunks, so it looks up the last. Call it
 * while the run is held, and await the result after letting go.
 */
export function viewLater({ store }: BasicContext, run: BegunRun): () => Promise<RunView> {
  const { id, seq, events, origin } = run;
  const view = describe(run);
  return async () => {
    const last = view.status === "running" ? await store.logs.last(chunksOf(id)) : undefined;
    const batch = last && batchIn(last);
    // If the run has moved on since, some of those chunks came later than the view.
    if (!last || batch?.runKey !== origin.key || (batch.entry ?? Infinity) > seq) return view;
    return { ...view, position: positionOf({ events }, lastNumber(last, batch)) };
  };
}
