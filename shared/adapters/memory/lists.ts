import { OrderedMap } from "@js-sdsl/ordered-map";
import { pageOf, placeAt, placeOf } from "../../engine/ports/page-token.ts";
import type { Beginning, Listed, Page, PageQuery } from "../../engine/ports/store.ts";

export function entryIn<Value>(map: Map<string, Value>, key: string, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

export type ListRow = Listed & { readonly interruptId?: string };
type Entry = readonly [list: string, row: ListRow];

export const listName = (...parts: (string | undefined)[]): string => JSON.stringify(parts);

export const byStart = (row: Required<Listed>): Entry[] => [
  [listName("graph", undefined), row],
  [listName("graph", row.graph), row],
];

const newestFirst = (a: string, b: string): number => Number(a < b) - Number(a > b);
const placeIn = ({ at, runId, interruptId }: ListRow): string => placeOf(at, runId, interruptId);

/** Named lists. As in a table's indexes, each row belongs to one of a run's items, and goes when that changes. */
export class MemoryLists {
  readonly #lists = new Map<string, OrderedMap<string, ListRow>>();
  readonly #items = new Map<string, Map<string, readonly Entry[]>>();

  itemsOf(runId: string): string[] {
    return [...(this.#items.get(runId)?.keys() ?? [])];
  }

  set(runId: string, item: string, entries: readonly Entry[]): void {
    const items = entryIn(this.#items, runId, () => new Map<string, readonly Entry[]>());
    // Two items of a run may have the same place. A space sorts before all that a run's id can go on with.
    const keyOf = (row: ListRow): string => `${placeIn(row)} ${item}`;
    for (const [name, row] of items.get(item) ?? []) {
      this.#lists.get(name)?.eraseElementByKey(keyOf(row));
      if (this.#lists.get(name)?.empty()) this.#lists.delete(name);
    }
    for (const [name, row] of entries)
      entryIn(this.#lists, name, () => new OrderedMap<string, ListRow>([], newestFirst)).setElement(keyOf(row), row);
    if (entries.length > 0) items.set(item, entries);
    else items.delete(item);
    if (items.size === 0) this.#items.delete(runId);
  }

  begin(runId: string, seq: number, begins: Beginning | undefined): void {
    const entries = begins ? byStart({ runId, at: begins.at, graph: begins.graph }) : [];
    if (begins?.alias !== undefined) entries.push([listName("alias", begins.alias), { runId, at: begins.at }]);
    this.set(runId, `slot ${seq}`, entries);
  }

  page(names: readonly string[], query: PageQuery & { since?: number }): Page<ListRow> {
    const { graph, cursor, limit, since = Number.NEGATIVE_INFINITY } = query;
    const below = placeAt(cursor);
    const rows = names.flatMap((name) => {
      const found = new Map<string, ListRow>();
      const list = this.#lists.get(name);
      const at = below === undefined ? list?.begin() : list?.upperBound(below);
      for (; at?.isAccessible() && found.size <= limit && at.pointer[1].at >= since; at.next()) {
        const row = at.pointer[1];
        if (graph === undefined || graph === (row.graph ?? graph)) found.set(placeIn(row), row);
      }
      return [...found];
    });
    return pageOf(
      [...new Map(rows)].sort(([a], [b]) => newestFirst(a, b)),
      limit,
    );
  }
}
