import { MilepostError } from "../../base/errors.ts";
import type { Page } from "./store.ts";

/** Any safe integer, as text that sorts like the number. */
export const padded = (count: number): string => String(count).padStart(16, "0");

/** A row's unique place in a list, oldest lowest. A cursor is the place of the last row given. */
export const placeOf = (at: number, runId: string, interruptId?: string): string =>
  `${padded(Math.trunc(at))} ${runId}${interruptId === undefined ? "" : ` ${interruptId}`}`;

export const timeAt = (place: string): number => Number.parseInt(place, 10);

const MAX_SORT_KEY_BYTES = 1024;
export const cursorOf = (place: string): string => Buffer.from(place).toString("base64url");

export function placeAt(cursor: string | undefined): string | undefined {
  if (cursor === undefined) return undefined;
  const place = Buffer.from(cursor, "base64url").toString();
  const sound = /^\d{16} \S/.test(place) && Buffer.byteLength(place) <= MAX_SORT_KEY_BYTES;
  if (sound && cursorOf(place) === cursor) return place;
  throw new MilepostError(
    "invalid_request",
    "The cursor is not one that a list returned. Pass it on unchanged, or leave it out to get the first page.",
  );
}

/** `rows` come newest first, and number more than `limit` exactly when another page follows. */
export function pageOf<Item>(rows: readonly (readonly [place: string, item: Item])[], limit: number): Page<Item> {
  const items = rows.slice(0, limit).map(([, item]) => item);
  const cursors = rows.slice(0, limit).map(([place]) => cursorOf(place));
  return rows.length > limit ? { items, cursors, cursor: cursors.at(-1) } : { items, cursors };
}
