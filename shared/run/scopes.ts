/** How changes enter a cursor's state, and how a group's branches merge back. */
import { fingerprint } from "../graph/json.ts";
import type { Delta } from "../graph/patch.ts";
import { type Cells, combine, contentOf, overwrites, toCell } from "./cells.ts";
import { cellAt, sharedKeys } from "./cursors.ts";
import type { Cursor, Group } from "./model.ts";
import type { Trail } from "./trail.ts";

/** Counts an amount in every group that it will merge through. */
export function tally(trail: Trail, cursor: Cursor, key: string, amount: number): void {
  for (let at = cursor; at.parent?.group && sharedKeys(at).has(key); at = at.parent) {
    const { spent } = at.parent.group;
    trail.link(spent, key, (spent.get(key) ?? 0) + amount);
  }
}

export function applyDelta(trail: Trail, cursor: Cursor, delta: Delta, deep = false): void {
  for (const change of delta) {
    const [key, op, value] = change;
    trail.link(cursor.changes, key, combine(cursor.changes.get(key), toCell(change)));
    if (op === "add") tally(trail, cursor, key, value as number);
    if (deep) spread(trail, cursor, key, overwrites(op));
  }
}

function spread(trail: Trail, cursor: Cursor, key: string, overrides: boolean): void {
  const { group } = cursor;
  if (!group) return;
  trail.link(group.base, key, cellAt(cursor, key));
  if (overrides) {
    trail.link(group.spent, key, undefined);
    for (const { changes } of group.results.values()) trail.link(changes, key, undefined);
  }
  for (const branch of group.branches.values()) {
    if (!sharedKeys(branch).has(key)) continue;
    if (overrides) trail.link(branch.changes, key, undefined);
    spread(trail, branch, key, overrides);
  }
}

export function sharedChanges(branch: Cursor): Cells {
  const shared = sharedKeys(branch);
  return new Map([...branch.changes].filter(([key]) => shared.has(key)));
}

/** What the branches have changed so far, in branch order whatever their timing. */
export function mergedChanges(group: Group): Cells {
  const merged: Cells = new Map();
  for (let index = 0; index < group.opened; index++) {
    const changes = group.results.get(index)?.changes ?? sharedChanges(group.branches.get(index) as Cursor);
    for (const [key, cell] of changes) merged.set(key, combine(merged.get(key), cell));
  }
  return merged;
}

/** A field that one branch overwrote and another changed in any other way. */
export function findConflict(group: Group): { key: string; branches: [number, number] } | undefined {
  const firsts = new Map<string, { index: number; overwrite: boolean; print: () => string }>();
  for (let index = 0; index < group.split.count; index++) {
    for (const [key, cell] of group.results.get(index)?.changes ?? []) {
      let known: string | undefined;
      const print = (): string => (known ??= fingerprint(contentOf(cell)));
      const overwrite = overwrites(cell.op);
      const first = firsts.get(key);
      if (!first) firsts.set(key, { index, overwrite, print });
      else if (first.overwrite !== overwrite || (overwrite && first.print() !== print())) {
        return { key, branches: [first.index, index] };
      }
    }
  }
  return undefined;
}
