/** Which of the store's lists to read for a request, and how. */
import { ownerTerm, valueTerm } from "../journal/outbox/lookups.ts";
import type { ListOptions } from "../ports/operations.ts";
import type { Heads, Listed } from "../ports/store.ts";

type Query = Parameters<Heads["list"]>[0];

const FEW_ROWS = 100;
const MOST_ROWS = 1000;

/** Reads one list, in batches that double. */
export class ListReader {
  /** Its rows come from the lookup of the text to find. */
  readonly isLookup: boolean;
  isDone = false;
  readonly #heads: Heads;
  #query: Query;

  constructor(heads: Heads, query: Query, isLookup: boolean) {
    this.#heads = heads;
    this.#query = query;
    this.isLookup = isLookup;
  }

  async next(): Promise<readonly Listed[]> {
    const { items, cursor } = await this.#heads.list(this.#query);
    this.#query = { ...this.#query, cursor, limit: Math.min(Math.max(this.#query.limit * 2, FEW_ROWS), MOST_ROWS) };
    this.isDone = cursor === undefined;
    return items;
  }
}

export interface Plan {
  /** Holds every match, in the order that is asked for. */
  readonly ordered: ListReader;
  /** Each holds every match too, and may be far shorter. */
  readonly others: readonly ListReader[];
}

/** The store filters none of them, because it would search on for a match however long that takes. */
export function planOf(heads: Heads, options: ListOptions, since: number | undefined, limit: number): Plan {
  const { status, find, owner, graph, cursor } = options;
  const lookup = find === undefined ? undefined : { term: valueTerm(find) };
  // An owner's list by status is never longer than their list by start.
  const owned = owner === undefined || status ? undefined : { term: ownerTerm(owner) };
  const byStart = [lookup, owned, graph === undefined ? undefined : { graph }].filter((name) => name !== undefined);
  const first = status ? { statuses: [status], owner } : (byStart.shift() ?? {});
  const range = status ? {} : { cursor, since };
  return {
    ordered: new ListReader(heads, { ...first, cursor, since, limit }, first === lookup),
    others: byStart.map((name) => new ListReader(heads, { ...name, ...range, limit: FEW_ROWS }, name === lookup)),
  };
}
