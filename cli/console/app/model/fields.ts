/** Turns a JSON Schema into form fields, and what was typed into a value. The API checks the value. */
import { MilepostError, messageOf } from "../../../../shared/graph/errors.ts";
import type { Json, JsonObject } from "../../../../shared/graph/json.ts";
import type { FieldSpec, FieldType, GraphSpec, JsonSchema } from "../../../../shared/graph/spec.ts";

export interface FormField {
  /** The control's name: never the user's own text, which could shadow a property of the form. */
  readonly name: string;
  readonly key: string;
  readonly label: string;
  readonly kind: "text" | "number" | "choice" | "group" | "json";
  readonly required: boolean;
  readonly nullable: boolean;
  readonly schema: JsonSchema;
  readonly choices: readonly Json[];
  readonly fields: readonly FormField[];
}

const DEEPEST_GROUP = 3;

function kindOf(schema: JsonSchema, depth: number): FormField["kind"] {
  if (schema.type === "string") return "text";
  if (schema.type === "number" || schema.type === "integer") return "number";
  return Object.keys(schema.properties ?? {}).length > 0 && depth < DEEPEST_GROUP ? "group" : "json";
}

export function fieldOf(given: JsonSchema, key: string, required: boolean, name = "value", depth = 0): FormField {
  const { type: types, ...untyped } = given;
  const options = (
    Array.isArray(types) ? types.map((type) => ({ type })) : (given.anyOf ?? given.oneOf ?? [])
  ) as JsonSchema[];
  const real = options.filter(({ type }) => type !== "null");
  const schema = real.length === 1 ? { type: types ?? null, ...real[0], ...untyped } : given;
  const constants = real.length > 0 && real.every((each) => each.const !== undefined) && real.map((each) => each.const);
  const choices = (schema.enum || constants || (schema.type === "boolean" ? [true, false] : [])) as Json[];
  const kind = choices.length > 0 ? "choice" : kindOf(schema, depth);
  const properties = Object.entries(kind === "group" ? (schema.properties as Record<string, JsonSchema>) : {});
  const fields = properties.map(([child, inner], index) => {
    const isNeeded = required && ((schema.required ?? []) as string[]).includes(child) && inner.default === undefined;
    return fieldOf(inner, child, isNeeded, `${name}.${index}`, depth + 1);
  });
  const label = typeof schema.title === "string" ? schema.title : key;
  return { name, key, label, kind, required, nullable: real.length < options.length, schema, choices, fields };
}

const TYPES: Record<FieldType, JsonSchema> = {
  any: {},
  atom: { type: "string" },
  string: { type: "string" },
  integer: { type: "integer" },
  number: { type: "number" },
  boolean: { type: "boolean" },
  list: { type: "array" },
  dict: { type: "object" },
};

export const schemaOf = (field: FieldSpec): JsonSchema =>
  ({ ...TYPES[field.type], ...(field.reducer !== "append" && field.schema), default: field.default }) as JsonSchema;

export function inputSchema({ schema }: GraphSpec): JsonSchema {
  const needed = schema.filter((field) => (field.reducer ?? "replace") === "replace" && !field.optional);
  return {
    type: "object",
    properties: Object.fromEntries(schema.map((field) => [field.key, schemaOf(field)])),
    required: needed.map(({ key }) => key),
  };
}

export function parseJson(label: string, text: string): Json | undefined {
  try {
    return text.trim() === "" ? undefined : JSON.parse(text.trim());
  } catch (error) {
    const message = `${label} is not JSON: ${messageOf(error)}. Text goes in double quotes, such as "yes".`;
    throw new MilepostError("invalid_request", message);
  }
}

/** A blank field is left out, so that its default holds. */
export function readField(field: FormField, form: FormData): Json | undefined {
  if (field.kind === "group") {
    const entries = field.fields.map((each) => [each.key, readField(each, form)]);
    const given = entries.filter(([, value]) => value !== undefined);
    return given.length > 0 || field.required ? (Object.fromEntries(given) as JsonObject) : undefined;
  }
  const text = String(form.get(field.name) ?? "");
  if (text === "") return !field.required ? undefined : field.nullable ? null : field.kind === "text" ? "" : undefined;
  if (field.kind === "choice") return field.choices[Number(text)];
  if (field.kind === "number") return Number(text);
  return field.kind === "text" ? text : parseJson(field.label, text);
}
