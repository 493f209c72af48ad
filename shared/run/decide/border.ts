/** Values that cross between a graph and a subgraph. Each graph's types hold for its own state, in both directions. */

import { MilepostError, quote } from "../../base/errors.ts";
import { isSame, type Json } from "../../base/json.ts";
import { memoize } from "../../base/memoize.ts";
import { conform, isStricter } from "../../graph/model/conform.ts";
import type { Field, Graph } from "../../graph/model/graph.ts";
import { type Change, type Delta, toSet } from "../../graph/model/patch.ts";
import { checkValue } from "../../graph/model/values.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import { fieldAtSplit, itemAt, subtree } from "../model/cursors.ts";
import { contentOf, type FieldValue } from "../model/field-values.ts";
import { graphAt, nodeAt } from "../model/graph-position.ts";
import type { Cursor } from "../model/run.ts";

type Fields = Graph["fields"];

const stricterFields = memoize((from: Fields) =>
  memoize((to: Fields) => [...to.values()].filter((field) => isStricter(field, from.get(field.key) ?? field))),
);

/** The fields of `to` that have to check what comes from `from`. Graphs that agree on their types have none. */
export const checkedAt = (from: Graph, to: Graph): readonly Field[] => stricterFields(from.fields)(to.fields);

function crossing<Result>(what: string, cross: () => Result): Result {
  try {
    return cross();
  } catch (error) {
    if (!(error instanceof MilepostError)) throw error;
    throw new MilepostError(
      error.code,
      `${what} ${error.message.replace(/\.?$/, ".")} Make the two graphs' types agree.`,
    );
  }
}

/** What a child's types make of its parent's values, where that differs. It throws if they refuse one. */
export const entering = (fields: readonly Field[], child: Graph, read: (key: string) => Json | undefined): Delta =>
  fields.flatMap((field): Change[] => {
    const value = read(field.key);
    const seen = crossing(`Subgraph ${quote(child.id)} does not take its parent's state.`, () => conform(field, value));
    return seen === value ? [] : [toSet(field.key, seen)];
  });

/** Lets the shared fields, or the one that has just been patched, into a cursor's group and each group under it. */
export function enterGroups(entry: PendingEntry, root: Graph, cursor: Cursor, patched?: string): void {
  for (const scope of subtree(cursor).filter(({ group }) => group)) {
    const graph = graphAt(root, scope);
    const lanes = nodeAt(root, scope).children.map((child) => {
      const fields = checkedAt(graph, child).filter(({ key }) => key === (patched ?? key));
      return entering(fields, child, (key) => contentOf(fieldAtSplit(scope, key)));
    });
    if (lanes.some((delta) => delta.length > 0)) entry.add({ t: "convert", c: scope.id, lanes });
  }
}

/** Gives a map's new branch its item. It throws if the branch's type refuses that. */
export function giveItem(entry: PendingEntry, root: Graph, branch: Cursor, key: string): void {
  const child = graphAt(root, branch);
  const what = `Subgraph ${quote(child.id)} does not take item ${branch.index}.`;
  const item = itemAt(branch.parent as Cursor, branch.index);
  const value = crossing(what, () => conform(child.fields.get(key) as Field, item));
  entry.add({ t: "patch", c: branch.id, delta: [toSet(key, value)] });
}

function leaving(field: Field, { op }: FieldValue, value: Json | undefined): Change {
  const output = value === undefined ? conform(field, value) : checkValue(field, value);
  return op === "set" || op === "unset" ? toSet(field.key, output) : [field.key, op, output as Json];
}

function orNothing<Result>(check: () => Result): Result | undefined {
  try {
    return check();
  } catch (error) {
    if (error instanceof MilepostError) return undefined;
    throw error;
  }
}

/** What a parent's field takes of a change: of a list, the items that pass. */
function salvaged(field: Field, held: FieldValue, value: Json | undefined): Change | undefined {
  if (field.reducer !== "append") return orNothing(() => leaving(field, held, value));
  const items = (value as Json[]).flatMap((item) => (orNothing(() => checkValue(field, [item])) ?? []) as Json[]);
  return [field.key, held.op, items];
}

function fitChanges(entry: PendingEntry, root: Graph, branch: Cursor, convert: typeof salvaged): void {
  const delta: Change[] = [];
  const drop: string[] = [];
  for (const field of checkedAt(graphAt(root, branch), graphAt(root, branch.parent as Cursor))) {
    const held = branch.changes.get(field.key);
    if (!held) continue;
    const value = contentOf(held);
    const change = convert(field, held, value);
    if (!change) drop.push(field.key);
    else if (change[1] !== held.op || !isSame(change[2], value ?? null)) delta.push(change);
  }
  if (delta.length + drop.length > 0) entry.add({ t: "fit", c: branch.id, delta, drop });
}

/** Before a finished branch merges. It throws if the parent's types refuse one of its changes. */
export function leaveBranch(entry: PendingEntry, root: Graph, branch: Cursor): void {
  const what = `Subgraph ${quote(graphAt(root, branch).id)} ended with a value that its parent does not take.`;
  fitChanges(entry, root, branch, (...change) => crossing(what, () => leaving(...change)));
}

/**
 * Before an error route or the undo path merges the unfinished branches under a cursor. Neither may be refused, so what
 * a parent's types do not take is left behind, in the history.
 */
export function leaveUnfinished(entry: PendingEntry, root: Graph, { group }: Cursor): void {
  for (const branch of group?.branches.values() ?? []) {
    leaveUnfinished(entry, root, branch);
    if (checkedAt(graphAt(root, branch), graphAt(root, branch.parent as Cursor)).length === 0) continue;
    if (branch.group) entry.add({ t: "merge", c: branch.id });
    fitChanges(entry, root, branch, salvaged);
  }
}
