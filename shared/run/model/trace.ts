/** A run's W3C trace context. Only one that came from outside is stored. Any other follows from the run's random key. */
import { sha256 } from "../../base/json.ts";
import type { Origin } from "./run.ts";

const TRACEPARENT = /^(?!ff)([\da-f]{2})-((?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16})-([\da-f]{2})(-.*)?$/;

/** In version 00. The W3C says to ignore a malformed one, and to keep only the sampled flag of a later version. */
export function parseTraceparent(text: string | undefined): string | undefined {
  const [, version, ids, flags = "", more] = TRACEPARENT.exec(text?.trim() ?? "") ?? [];
  if (version === "00") return more === undefined ? `00-${ids}-${flags}` : undefined;
  return version && `00-${ids}-0${Number.parseInt(flags, 16) & 1}`;
}

export function traceparentOf({ traceparent, parent, key }: Origin): string {
  if (traceparent) return traceparent;
  // A trace's id travels far, and the key itself would give away the run's idempotency keys.
  const hash = sha256(`trace/${parent?.key ?? key}`);
  return `00-${hash.slice(0, 32)}-${hash.slice(32, 48)}-01`;
}

/** What a run's child must store. Nothing, if the parent's key, which it stores anyway, is enough. */
export const traceparentForChild = (origin: Origin): string | undefined =>
  origin.parent ? traceparentOf(origin) : origin.traceparent;
