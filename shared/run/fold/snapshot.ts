/**
 * Makes and restores snapshots. They are part of the stored format, so only the fields that are named here and in
 * `CURSOR_FIELDS` are stored. One that a snapshot lacks gets the value that it is named with.
 */

import { deepFreeze } from "../../base/json.ts";
import type { Delta } from "../../graph/model/patch.ts";
import { type Branch, tally } from "../model/branch-state.ts";
import { CURSOR_FIELDS, inOrder, laneIn, newGroup, reclassify } from "../model/cursors.ts";
import { changesIn, type FieldValues, toFieldValues } from "../model/field-values.ts";
import { RevertLog } from "../model/revert-log.ts";
import type { Cursor, Group, Lane, Ledgers, Run, RunData, Tree } from "../model/run.ts";
import type { CursorSnapshot, GroupSnapshot, RunSnapshot } from "../model/snapshot-types.ts";
import { setNotice, setRecord } from "./ledger-facts.ts";
import { indexWait } from "./wait-facts.ts";

const RUN_FIELDS: Readonly<RunData> = {
  seq: 0,
  events: 0,
  updatedAt: 0,
  origin: undefined,
  since: undefined,
  findBy: undefined,
  found: undefined,
  starter: undefined,
  secret: undefined,
  shape: "",
  limits: {},
  steps: 0,
  runningMs: 0,
  countedAt: 0,
  interruptCount: 0,
  announced: 0,
  signalBytes: 0,
  turns: 0,
  turnAt: 0,
  owner: undefined,
  left: undefined,
  contestedUntil: 0,
  undo: undefined,
  ended: undefined,
  blocked: undefined,
  erasingUntil: undefined,
};

const newLedgers = (): Ledgers => ({
  interrupts: new Map(),
  notices: new Map(),
  links: new Map(),
  signals: new Map(),
  queues: new Map(),
  signalIds: new Map(),
  milestones: new Map(),
  abandoned: new Map(),
  tickets: new Map(),
  claims: new Map(),
  freed: new Map(),
  disowned: new Map(),
});

function named<Fields extends object>(fields: Fields, source: Fields): Fields {
  const result = { ...fields };
  for (const key in fields) if (source[key] !== undefined) result[key] = source[key];
  return result;
}

/** A cursor's changes, less the defaults that every branch of its lane starts with. */
export function ownChanges({ parent, index, changes }: Cursor): FieldValues {
  const defaults = parent?.group && laneIn(parent.group, index).defaults;
  return defaults?.size ? new Map([...changes].filter(([key, held]) => held !== defaults.get(key))) : changes;
}

export const snapshotCursor = (cursor: Cursor): CursorSnapshot => ({
  ...named(CURSOR_FIELDS, cursor),
  changes: changesIn(ownChanges(cursor)),
  visits: [...cursor.visits],
  group: cursor.group && snapshotGroup(cursor.group),
});

const snapshotGroup = ({ split, pinned, lanes, branches, results }: Group): GroupSnapshot => ({
  split,
  pinned: pinned.size > 0 ? changesIn(pinned) : undefined,
  converted: lanes.some(({ converted }) => converted.size > 0)
    ? lanes.map(({ converted }) => changesIn(converted))
    : undefined,
  branches: inOrder(branches.values()).map(snapshotCursor),
  results: Array.from(results, ([index, result]) => ({ index, ...result, changes: changesIn(result.changes) })),
});

export const rootSnapshot = ({ first, versions, defaults }: Lane): CursorSnapshot => ({
  ...CURSOR_FIELDS,
  node: first,
  versions,
  changes: defaults,
  visits: [],
});

function fill(fields: FieldValues, delta: Delta = []): FieldValues {
  for (const [key, held] of toFieldValues(delta)) fields.set(key, held);
  return fields;
}

export function restoreTree(snapshot: CursorSnapshot): Tree {
  const log = new RevertLog();
  const tree = {
    cursors: new Map(),
    openInterrupts: new Map(),
    brief: new Map(),
    stopping: new Map(),
    timers: new Map(),
    listening: new Map(),
    awaiting: new Map(),
    asked: new Map(),
    touched: new Set(),
    heldAtMost: Infinity,
  } satisfies Omit<Tree, "root"> as Tree;
  const tallyAll = (branch: Branch, changes: FieldValues): void => {
    for (const [key, held] of changes) tally(log, branch, key, held);
  };
  function restoreGroup(cursor: Cursor, stored: GroupSnapshot): void {
    const group = newGroup(stored.split);
    cursor.group = group;
    group.opened = stored.branches.length + stored.results.length;
    fill(group.pinned, stored.pinned);
    for (const [index, lane] of group.lanes.entries()) fill(lane.converted, stored.converted?.[index]);
    for (const { index, resume, cutOff, changes } of stored.results) {
      const fields = toFieldValues(changes);
      group.results.set(index, { changes: fields, resume, cutOff });
      tallyAll({ parent: cursor, index }, fields);
    }
    for (const branch of stored.branches) restore(branch, cursor);
  }
  function restore(stored: CursorSnapshot, parent: Cursor | undefined): Cursor {
    const changes = fill(new Map(parent?.group && laneIn(parent.group, stored.index).defaults), stored.changes);
    const visits = new Map(stored.visits);
    const cursor: Cursor = { ...named(CURSOR_FIELDS, stored), parent, changes, visits, group: undefined };
    tree.cursors.set(cursor.id, cursor);
    parent?.group?.branches.set(cursor.index, cursor);
    if (cursor.failed) parent?.group?.failed.set(cursor.index, cursor);
    indexWait(log, tree, cursor, cursor);
    tallyAll(cursor, changes);
    if (stored.group) restoreGroup(cursor, stored.group);
    reclassify(log, tree, cursor);
    return cursor;
  }
  tree.root = restore(deepFreeze(snapshot), undefined);
  return tree;
}

export function snapshotRun(run: Run): RunSnapshot {
  const ledgers = Object.entries(run.ledgers).map(([name, ledger]) => [name, [...ledger]]);
  return { ...named(RUN_FIELDS, run), tree: snapshotCursor(run.root), ledgers: Object.fromEntries(ledgers) };
}

export function restoreRun(id: string, snapshot: RunSnapshot): Run {
  const ledgers = newLedgers();
  for (const [name, ledger] of Object.entries(ledgers)) {
    for (const [key, value] of snapshot.ledgers[name as keyof Ledgers] ?? []) ledger.set(key, value);
  }
  const indexes = { addressed: new Map(), noticesDue: new Map(), noticesSending: new Map() };
  const run: Run = { id, ...named(RUN_FIELDS, snapshot), ...restoreTree(snapshot.tree), ledgers, ...indexes };
  const log = new RevertLog();
  for (const [interruptId, record] of ledgers.interrupts) setRecord(log, run, interruptId, record);
  for (const [interruptId, notice] of ledgers.notices) setNotice(log, run, interruptId, notice);
  return run;
}

const BLANK: RunSnapshot = { ...RUN_FIELDS, tree: { ...CURSOR_FIELDS, changes: [], visits: [] }, ledgers: {} };

/** A run before its first entry. */
export const blankRun = (id: string): Run => restoreRun(id, BLANK);
