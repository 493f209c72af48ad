import { OrderedMap } from "@js-sdsl/ordered-map";
import type { Boxes, Row } from "../../engine/ports/boxes.ts";

/** `due` lists a box for each of its rows that is due by that time. */
export function memoryBoxes(): { boxes: Boxes; due(time: number): string[] } {
  const all = new Map<string, OrderedMap<string, Row>>();
  const dueRows = new Map<Row, string>();
  const rowAt = (box: string, key: string): Row | undefined => all.get(box)?.getElementByKey(key);

  function replace(box: string, key: string, row: Row | undefined): void {
    const rows = all.get(box) ?? new OrderedMap<string, Row>();
    dueRows.delete(rowAt(box, key) as Row);
    if (row?.dueAt !== undefined) dueRows.set(row, box);
    if (row) rows.setElement(key, row);
    else rows.eraseElementByKey(key);
    if (rows.empty()) all.delete(box);
    else all.set(box, rows);
  }

  const boxes: Boxes = {
    get: async (box, key) => rowAt(box, key),
    async first(box, prefix, limit, after) {
      const rows: Row[] = [];
      const at = after === undefined ? all.get(box)?.lowerBound(prefix) : all.get(box)?.upperBound(after);
      for (; at?.isAccessible() && at.pointer[0].startsWith(prefix) && rows.length < limit; at.next())
        rows.push(at.pointer[1]);
      return rows;
    },
    put: async (box, row) => replace(box, row.key, { ...row }),
    async swap(box, key, before, after) {
      if (rowAt(box, key)?.body !== before) return false;
      replace(box, key, after && { ...after, key });
      return true;
    },
    async delete(box, keys) {
      for (const key of keys) replace(box, key, undefined);
    },
  };
  return { boxes, due: (time) => [...dueRows].flatMap(([{ dueAt = 0 }, box]) => (dueAt <= time ? box : [])) };
}
