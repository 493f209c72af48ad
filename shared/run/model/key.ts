/** A run's key is set by its input, and then stays. Each throws a `MilepostError` to refuse. */
import { MilepostError, quote } from "../../base/errors.ts";
import { isSame, textSize } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Delta } from "../../graph/model/patch.ts";
import { lineage, sharedKeys, valueAt } from "./cursors.ts";
import { keyOf } from "./finding.ts";
import type { Cursor, Run } from "./run.ts";

/** With no value, or null, the run has no key. */
export function checkKeyValue(run: Run): void {
  const field = run.findBy?.key;
  if (field === undefined || (valueAt(run.root, field) ?? null) === null) return;
  const key = keyOf(run);
  if (key !== undefined && textSize(key) <= LIMITS.keyBytes) return;
  const message = `Field ${quote(field)} is the graph's key, so it takes a number, or text of up to ${LIMITS.keyBytes} bytes.`;
  throw new MilepostError("invalid_state_value", message);
}

/** Before a delta is applied at a cursor. It may repeat the key, as a node that returns its whole state does. */
export function checkKeyKept({ findBy, root }: Run, cursor: Cursor, delta: Delta): void {
  const change = findBy?.key === undefined ? undefined : delta.find(([key]) => key === findBy.key);
  if (!change) return;
  const [field, op, value] = change;
  const isShared = lineage(cursor).every((scope) => !scope.parent || sharedKeys(scope).has(field));
  if (!isShared || isSame(op === "unset" ? undefined : value, valueAt(root, field))) return;
  const message = `Field ${quote(field)} is the graph's key, which only the input sets. Leave it out of the patch, or start a new run.`;
  throw new MilepostError("invalid_state_value", message);
}
