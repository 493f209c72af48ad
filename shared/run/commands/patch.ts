/** What a caller may write to a run's state, and where it goes. Each throws a `MilepostError` to refuse. */
import { MilepostError, quote } from "../../base/errors.ts";
import { isSame, type Json } from "../../base/json.ts";
import type { MapSpec } from "../../graph/kinds/map.ts";
import { type Graph, graphsWithin } from "../../graph/model/graph.ts";
import { type Change, type Delta, entriesOf, fieldOf, isReset, toChange, toDelta } from "../../graph/model/patch.ts";
import { startFieldsOf } from "../../graph/model/writers.ts";
import { enterGroups } from "../decide/border.ts";
import { checkApplied } from "../decide/size-limits.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import { itemAt, lineage, sharedKeys, subtree } from "../model/cursors.ts";
import { graphAt, nodeAt } from "../model/graph-position.ts";
import { checkKeyKept } from "../model/key.ts";
import type { Cursor } from "../model/run.ts";

/** Whoever may start a run need not be someone who may choose its approvers or lift its budget. */
export function inputDelta(graph: Graph, input: unknown): Delta {
  const { id, spec, guarded } = graph;
  const allowed = startFieldsOf(spec, guarded);
  for (const [key] of entriesOf(input, "input")) {
    if (allowed.includes(fieldOf(graph, key).key)) continue;
    const why = spec.input ? "" : `, because it ${guarded.get(key)}`;
    const message = `Graph ${quote(id)} does not take ${quote(key)} as input${why}. It takes: ${allowed.join(", ") || "none"}. To allow it, add it to the graph's input list.`;
    throw new MilepostError("unknown_state_field", message);
  }
  const delta = toDelta(graph, input, "input");
  const [negative] = delta.find(([key, , value]) => (value as number) < 0 && isBudgeted(graph, key)) ?? [];
  if (negative === undefined) return delta;
  throw new MilepostError(
    "invalid_state_value",
    `Field ${quote(negative)} has a budget, so its input cannot be negative.`,
  );
}

const isBudgeted = (graph: Graph, key: string): boolean =>
  graph.guarded.has(key) && graph.fields.get(key)?.reducer === "sum";

const guards = ({ spec }: Graph): boolean =>
  Boolean(spec.input ?? spec.budgets?.length) || spec.nodes.some(({ kind }) => kind === "approval");

/** Whether a graph restricts its callers, in itself or in any subgraph but `except`. */
function isGuarded(graph: Graph, except?: Graph): boolean {
  const children = [...graph.nodes.values()].flatMap((node) => node.children).filter((child) => child !== except);
  return guards(graph) || [...new Set(children)].some((child) => [...graphsWithin(child)].some(guards));
}

/**
 * The outermost graph that holds the field decides by its `editable` list. One with no list leaves that to a subgraph
 * that has one, unless it has something of its own to guard.
 */
function checkEditable(root: Graph, holders: readonly Graph[], key: string): void {
  const listing = holders.findIndex(({ spec }) => spec.editable);
  const objector =
    listing < 0
      ? (root.spec.editable || isGuarded(root)) && holders[0]
      : holders.find(
          (graph, at) =>
            (at < listing && isGuarded(graph, holders[at + 1])) ||
            (at === listing && !graph.spec.editable?.includes(key)),
        );
  if (!objector) return;
  const message = `A resume's patch may not set ${quote(key)}. To allow it, add it to the editable list of graph ${quote(objector.id)}.`;
  throw new MilepostError("unknown_state_field", message);
}

/** The nearest scope around a cursor that has the field, and then each that it shares the field with. */
function holdersOf(root: Graph, cursor: Cursor, key: string): Cursor[] {
  const holders = [lineage(cursor).find((at) => graphAt(root, at).fields.has(key)) ?? cursor];
  for (const scope of holders) if (scope.parent && sharedKeys(scope).has(key)) holders.push(scope.parent);
  return holders;
}

/** The open branches under a cursor that hold their map's item in a field. */
const itemHolders = (root: Graph, scope: Cursor): { branch: Cursor; field: string; item: Json | undefined }[] =>
  subtree(scope).flatMap((cursor) => {
    const field = cursor.group && (nodeAt(root, cursor).spec as MapSpec).itemInto;
    if (field === undefined) return [];
    const branches = [...(cursor.group?.branches.values() ?? [])];
    return branches.map((branch) => ({ branch, field, item: itemAt(cursor, branch.index) }));
  });

function write(entry: PendingEntry, root: Graph, scope: Cursor, [key, value]: [string, unknown], deep?: true): Change {
  const graph = graphAt(root, scope);
  const change = toChange(fieldOf(graph, key), value, "patch");
  checkKeyKept(entry.run, scope, [change]);
  const holders = deep ? itemHolders(root, scope) : [];
  entry.add({ t: "patch", c: scope.id, delta: [change], deep });
  if (deep) enterGroups(entry, root, scope, key);
  checkApplied(entry, graph, scope, [change]);
  for (const { branch, field, item } of holders) {
    const patched = itemAt(branch.parent as Cursor, branch.index);
    if (!isSame(patched, item)) write(entry, root, branch, [field, patched], true);
  }
  return change;
}

/** A resume's patch. Each field is written in the nearest scope around the cursor that has it. */
export const editState = (entry: PendingEntry, root: Graph, cursor: Cursor, patch: unknown): Change[] =>
  entriesOf(patch, "patch").map((pair) => {
    const holders = holdersOf(root, cursor, pair[0]);
    const graphs = holders.map((scope) => graphAt(root, scope)).reverse();
    checkEditable(root, graphs, fieldOf(graphs[0] as Graph, pair[0]).key);
    return write(entry, root, holders[0] as Cursor, pair);
  });

/** Where a group has one branch, what is added follows that branch's own changes, as it would in the graph alone. */
function scopeToAddIn(scope: Cursor, key: string): Cursor {
  const child = scope.group?.split.count === 1 ? scope.group.branches.get(0) : undefined;
  return child && sharedKeys(child).has(key) ? scopeToAddIn(child, key) : scope;
}

/** The patch of a redrive or a fork. Each field goes to the scope that owns it, and every branch under that sees it. */
export const repairState = (entry: PendingEntry, root: Graph, cursor: Cursor, patch: unknown): Change[] =>
  entriesOf(patch, "patch").map(([key, value]) => {
    const owner = holdersOf(root, cursor, key).at(-1) as Cursor;
    const adds = fieldOf(graphAt(root, owner), key).reducer !== "replace" && !isReset(value);
    return write(entry, root, adds ? scopeToAddIn(owner, key) : owner, [key, value], true);
  });
