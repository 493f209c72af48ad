import type { Json } from "../../base/json.ts";
import { END } from "../../graph/model/spec.ts";
import { combine, contentOf, type FieldValue, type FieldValues, overwrites, toFieldValues } from "./field-values.ts";
import type { RevertLog } from "./revert-log.ts";
import type { Cursor, CursorData, Group, Lane, Split, Tree } from "./run.ts";

export type Activity = "busy" | "ready" | "idle";

/** What a cursor forgets when it moves to another node. */
export const ARRIVAL = { phase: "arrived", attempt: 0, tries: 0, lost: 0, outcome: undefined } as const;

/** What a node is told about how the cursor came to it, when there is nothing to tell. */
export const NO_HANDOVER = { resume: undefined, error: undefined, cutOff: undefined, isFirst: undefined } as const;

/** The stored fields of a cursor, each with its value in a new cursor and in a snapshot that lacks it. */
export const CURSOR_FIELDS: Readonly<CursorData> = {
  id: "",
  index: 0,
  versions: { version: 1, floor: 1 },
  node: END,
  ...ARRIVAL,
  step: 0,
  startedAt: 0,
  steps: 0,
  runningMs: undefined,
  caps: [],
  ...NO_HANDOVER,
  question: undefined,
  wait: undefined,
  freed: undefined,
  failed: undefined,
  heard: undefined,
};

export const laneIndex = (split: Split, index: number): number => (split.kind === "parallel" ? index : 0);

export const laneIn = (group: Group, index: number): Group["lanes"][number] =>
  group.lanes[laneIndex(group.split, index)] as Group["lanes"][number];

/** A branch's id is its path. Its label is a name or an index, and with none it is a subgraph's. */
export const branchId = (parentId: string, node: string, label?: number | string): string =>
  `${parentId && `${parentId}/`}${node.replace(/[\\/[]/g, "\\$&")}${label === undefined ? "" : `[${label}]`}`;

/** What tells a branch from its siblings in a path. */
export const labelIn = (split: Split | undefined, index: number): number | string | undefined =>
  split?.kind === "subgraph" ? undefined : (split?.lanes[index]?.name ?? index);

const pathUnder = (outer: string, { node, group }: Cursor, index: number): string =>
  branchId(outer, node, labelIn(group?.split, index));

/** A branch keeps its id when a node around it is renamed, and another may come to have that name. This path follows. */
export const presentPath = ({ parent, index }: Cursor): string =>
  parent ? pathUnder(presentPath(parent), parent, index) : "";

/** Visits as they are once the bounds restart. The nodes stay listed, since the cursor has still been through them. */
export const restartedVisits = ({ visits }: Cursor): Cursor["visits"] =>
  new Map(Array.from(visits.keys(), (node) => [node, 0]));

export function newBranch(parent: Cursor, index: number): Cursor {
  const group = parent.group as Group;
  const { first, versions } = group.split.lanes[laneIndex(group.split, index)] as Lane;
  return {
    ...CURSOR_FIELDS,
    id: pathUnder(parent.id, parent, index),
    index,
    versions,
    node: first,
    isFirst: true,
    parent,
    changes: new Map(laneIn(group, index).defaults),
    visits: new Map(),
    group: undefined,
  };
}

export const newGroup = (split: Split): Group => ({
  split,
  pinned: new Map(),
  lanes: split.lanes.map((lane) => ({
    shared: new Set(lane.shared),
    converted: new Map(),
    defaults: toFieldValues(lane.defaults),
  })),
  branches: new Map(),
  results: new Map(),
  failed: new Map(),
  busy: new Map(),
  ready: new Map(),
  freed: new Map(),
  spent: new Map(),
  opened: 0,
});

export function cursorAt(tree: Tree, id: string): Cursor {
  const cursor = tree.cursors.get(id);
  if (!cursor) throw new Error("The journal names a cursor that the run does not have.");
  return cursor;
}

export const isWithin = (id: string, outer: string): boolean =>
  outer === "" || id === outer || id.startsWith(`${outer}/`);

/** The cursor and then its ancestors. */
export function lineage(cursor: Cursor): Cursor[] {
  const line: Cursor[] = [];
  for (let at: Cursor | undefined = cursor; at; at = at.parent) line.push(at);
  return line;
}

/** The cursor whose step count a subgraph's steps also add to. A branch counts on its own. */
export const stepParent = ({ parent }: Cursor): Cursor | undefined =>
  parent?.group?.split.kind === "subgraph" ? parent : undefined;

export const isMapBranch = ({ parent }: Cursor): boolean => parent?.group?.split.kind === "map";

