/** The fields by which a run can be found. */
import { defined, isSame } from "../../base/json.ts";
import type { Graph } from "../../graph/model/graph.ts";
import { valueAt } from "./cursors.ts";
import type { FindBy, Found, Run } from "./run.ts";

export const findByOf = ({ spec: { key, lookup } }: Graph): FindBy | undefined =>
  key === undefined && !lookup?.length ? undefined : defined({ key, lookup });

export function foundFields({ findBy: { key, lookup = [] } = {}, root }: Run): Found["fields"] {
  const values = (key === undefined ? lookup : [key, ...lookup]).map((name) => [name, valueAt(root, name)]);
  return Object.fromEntries(values.filter(([, value]) => typeof value === "string" || typeof value === "number"));
}

/** Once an entry is complete. */
export function noteFound(run: Run): void {
  const fields = foundFields(run);
  if (!isSame(fields, run.found?.fields)) run.found = { fields, seq: run.seq };
}
