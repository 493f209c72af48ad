/** The limits on what a run holds, which keep every run small enough to be read, stored and carried across a deploy. */
import { type ErrorCode, MilepostError, quote } from "../../base/errors.ts";
import { byteSize, type Json } from "../../base/json.ts";
import { LIMITS, megabytes } from "../../base/limits.ts";
import { memoize } from "../../base/memoize.ts";
import type { Graph } from "../../graph/model/graph.ts";
import type { Delta } from "../../graph/model/patch.ts";
import type { PendingEntry } from "../fold/pending-entry.ts";
import { ownChanges } from "../fold/snapshot.ts";
import { fieldsAt, valueAt } from "../model/cursors.ts";
import { bytesOf } from "../model/field-values.ts";
import { type Cursor, isInterruptWait, type Run } from "../model/run.ts";

const SHORTEN = "Keep large data elsewhere, or shorten a list with reset().";

export function checkSize(what: string, bytes: number, code: ErrorCode = "state_too_large", fix = SHORTEN): void {
  if (bytes <= LIMITS.stateBytes) return;
  throw new MilepostError(
    code,
    `${what} would be ${megabytes(bytes)}; the limit is ${megabytes(LIMITS.stateBytes)}. ${fix}`,
  );
}

const sizeOfObject = memoize<object, number>(byteSize);

const sizeOf = (value: Json | undefined): number =>
  typeof value === "object" && value !== null ? sizeOfObject(value) : byteSize(value);

/** What a run holds beside its state: its branches' changes, its questions, and answers that no node has used yet. */
export function heldBytes(run: Run): number {
  let bytes = 0;
  for (const cursor of run.cursors.values()) {
    const { parent, wait, question, resume, outcome, group } = cursor;
    if (parent) bytes += bytesOf(ownChanges(cursor));
    bytes += sizeOf(isInterruptWait(wait) ? wait.reason : question?.reason) + sizeOf(resume) + sizeOf(outcome?.value);
    if (isInterruptWait(wait)) bytes += sizeOf(wait.prefill);
    if (wait?.kind === "child") bytes += sizeOf(wait.input);
    for (const { converted, defaults } of group?.lanes ?? []) bytes += bytesOf(converted) + bytesOf(defaults);
    for (const result of group?.results.values() ?? []) bytes += bytesOf(result.changes) + sizeOf(result.resume);
  }
  return bytes;
}

/** After a cursor has come to hold more. Only branches can multiply what one result or answer may hold. */
export function checkHeld(entry: PendingEntry, cursor: Cursor, code?: ErrorCode, fix?: string): void {
  if (!cursor.parent || entry.run.heldAtMost <= LIMITS.stateBytes) return;
  entry.measured(heldBytes(entry.run));
  checkSize("The branches' results and open questions", entry.run.heldAtMost, code, fix);
}

/** Refuses what only shows once a delta is applied: a sum out of range, or too much state. */
export function checkApplied(entry: PendingEntry, graph: Graph, cursor: Cursor, delta: Delta): void {
  for (const [key, op] of delta) {
    const inRange = graph.fields.get(key)?.type === "integer" ? Number.isSafeInteger : Number.isFinite;
    if (op === "add" && !inRange(valueAt(cursor, key))) {
      throw new MilepostError("invalid_state_value", `The sum in field ${quote(key)} is too large to hold exactly.`);
    }
  }
  checkSize("The state", bytesOf(fieldsAt(cursor)));
  checkHeld(entry, cursor);
}
