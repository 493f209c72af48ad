/** The fields by which a run can be found. */
import { defined, own, textSize } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Graph } from "../../graph/model/graph.ts";
import { valueAt } from "./cursors.ts";
import type { FindBy, Found, Run } from "./run.ts";

export const findByOf = ({ spec: { key, lookup } }: Graph): FindBy | undefined =>
  key === undefined && !lookup?.length ? undefined : defined({ key, lookup });

const isLabel = (value: unknown): value is string | number => typeof value === "string" || typeof value === "number";

export function foundFields({ findBy: { key, lookup = [] } = {}, root }: Run): Found["fields"] {
  const values = (key === undefined ? lookup : [key, ...lookup]).map((name) => [name, valueAt(root, name)]);
  return Object.fromEntries(values.filter(([, value]) => isLabel(value)));
}

/** The value of the run's `key` field, as text. */
export function keyOf({ findBy, root }: Run): string | undefined {
  const value = findBy?.key === undefined ? undefined : valueAt(root, findBy.key);
  return isLabel(value) ? String(value) : undefined;
}

/** Once an entry is complete. */
export function noteFound(run: Run, isFirst: boolean): void {
  const { seq, found = { fields: {}, changes: [], keys: [], began: isFirst ? seq : undefined } } = run;
  const [fields, value] = [foundFields(run), keyOf(run)];
  const names = Object.keys({ ...found.fields, ...fields });
  const changed = names.filter((name) => own(fields, name) !== own(found.fields, name));
  const changes = [...new Map([...found.changes, ...changed.map((name) => [name, seq] as const)])];
  const keys = value === found.keys.at(-1)?.value ? found.keys : [...found.keys, { value, seq }];
  run.found = { ...found, fields, changes, keys };
}

/** What all spellings of a text have in common. The way through capitals also joins ß with ss, and ς with σ. */
export const foldCase = (value: string | number): string =>
  String(value).normalize("NFD").toLowerCase().toUpperCase().toLowerCase();

const SHOWN_CHARACTERS = 200;

export function clipped(text: string): string {
  const shown = [...text.slice(0, 2 * SHOWN_CHARACTERS)].slice(0, SHOWN_CHARACTERS).join("");
  return shown.length < text.length ? `${shown}…` : text;
}

/** The fields as lists show them: the key whole, and other texts clipped. */
export function listedFields(run: Run): Found["fields"] | undefined {
  if (!run.findBy) return undefined;
  const isWhole = (name: string, text: string): boolean =>
    name === run.findBy?.key && textSize(text) <= LIMITS.keyBytes;
  const shown = Object.entries(foundFields(run)).map(([name, value]) => [
    name,
    typeof value === "number" || isWhole(name, value) ? value : clipped(value),
  ]);
  return Object.fromEntries(shown);
}

/** Whether a field that a list shows like this can equal the folded text. */
export function mayEqual(shown: string | number, folded: string): boolean {
  const text = foldCase(shown);
  return text === folded || (text.endsWith("…") && folded.length > SHOWN_CHARACTERS);
}
