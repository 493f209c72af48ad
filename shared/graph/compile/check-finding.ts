import { type CompileContext, itemsOf } from "../checks/context.ts";
import { checkFieldUse } from "../checks/fields.ts";

/** Checks a graph's `key` and `lookup`. */
export function checkFinding(context: CompileContext): void {
  const { spec } = context;
  checkFieldUse(context, spec.key, "key", "label");
  for (const [key, path] of itemsOf(spec.lookup, "lookup")) checkFieldUse(context, key, path, "label");
}
