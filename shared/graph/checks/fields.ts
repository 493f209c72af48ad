import { messageOf, quote } from "../../base/errors.ts";
import type { Issues } from "../../base/issues.ts";
import { deepFreeze, fingerprint, type Json, type JsonSchema, own } from "../../base/json.ts";
import type { Field, FieldTyping, Registry, Typings, Validator } from "../model/graph.ts";
import { isRequired } from "../model/patch.ts";
import type { FieldSpec, FieldType, Reducer } from "../model/spec.ts";
import { checkValue } from "../model/values.ts";
import { validateSchema } from "../schema/validate-schema.ts";
import { validateValue } from "../schema/validate-value.ts";
import { type CompileContext, itemsOf, type PartialSpec } from "./context.ts";

const REDUCES: Partial<Record<Reducer, { types: readonly FieldType[]; empty: Json }>> = {
  append: { types: ["list", "any"], empty: [] },
  sum: { types: ["integer", "number", "any"], empty: 0 },
};

export const schemaValidator =
  (schema: JsonSchema): Validator =>
  (value, path) => {
    validateValue(schema, value, path, "invalid_state_value");
    return value;
  };

function toField(
  spec: FieldSpec,
  path: string,
  registry: Registry,
  issues: Issues,
  typing?: FieldTyping,
): Field | undefined {
  const { key, type, reducer = "replace", schema } = spec;
  const rule = REDUCES[reducer];
  if (rule && !rule.types.includes(type)) {
    const message = `Reducer "${reducer}" needs the type ${rule.types.join(" or ")}, but ${quote(key)} is ${type}.`;
    issues.add("unsupported_reducer", `${path}.reducer`, message);
    return undefined;
  }
  const usable = schema && validateSchema(schema, `${path}.schema`, issues);
  const custom = own(registry.validators, key);
  const validate = custom ?? (usable ? schemaValidator(schema) : undefined);
  const checks = typing ?? (validate && { validate, identity: custom ?? fingerprint(schema) });
  const initial = deepFreeze(spec.default === undefined ? rule?.empty : spec.default);
  const field = { ...spec, reducer, ...(initial !== undefined && { default: initial }), ...checks };
  try {
    if (spec.default !== undefined) checkValue(field, spec.default);
  } catch (error) {
    issues.add("invalid_state_value", `${path}.default`, messageOf(error));
  }
  return Object.freeze(field);
}

export function readFields(
  spec: PartialSpec,
  registry: Registry,
  issues: Issues,
  typings?: Typings["fields"],
): CompileContext["fields"] {
  const fields = new Map<string, Field | undefined>();
  for (const [field, path] of itemsOf(spec.schema, "schema")) {
    if (field.key === undefined) continue;
    if (fields.has(field.key)) {
      issues.add("duplicate_state_field", `${path}.key`, `Field ${quote(field.key)} is declared twice. Remove one.`);
    }
    const sound = !issues.at(`${path}.type`, `${path}.reducer`, `${path}.default`, `${path}.optional`);
    const built = sound ? toField(field as FieldSpec, path, registry, issues, typings?.get(field.key)) : undefined;
    if (!fields.has(field.key)) fields.set(field.key, built);
  }
  return fields;
}

type Use = readonly [needs: string, fits: (field: Field) => boolean];

const typed = (field: Field, ...types: FieldType[]): boolean => field.type === "any" || types.includes(field.type);
const receives = (field: Field): boolean => field.reducer === "replace" && !isRequired(field);

const USES = {
  shown: ["a field", () => true],
  answer: ["a replace field that is optional or has a default", receives],
  approver: [
    "a replace field for a string that is optional or has a default",
    (f) => receives(f) && typed(f, "string", "atom"),
  ],
  approvers: [
    "a field that holds a name or a list of names",
    (f) => f.reducer !== "sum" && typed(f, "string", "atom", "list"),
  ],
  verdict: ["a boolean field", (f) => typed(f, "boolean")],
  results: [
    "a list field that is optional or has a default",
    (f) => f.reducer !== "sum" && !isRequired(f) && typed(f, "list"),
  ],
  list: ["a list field", (f) => f.reducer !== "sum" && typed(f, "list")],
  time: ["a number or string field", (f) => f.reducer !== "append" && typed(f, "integer", "number", "string", "atom")],
  replaced: ["a replace field", (f) => f.reducer === "replace"],
  childState: [
    "a field for an object, or an append field",
    (f) => f.reducer === "append" || (f.reducer === "replace" && typed(f, "dict")),
  ],
  childId: [
    "a field for a string, or an append field",
    (f) => f.reducer === "append" || (f.reducer === "replace" && typed(f, "string", "atom")),
  ],
  label: [
    "a replace field that holds a string or a number",
    (f) => f.reducer === "replace" && typed(f, "string", "atom", "integer", "number"),
  ],
  total: ["a sum field", (f) => f.reducer === "sum"],
} as const satisfies Record<string, Use>;

/** Checks that `key` names a field that suits its use. */
export function checkFieldUse(
  { fields, issues }: CompileContext,
  key: string | undefined,
  path: string,
  use: keyof typeof USES,
): void {
  if (key === undefined || issues.at("schema")) return;
  const field = fields.get(key);
  const [needs, fits] = USES[use];
  if (!fields.has(key)) {
    issues.add(
      "unknown_state_field",
      path,
      `There is no field ${quote(key)}.${issues.suggest(key, () => fields.keys())}`,
    );
  } else if (field && !fits(field)) {
    const found = `${isRequired(field) ? "required, with" : "of"} type ${field.type} and reducer ${field.reducer}`;
    issues.add("unsuitable_field", path, `This needs ${needs}, but ${quote(key)} is ${found}.`);
  }
}
