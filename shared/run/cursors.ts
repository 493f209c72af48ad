import type { Json } from "../graph/json.ts";
import { type Cell, type Cells, combine, contentOf, toCells } from "./cells.ts";
import type { Cursor, CursorData, Group, Lane, Split, Tree } from "./model.ts";
import type { Trail } from "./trail.ts";

export type Activity = "busy" | "ready" | "idle";

/** What a cursor forgets when it moves to another node. */
export const ARRIVAL = { phase: "arrived", attempt: 0, tries: 0, lost: 0, outcome: undefined } as const;

export function newCursorData(id: string, index: number, lane: Pick<Lane, "first" | "versions">): CursorData {
  return {
    id,
    index,
    versions: lane.versions,
    node: lane.first,
    phase: "arrived",
    step: 0,
    attempt: 0,
    tries: 0,
    lost: 0,
    startedAt: 0,
    steps: 0,
    caps: [],
    resume: undefined,
    error: undefined,
    question: undefined,
    wait: undefined,
    outcome: undefined,
  };
}

export const laneIndex = (split: Split, index: number): number => (split.kind === "parallel" ? index : 0);

export function newBranch(parent: Cursor, index: number): Cursor {
  const { split } = parent.group as Group;
  const lane = split.lanes[laneIndex(split, index)] as Lane;
  const name = parent.node.replace(/[\\/[]/g, "\\$&") + (split.kind === "subgraph" ? "" : `[${index}]`);
  const data = newCursorData(parent.id ? `${parent.id}/${name}` : name, index, lane);
  const { resume, error } = parent;
  return { ...data, resume, error, parent, changes: toCells(lane.defaults), visits: new Map(), group: undefined };
}

export const newGroup = (split: Split, base: Cells): Group => ({
  split,
  base,
  shared: split.lanes.map((lane) => new Set(lane.shared)),
  branches: new Map(),
  results: new Map(),
  busy: new Map(),
  ready: new Map(),
  spent: new Map(),
  opened: 0,
  resultBytes: 0,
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

const NOTHING: ReadonlySet<string> = new Set();

export function sharedKeys({ parent, index }: Cursor): ReadonlySet<string> {
  return parent?.group?.shared[laneIndex(parent.group.split, index)] ?? NOTHING;
}

export function cellAt(cursor: Cursor, key: string): Cell | undefined {
  const base = sharedKeys(cursor).has(key) ? cursor.parent?.group?.base.get(key) : undefined;
  const change = cursor.changes.get(key);
  return change ? combine(base, change) : base;
}

export const valueAt = (cursor: Cursor, key: string): Json | undefined => contentOf(cellAt(cursor, key));

/** The state that a cursor sees. Do not change the result. */
export function cellsAt(cursor: Cursor): Cells {
  if (!cursor.parent) return cursor.changes;
  const cells = new Map(cursor.changes);
  for (const key of sharedKeys(cursor)) {
    const cell = cellAt(cursor, key);
    if (cell) cells.set(key, cell);
  }
  return cells;
}

export function activityOf({ group, wait, phase }: Cursor): Activity {
  if (group ? group.busy.size > 0 : phase === "running") return "busy";
  if (wait) return "idle";
  if (!group) return "ready";
  return group.ready.size > 0 || group.opened < group.split.count || group.branches.size === 0 ? "ready" : "idle";
}

/** Brings `busy` and `ready` up to date above a cursor that has changed. */
export function reclassify(trail: Trail, cursor: Cursor): void {
  for (let at = cursor; at.parent?.group; at = at.parent) {
    const { branches, busy, ready } = at.parent.group;
    const activity = branches.has(at.index) ? activityOf(at) : "idle";
    trail.link(busy, at.index, activity === "busy" ? at : undefined);
    trail.link(ready, at.index, activity === "ready" ? at : undefined);
  }
}

/** Undoing a decision reorders the run's maps, so whatever shows an order sorts first. */
export const inOrder = (cursors: Iterable<Cursor>): Cursor[] =>
  [...cursors].sort((a, b) => a.step - b.step || a.index - b.index || (a.id < b.id ? -1 : 1));

export const runningCursors = (tree: Tree): Cursor[] =>
  inOrder([...tree.cursors.values()].filter((cursor) => cursor.phase === "running"));
