import { own, sha256 } from "../../../base/json.ts";
import { foldCase, listedFields } from "../../../run/model/finding.ts";
import type { BegunRun } from "../../../run/model/status.ts";
import type { Listing, LookupRow } from "../../ports/store.ts";
import type { Context } from "../context.ts";
import { claimKey, claimName } from "../keys.ts";
import type { OutboxKind } from "./kind.ts";

const hashOf = (text: string): string => sha256(JSON.stringify(text)).slice(0, 32);

export const valueTerm = (value: string | number): string => `value ${hashOf(foldCase(value))}`;
export const ownerTerm = (owner: string): string => `owner ${hashOf(owner)}`;

/** A row, the fields that lists show, which would otherwise wait until the head is settled, or a claim on a key. */
type Item =
  | LookupRow
  | { readonly runId: string; readonly seq: number; readonly fields: Listing["fields"] }
  | { readonly runId: string; readonly seq: number; readonly claim: string };

/** A run that a deploy has given a key takes it if it is free. If not, the run goes on without. */
function claimOwedBy({ id: runId, origin, found, ended }: BegunRun, seq: number): Item[] {
  const key = found?.keys.at(-1);
  if (ended || key?.value === undefined || key.seq !== seq || seq === found?.began) return [];
  return [{ runId, seq, claim: claimName(origin, key.value) }];
}

function deliverItem(context: Context, item: Item): Promise<unknown> {
  const { heads } = context.store;
  if ("claim" in item) return claimKey(context, item.claim, item.runId, item.seq);
  return "name" in item ? heads.putLookup(item) : heads.setFields(item.runId, item.seq, item.fields);
}

function rowsOwedBy(run: BegunRun, seq: number): Item[] {
  const { id: runId, origin, found } = run;
  if (!found) return [];
  const row = { runId, graph: origin.graph, createdAt: origin.createdAt, seq };
  const rows = found.changes
    .filter((change) => change[1] === seq)
    .map(([field]) => {
      const value = own(found.fields, field);
      return { ...row, name: hashOf(field), term: value === undefined ? value : valueTerm(value) };
    });
  if (seq !== found.began) return rows.length > 0 ? [...rows, { runId, seq: run.seq, fields: listedFields(run) }] : [];
  return origin.endUser === undefined ? rows : [...rows, { ...row, name: "owner", term: ownerTerm(origin.endUser) }];
}

/** The rows by which a run is found: one for each `key` or `lookup` field, and one for its owner. */
export const lookups: OutboxKind<Item> = {
  applies: (_, { found }) => found !== undefined,
  owedBy: (run, seq) => [...rowsOwedBy(run, seq), ...claimOwedBy(run, seq)],
  deliver: (context, items) => Promise.all(items.map((item) => deliverItem(context, item))),
  isPrompt: true,
};
