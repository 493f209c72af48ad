import { quote } from "../../base/errors.ts";
import { isSame, type Json } from "../../base/json.ts";
import type { Graph, Migration } from "../../graph/model/graph.ts";
import { renamed } from "../../graph/model/migrations.ts";
import { withChanges } from "../model/field-values.ts";
import type { CursorSnapshot } from "../model/snapshot-types.ts";
import { incompatible } from "./migrate.ts";

/** A number and its digits are the same key. */
function keyIn({ changes }: CursorSnapshot, field: string): Json | undefined {
  const value = withChanges(new Map(), changes).get(field);
  return typeof value === "number" ? String(value) : value;
}

/** A deploy may rename the key's field, or choose another. But while a field stays the key, a run keeps its value. */
export function fitKey(
  graph: Graph,
  migrations: readonly Migration[],
  field: string,
  trees: { readonly before: CursorSnapshot; readonly after: CursorSnapshot },
): void {
  const { key } = graph.spec;
  const held = keyIn(trees.before, field);
  if (key !== renamed(migrations, "renameFields", field) || held === undefined) return;
  if (isSame(held, keyIn(trees.after, key))) return;
  incompatible(
    graph,
    `A migration or a new type would change its key, in field ${quote(key)}. Put the new form in another field, and make that the key.`,
  );
}
