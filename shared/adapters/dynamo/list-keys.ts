/** What puts an item in a list. The header of `table.ts` shows them all. */
import { placeOf, timeAt } from "../../engine/ports/page-token.ts";
import type { Beginning, Listing } from "../../engine/ports/store.ts";
import type { RunStatus } from "../../run/model/public-types.ts";
import { type Item, numberIn, numeric, text, textIn } from "./attributes.ts";
import { digest, nameIn, type Shards } from "./shards.ts";
import { RUN_PREFIX } from "./table.ts";

const hashed = (name: string): string => digest(name).toString("base64url");
const STATUS_PREFIX = "is#";

export const DUE = "due";
export const EVERY_RUN = "all";
export const statusList = (status: RunStatus): string => STATUS_PREFIX + status;
/** No graph's id begins like this. */
export const ownerList = (owner: string, status: RunStatus): string => `!${hashed(owner)}#${status}`;
export const termList = (term: string): string => `term#${hashed(term)}`;
export const inboxOf = (approver: string): string => `inbox#${hashed(approver)}`;
export const aliasKey = (alias: string): Item[string] => text(`alias#${alias}`);

export const runIdIn = (item: Item): string => textIn(item, "pk").slice(RUN_PREFIX.length);

export const beginningAttributes = (shards: Shards, runId: string, { graph, at, alias }: Beginning): Item => ({
  lk: shards.keyFor(EVERY_RUN, runId),
  gk: shards.keyFor(graph, runId),
  p: text(placeOf(at, runId)),
  ...(alias !== undefined && { dk: aliasKey(alias), d: numeric(0) }),
});

export const LISTING_ATTRIBUTES: readonly string[] = ["lk", "gk", "p", "g", "i", "u", "a", "w", "f", "e", "h"];

export function listingAttributes(shards: Shards, runId: string, listing: Listing): Item {
  const { graph, status, createdAt, since, owner, fields, error, shape } = listing;
  return {
    ...(since === undefined
      ? { lk: shards.keyFor(status, runId), gk: shards.keyFor(graph, runId) }
      : { lk: shards.keyFor(statusList(status), runId), g: text(graph), i: numeric(createdAt) }),
    p: text(placeOf(since ?? createdAt, runId)),
    u: numeric(listing.updatedAt),
    a: { BOOL: listing.asking },
    ...(owner !== undefined && { gk: shards.keyFor(ownerList(owner, status), runId), w: text(JSON.stringify(owner)) }),
    ...(fields && { f: text(JSON.stringify(fields)) }),
    ...(error && { e: text(JSON.stringify(error)) }),
    ...(shape && { h: text(shape) }),
  };
}

export const graphIn = (item: Item): string => item.g?.S ?? nameIn(item, "gk");

/** Of a head, or of its row in the list index. */
export const startIn = (item: Item): number => (item.i ? numberIn(item, "i") : timeAt(textIn(item, "p")));

export const listingIn = (item: Item): Listing => ({
  graph: graphIn(item),
  status: nameIn(item, "lk").replace(STATUS_PREFIX, "") as RunStatus,
  createdAt: startIn(item),
  updatedAt: numberIn(item, "u"),
  ...(item.i && { since: timeAt(textIn(item, "p")) }),
  asking: item.a?.BOOL === true,
  ...(item.w && { owner: JSON.parse(textIn(item, "w")) }),
  ...(item.f && { fields: JSON.parse(textIn(item, "f")) }),
  ...(item.e && { error: JSON.parse(textIn(item, "e")) }),
  ...(item.h && { shape: textIn(item, "h") }),
});