/** The cursor that holds the answer, error and cut-off steps for this one's node. */
export const handoverOf = (cursor: Cursor): Cursor =>
  cursor.isFirst && cursor.parent ? handoverOf(cursor.parent) : cursor;

const NOTHING: ReadonlySet<string> = new Set();

export function sharedKeys({ parent, index }: Pick<Cursor, "parent" | "index">): ReadonlySet<string> {
  return parent?.group ? laneIn(parent.group, index).shared : NOTHING;
}

/** A field as it was when the cursor's group split. Branches read it from here, so shared state is held once. */
export const fieldAtSplit = (cursor: Cursor, key: string): FieldValue | undefined =>
  cursor.group?.pinned.get(key) ?? fieldAt(cursor, key);

function fieldAt({ parent, index, changes }: Cursor, key: string): FieldValue | undefined {
  const change = changes.get(key);
  if (!parent?.group || (change && overwrites(change.op))) return change;
  const { shared, converted } = laneIn(parent.group, index);
  const base = shared.has(key) ? (converted.get(key) ?? fieldAtSplit(parent, key)) : undefined;
  return change ? combine(base, change) : base;
}

/** The item of a map's branch. */
export const itemAt = (holder: Cursor, index: number): Json | undefined =>
  (contentOf(fieldAtSplit(holder, holder.group?.split.over as string)) as Json[] | undefined)?.[index];

export const valueAt = (cursor: Cursor, key: string): Json | undefined => contentOf(fieldAt(cursor, key));

/** The state that a cursor sees. Do not change the result. */
export function fieldsAt(cursor: Cursor): FieldValues {
  if (!cursor.parent) return cursor.changes;
  const fields = new Map(cursor.changes);
  for (const key of sharedKeys(cursor)) {
    const held = fieldAt(cursor, key);
    if (held) fields.set(key, held);
  }
  return fields;
}

/** Whether enough branches have finished, or too many have failed. A deploy may have taken a race's `need` away. */
export const isWon = ({ split, results }: Group): boolean => results.size >= (split.need ?? split.count);
export const isLost = ({ split, failed }: Group): boolean =>
  split.failFast ? failed.size > 0 : split.count - failed.size < (split.need ?? split.count);
export const isDecided = (group: Group): boolean => isWon(group) || isLost(group);

export function activityOf({ group, wait, phase, failed }: Cursor): Activity {
  if (group ? group.busy.size > 0 : phase === "running" || wait?.kind === "pool") return "busy";
  if (wait || failed) return "idle";
  if (!group) return "ready";
  return group.ready.size > 0 || group.opened < group.split.count || isDecided(group) ? "ready" : "idle";
}

export const isRacing = ({ parent }: Cursor): boolean =>
  parent !== undefined && (parent.group?.split.need !== undefined || isRacing(parent));

const isFreed = ({ group, outcome, phase, node }: Cursor): boolean =>
  group ? group.freed.size > 0 || isDecided(group) : outcome !== undefined || phase === "finished" || node === END;

/** Brings `busy`, `ready`, `freed` and `touched` up to date for a cursor that has changed. */
export function reclassify(log: RevertLog, tree: Tree, cursor: Cursor): void {
  tree.touched.add(cursor.id);
  if (cursor.parent) tree.touched.add(cursor.parent.id);
  for (let at = cursor; at.parent?.group; at = at.parent) {
    const { branches, busy, ready, freed } = at.parent.group;
    const activity = branches.has(at.index) ? activityOf(at) : "idle";
    log.set(busy, at.index, activity === "busy" ? at : undefined);
    log.set(ready, at.index, activity === "ready" ? at : undefined);
    if (isRacing(at)) log.set(freed, at.index, activity !== "idle" && isFreed(at) ? at : undefined);
  }
}

export type Ordered = Pick<Cursor, "step" | "index" | "id">;

export const compareCursors = (a: Ordered, b: Ordered): number =>
  a.step - b.step || a.index - b.index || (a.id === b.id ? 0 : a.id < b.id ? -1 : 1);

/** Undoing a decision reorders the run's maps, so whatever shows an order sorts first. */
export const inOrder = <C extends Cursor>(cursors: Iterable<C>): C[] => [...cursors].sort(compareCursors);

/** A cursor and those under it: all of them, or only those that lead to a node in flight. */
export function subtree(cursor: Cursor, through: "branches" | "busy" = "branches"): Cursor[] {
  const found = [cursor];
  for (const { group } of found) for (const branch of group?.[through].values() ?? []) found.push(branch);
  return found;
}

export const runningUnder = (cursor: Cursor): Cursor[] =>
  inOrder(subtree(cursor, "busy").filter(({ phase }) => phase === "running"));

export const pathOf = (cursorId: string): string | undefined => cursorId || undefined;
