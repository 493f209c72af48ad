/** An action with a pool starts only in the entry that takes its slot. */
import { fingerprint } from "../../base/json.ts";
import type { GraphNode } from "../../graph/model/graph.ts";
import { valueAt } from "../model/cursors.ts";
import type { Cursor } from "../model/run.ts";
import type { Decision } from "./decision.ts";

/** Says whether the cursor's node may start. If not, the cursor now waits for a slot. */
export function hasSlot(decision: Decision, cursor: Cursor, { spec }: GraphNode): boolean {
  if (spec.kind !== "action" || !spec.pool) return true;
  const { entry } = decision;
  const { run } = entry;
  const { name, size, by } = spec.pool;
  const poolKey = fingerprint([name, by === undefined ? [] : [valueAt(cursor, by) ?? null]]).slice(0, 32);
  const held = run.ledgers.claims.get(cursor.id);
  // A deploy may have moved the node to another pool while it waited.
  if (held && !held.attempt && held.claim.poolKey === poolKey) return true;
  const seq = run.seq + 1;
  const token = fingerprint([run.origin?.key, seq, entry.facts.length]).slice(0, 16);
  const claim = { token, pool: name, poolKey, size, place: decision.nextPlace?.() ?? entry.at * 1000 };
  entry.add({ t: "wait", c: cursor.id, node: cursor.node, wait: { kind: "pool", claim, seq } });
  return false;
}
