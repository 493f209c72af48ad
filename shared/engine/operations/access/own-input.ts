/** The input of an end user's start: what they sent, and the fields that their token sets. */
import { MilepostError, quote } from "../../../base/errors.ts";
import { own } from "../../../base/json.ts";
import type { Field } from "../../../graph/model/graph.ts";
import { entriesOf, toChange } from "../../../graph/model/patch.ts";
import type { Caller } from "../../../run/model/public-types.ts";
import type { OpenGraph } from "./end-user.ts";
import { tell } from "./refusals.ts";

type Claims = NonNullable<Caller["claims"]>;

/** API Gateway gives every claim as text, so the field's type says what it stands for. */
function converted({ type }: Field, text: string): unknown {
  if ((type === "number" || type === "integer") && /^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text)) return Number(text);
  return type === "boolean" && (text === "true" || text === "false") ? text === "true" : text;
}

function claimed(field: Field, claims: Claims, name: string): unknown {
  const value = own(claims, name);
  if (value === undefined || value === "" || typeof value === "object")
    throw tell("forbidden", `This graph needs a token with the claim ${quote(name)}. Sign in with one that has it.`);
  // Anyone can claim an address that the issuer has not verified.
  if (String(own(claims, `${name}_verified`)) === "false")
    throw tell("forbidden", `The token's claim ${quote(name)} is not verified. Verify it, and sign in again.`);
  return converted(field, String(value));
}

/** The type's own words could list the other tenants. */
function takes(field: Field, value: unknown): boolean {
  try {
    toChange(field, value, "input");
    return true;
  } catch (error) {
    if (error instanceof MilepostError) return false;
    throw error;
  }
}

/** With no `claims`, the caller is a backend, which gives the claimed fields in the input. */
export function ownInput({ graph, claims: named = {} }: OpenGraph, claims: Claims | undefined, given: unknown): object {
  const input = new Map(entriesOf(given, "input"));
  const listed = (graph.spec.input ?? []).filter((key) => !Object.hasOwn(named, key));
  for (const key of input.keys()) {
    if (listed.includes(key) || (!claims && Object.hasOwn(named, key))) continue;
    const message = `An end user's input may not set ${quote(key)}. It takes: ${listed.join(", ") || "none"}. Those are the graph's input list, less its claims.`;
    throw tell("unknown_state_field", message);
  }
  for (const [key, name] of Object.entries(named)) {
    const field = graph.fields.get(key) as Field;
    if (claims) input.set(key, claimed(field, claims, name));
    if (!input.has(key) || takes(field, input.get(key))) continue;
    const message = `The graph does not take this value for the claim ${quote(name)}.`;
    throw tell(claims ? "forbidden" : "invalid_state_value", message);
  }
  return Object.fromEntries(input);
}
