import { MilepostError, quote } from "./errors.ts";
import type { Field, Graph } from "./graph.ts";
import { isObject, type Json, type JsonObject } from "./json.ts";
import type { FieldType } from "./spec.ts";

/** One write to one field. It names its own reducer, so it reads the same whatever graph is deployed later. */
export type Change = readonly [key: string, op: "set" | "reset" | "add" | "push" | "unset", value: Json];
export type Delta = readonly Change[];

const TYPES: Record<FieldType, readonly [expected: string, test: (value: Json) => boolean]> = {
  any: ["any JSON value", () => true],
  atom: ["a non-empty string", (value) => typeof value === "string" && value !== ""],
  string: ["a string", (value) => typeof value === "string"],
  integer: ["an integer", Number.isSafeInteger],
  number: ["a number", Number.isFinite],
  boolean: ["true or false", (value) => typeof value === "boolean"],
  list: ["a list", Array.isArray],
  dict: ["an object", isObject],
};

function kindOf(value: Json): string {
  if (Array.isArray(value)) return "a list";
  if (typeof value === "string") return value ? "a string" : "an empty string";
  return isObject(value) ? "an object" : String(value);
}

function typeOf({ type, reducer }: Field): FieldType {
  if (reducer === "append") return "list";
  return reducer === "sum" && type === "any" ? "number" : type;
}

/** Checks a whole value for a field, or the items to append to it, and returns what to store. */
export function checkValue(field: Field, value: Json): Json {
  const [expected, test] = TYPES[typeOf(field)];
  if (!test(value)) {
    throw new MilepostError(
      "invalid_state_value",
      `Field ${quote(field.key)} takes ${expected}, not ${kindOf(value)}.`,
    );
  }
  const { validate, key } = field;
  if (!validate) return value;
  if (field.reducer !== "append") return validate(value, key);
  return (value as Json[]).map((item, index) => validate(item, `${key}[${index}]`));
}

export function toChange(field: Field, value: Json): Change {
  if (field.reducer === "replace") return [field.key, "set", checkValue(field, value)];
  if (isObject(value) && Object.keys(value).join() === "$reset") {
    return [field.key, "reset", checkValue(field, value.$reset as Json)];
  }
  return [field.key, field.reducer === "sum" ? "add" : "push", checkValue(field, value)];
}

export function fieldOf(graph: Graph, key: string): Field {
  const field = graph.fields.get(key);
  if (field) return field;
  const known = [...graph.fields.keys()].slice(0, 20).join(", ") || "none";
  throw new MilepostError(
    "unknown_state_field",
    `Graph ${quote(graph.id)} has no state field ${quote(key)}. Its fields: ${known}.`,
  );
}

export function entriesOf(patch: Json | undefined): [string, Json][] {
  if (patch === undefined) return [];
  if (isObject(patch)) return Object.entries(patch as JsonObject);
  throw new MilepostError("invalid_state_value", `A patch is an object of state fields, not ${kindOf(patch)}.`);
}

export const toDelta = (graph: Graph, patch: Json | undefined): Delta =>
  entriesOf(patch).map(([key, value]) => toChange(fieldOf(graph, key), value));

export const toDefault = ({ key, default: value }: Field): Change =>
  value === undefined ? [key, "unset", null] : [key, "set", value];

export const isRequired = (field: Field): boolean => field.default === undefined && !field.optional;

/** A delta as a user would have written it. */
export const toPatch = (delta: Delta): JsonObject =>
  Object.fromEntries(delta.map(([key, op, value]) => [key, op === "reset" ? { $reset: value } : value]));
