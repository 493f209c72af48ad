/** The keys that several kinds share, each with its type, its zod type and its check. */

import * as z from "zod";
import type { JsonSchema } from "../../base/json.ts";
import { ID_PATTERN, ID_RULE, LIMITS } from "../../base/limits.ts";
import type { CompileContext, PartialSpec } from "../checks/context.ts";
import { checkFieldUse } from "../checks/fields.ts";
import type { KeysOf } from "./kind.ts";

export const nameType = (): z.ZodString => z.string().min(1).max(LIMITS.nameLength);
export const refType = (): z.ZodString => z.string().min(1);
export const idType = (): z.ZodString => z.string().regex(ID_PATTERN, `Use ${ID_RULE}.`);
export const positiveType = (): z.ZodInt => z.int().min(1);
export const durationType = (): z.ZodInt => z.int().min(0);
export const schemaType = (): z.ZodType<JsonSchema> =>
  z.record(z.string(), z.unknown()).describe("A JSON Schema, draft 2020-12.") as z.ZodType<JsonSchema>;
export const untilType = (): z.ZodOptional<z.ZodString> =>
  nameType().optional().describe("A field that holds epoch milliseconds or an ISO 8601 time with a zone.");

export interface Named {
  readonly name: string;
}

export interface Catching<Target = string> {
  /** The node to go to when this one fails. It sees `ctx.error`. */
  readonly onError?: Target;
}

export const catchingKeys = (): KeysOf<Catching> => ({
  onError: nameType().optional().describe("The node to go to when this one fails."),
});

export interface Awaiting<Into = string, Field = string, Target = string> {
  /** A `replace` field that receives the bare value. It goes back to its default on entry. */
  readonly into: Into;
  readonly timeoutMs?: number;
  /** A field that holds the deadline, as epoch milliseconds or an ISO 8601 time with a zone. */
  readonly until?: Field;
  /** With none, a timeout fails the run. */
  readonly onTimeout?: Target;
}

export const awaitingKeys = (): KeysOf<Awaiting> => ({
  into: nameType().describe("A replace field, optional or with a default, that receives the value."),
  timeoutMs: positiveType().optional(),
  until: untilType(),
  onTimeout: nameType().optional().describe("The node to go to after a timeout. With none, the run fails."),
});

export function checkWait(context: CompileContext, node: PartialSpec<Awaiting>, path: string): void {
  const { issues } = context;
  checkFieldUse(context, node.into, `${path}.into`, "answer");
  checkFieldUse(context, node.until, `${path}.until`, "time");
  const timed = (node.timeoutMs ?? node.until) !== undefined || issues.at(`${path}.timeoutMs`, `${path}.until`);
  if (node.onTimeout !== undefined && !timed) {
    issues.add("conflicting_options", `${path}.onTimeout`, "This node never times out. Add timeoutMs or until.");
  }
  if (node.until !== undefined && node.until === node.into) {
    issues.add(
      "conflicting_options",
      `${path}.until`,
      "The into field is reset on entry. Keep the deadline in another.",
    );
  }
}

export interface Racing<Field = string> {
  /** Joins once this many branches have finished, and stops the others. @default all of them */
  readonly need?: number;
  /** A list field that receives the names of those branches, or a map's indexes, in the order in which they finished. */
  readonly winnersInto?: Field;
  /** The first branch that fails also fails the node, with its own error. @default false */
  readonly failFast?: boolean;
}

export const racingKeys = (): KeysOf<Racing> => ({
  need: positiveType().max(LIMITS.branches).optional().describe("Joins once this many branches have finished."),
  winnersInto: nameType().optional().describe("A list field that receives the names or indexes of those branches."),
  failFast: z.boolean().optional().describe("With need: the first branch that fails also fails the node."),
});

export function checkRace(context: CompileContext, node: PartialSpec<Racing & { over: string }>, path: string): void {
  const { winnersInto, need, over } = node;
  const conflict = (message: string): void => context.issues.add("conflicting_options", `${path}.winnersInto`, message);
  const isRace = need !== undefined || context.issues.at(`${path}.need`);
  if (node.failFast !== undefined && !isRace) {
    const message = "Without need, the first failure already fails the node. Remove this, or add need.";
    context.issues.add("conflicting_options", `${path}.failFast`, message);
  }
  if (winnersInto === undefined) return;
  checkFieldUse(context, winnersInto, `${path}.winnersInto`, "results");
  if (!isRace) conflict("Only a node with need has winners. Add need.");
  if (winnersInto === over) conflict("The list and the winners need a field each.");
}
