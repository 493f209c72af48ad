import { pathText } from "../../base/json.ts";
import { type CompileContext, itemsOf } from "../checks/context.ts";
import { checkFieldUse } from "../checks/fields.ts";

export function checkEndUsers(context: CompileContext): void {
  const { spec, issues } = context;
  if (!spec.endUsers) return;
  const { read, claims = {} } = spec.endUsers;
  if (!spec.input && !issues.at("input")) {
    const message = "A graph with endUsers needs an input list, which says what they may set. It may be empty.";
    issues.add("conflicting_options", "endUsers", message);
  }
  for (const [key, path] of itemsOf(read, "endUsers.read")) checkFieldUse(context, key, path, "shown");
  for (const key of Object.keys(claims)) checkFieldUse(context, key, pathText("endUsers.claims", [key]), "shown");
}
