/** Carries a branch's unmerged changes across a migration of the state that they apply to. */
import { quote } from "../graph/errors.ts";
import type { Field, Graph } from "../graph/graph.ts";
import { fingerprint, type Json } from "../graph/json.ts";
import type { Change, Delta } from "../graph/patch.ts";
import { misfit, type Values } from "./migrate.ts";

/** The scope around a branch, before and after the deploy. */
export interface Outer {
  readonly graph: Graph;
  readonly child: Graph;
  readonly oldBase: Values;
  readonly newBase: Values;
  readonly oldShared: ReadonlySet<string>;
  readonly convert: (values: Values) => Values;
}

export function withChanges(base: Values, delta: Delta): Values {
  const values = new Map(base);
  for (const [key, op, value] of delta) {
    if (op === "unset") values.delete(key);
    else if (op === "add") values.set(key, (values.get(key) as number) + (value as number));
    else if (op === "push") values.set(key, [...(values.get(key) as Json[]), ...(value as Json[])]);
    else values.set(key, value);
  }
  return values;
}

const same = (a: Json | undefined, b: Json | undefined): boolean => a === b || fingerprint(a) === fingerprint(b);

function difference({ key, reducer }: Field, before: Json | undefined, after: Json | undefined): Change {
  if (after === undefined) return [key, "unset", null];
  if (reducer === "replace") return [key, "set", after];
  if (reducer === "sum") return [key, "add", (after as number) - (before as number)];
  const [list, { length }] = [after as Json[], before as Json[]];
  return same(list.slice(0, length), before) ? [key, "push", list.slice(length)] : [key, "reset", after];
}

const REDUCER_OF = { set: "replace", unset: "replace", add: "sum", push: "append", reset: undefined } as const;

/** Migrates the outer state with and without the changes, and takes the difference. */
export function rebase({ graph, child, oldBase, newBase, convert }: Outer, changes: Delta, live: boolean): Delta {
  if (changes.length === 0) return changes;
  const oldView = withChanges(oldBase, changes);
  const newView = convert(oldView);
  return [...graph.fields.values()].flatMap((field): Change[] => {
    const { key } = field;
    const [before, after] = [newBase.get(key), newView.get(key)];
    const original = changes.find((change) => change[0] === key);
    const untouched = original && before === oldBase.get(key) && after === oldView.get(key);
    const keeps = untouched && (REDUCER_OF[original[1]] ?? field.reducer) === field.reducer;
    if (!keeps && same(before, after)) return [];
    if (live && !child.fields.has(key)) {
      misfit(
        child,
        `It has changed field ${quote(key)} of its parent, which it no longer shares. Put that field back.`,
      );
    }
    return [keeps ? original : difference(field, before, after)];
  });
}
