import type * as z from "zod";
import { MilepostError, messageOf, quote } from "../../base/errors.ts";
import type { Issues } from "../../base/issues.ts";
import { isObject, type Json, own, pathText, toJson } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import type { PartialSpec } from "../checks/context.ts";
import { POOL_FOR_CHILD } from "../kinds/child.ts";
import { specSchema } from "./spec-schema.ts";

type Path = readonly PropertyKey[];

function codeAt([section, , key]: Path): string {
  if (section === "limits") return "invalid_limits";
  const codes = { type: "unsupported_state_type", reducer: "unsupported_reducer", default: "invalid_state_value" };
  return (section === "schema" && own(codes, String(key))) || "invalid_spec";
}

/** Copies as much of a value as is JSON, down to the single keys of a node, edge or field. */
function copy(value: unknown, path: Path, issues: Issues): unknown {
  try {
    return toJson(value, pathText("", path) || "spec");
  } catch (error) {
    const code = error instanceof MilepostError ? error.code : undefined;
    if (!code || code === "too_large") throw error;
    if (path.length < 3 && Array.isArray(value)) {
      return Array.from(value, (item, index) => copy(item, [...path, index], issues));
    }
    if (path.length < 3 && isObject(value)) {
      const entries = Object.entries(value).filter(([, item]) => item !== undefined);
      const parts = Object.fromEntries(entries.map(([key, item]) => [key, copy(item, [...path, key], issues)]));
      // With every part sound, the fault is the object itself: a Map, say.
      if (entries.length > 0 && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? {}) === null) return parts;
    }
    issues.add(code === "too_deep" ? code : codeAt(path), pathText("", path), messageOf(error));
    return undefined;
  }
}

const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce((value, key) => own(value as Record<string, unknown>, String(key)), root);

function describe(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (Array.isArray(value)) return `a list of ${value.length}`;
  return isObject(value) ? "an object" : String(value);
}

function report(fault: z.core.$ZodIssue, spec: unknown, issues: Issues): void {
  const path = pathText("", fault.path);
  if (fault.code === "unrecognized_keys") {
    for (const key of fault.keys) {
      const isChildsPool = key === "pool" && valueAt(spec, [...fault.path, "kind"]) === "child";
      const hint = isChildsPool ? ` ${POOL_FOR_CHILD}` : issues.suggest(key, () => fault.message.split(" "));
      issues.add("unknown_key", pathText(path, [key]), `There is no key ${quote(key)} here.${hint}`);
    }
  } else if (!issues.at(path)) {
    const value = valueAt(spec, fault.path);
    const found = value === undefined ? "This is required" : `Found ${describe(value)}`;
    issues.add(codeAt(fault.path), path, `${found}. ${fault.message.replace(/\.?$/, ".")}`);
  }
}

function prune(fault: z.core.$ZodIssue, spec: unknown): void {
  const parent = valueAt(spec, fault.path.slice(0, -1));
  const key = fault.path.at(-1);
  if (fault.code === "unrecognized_keys" && isObject(valueAt(spec, fault.path))) {
    for (const stray of fault.keys) Reflect.deleteProperty(valueAt(spec, fault.path) as object, stray);
  } else if (key === "kind" && isObject(parent)) {
    // The other keys went unchecked, since the kind decides what they are.
    for (const [other, value] of Object.entries(parent)) {
      if (!(["name", "from"].includes(other) && typeof value === "string")) delete parent[other];
    }
  } else if (parent && key !== undefined) Reflect.deleteProperty(parent as object, key);
}

/** Zod says only that no form of `branches` fits. The faults are those of the form that has the right kind of value. */
function inBranches(fault: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (fault.code !== "invalid_union" || !fault.path.slice(-2).includes("branches")) return [fault];
  const meant = fault.errors.find(
    (faults) => !faults.some(({ code, path }) => code === "invalid_type" && path.length === 0),
  );
  return meant?.flatMap((inner) => inBranches({ ...inner, path: [...fault.path, ...inner.path] })) ?? [fault];
}

/** Zod's issue does not list the keys that are allowed, so they travel in its message. */
const allowedKeys: z.core.$ZodErrorMap = (fault) =>
  fault.code === "unrecognized_keys" ? Object.keys((fault.inst as z.ZodObject).shape).join(" ") : undefined;

/** Entries in all the lists of one spec. Each malformed one costs far more to report than its two bytes to send. */
const MAX_SPEC_ENTRIES = 100_000;

function entriesIn(part: unknown): number {
  const lists = isObject(part)
    ? Object.entries(part).filter(([key, value]) => key !== "default" && Array.isArray(value))
    : [];
  const named = isObject(part) && isObject(part.branches) ? Object.values(part.branches) : [];
  return [...lists.flatMap(([, list]) => list), ...named].reduce<number>(
    (count, item) => count + 1 + entriesIn(item),
    0,
  );
}

/** Makes a private copy of a spec and checks its structure. It throws if there is nothing more to check. */
export function parseSpec(input: unknown, issues: Issues): PartialSpec {
  try {
    const spec = copy(input, [], issues) as Json | undefined;
    const nodes = valueAt(spec, ["nodes"]);
    if (Array.isArray(nodes) && nodes.length > LIMITS.nodes) {
      issues.add("too_many_nodes", "nodes", `There are ${nodes.length} nodes; the limit is ${LIMITS.nodes}.`);
    } else if (entriesIn(spec) > MAX_SPEC_ENTRIES) {
      issues.add("too_large", "", `The spec's lists hold more than the limit of ${MAX_SPEC_ENTRIES} entries in all.`);
    } else {
      // Generating a parser costs more than the one parse that it would speed up.
      const faults =
        specSchema().safeParse(spec, { jitless: true, error: allowedKeys }).error?.issues.flatMap(inBranches) ?? [];
      for (const fault of faults) report(fault, spec, issues);
      for (const fault of faults) prune(fault, spec);
      if (isObject(spec)) return spec as PartialSpec;
    }
  } catch (error) {
    if (error instanceof MilepostError) issues.add(error.code, "", error.message);
    // Zod overflows the stack when it gathers a vast number of faults.
    else if (error instanceof RangeError) issues.add("invalid_spec", "", "The spec has too many faults to list.");
    else issues.add("invalid_spec", "", `The spec cannot be read: ${messageOf(error)}`);
  }
  throw issues.refusal(undefined);
}
