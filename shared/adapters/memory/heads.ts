import { defined } from "../../base/json.ts";
import type { Head, Heads, Listing, LookupRow, Posting } from "../../engine/ports/store.ts";
import { byStart, entryIn, type ListRow, listName, type MemoryLists } from "./lists.ts";

function entriesOf(runId: string, listing: Listing): (readonly [string, ListRow])[] {
  const { graph, status, createdAt, since, owner, asking } = listing;
  const start = { runId, at: createdAt, graph };
  const entries = since === undefined ? byStart(start) : [];
  entries.push([listName("status", status, undefined), { ...start, at: since ?? createdAt }]);
  if (owner !== undefined) entries.push([listName("status", status, owner), { runId, at: since ?? createdAt }]);
  if (asking) entries.push([listName("asking"), start]);
  return entries;
}

function namesOf({ statuses, owner, asking, term, graph }: Parameters<Heads["list"]>[0]): string[] {
  if (statuses) return statuses.map((status) => listName("status", status, owner));
  if (asking) return [listName("asking")];
  return [term === undefined ? listName("graph", graph) : listName("term", term)];
}

const POSTING = "posting ";
const postingItem = ({ interruptId, approver }: Pick<Posting, "interruptId" | "approver">): string =>
  POSTING + JSON.stringify([interruptId, approver]);

export function memoryHeads(lists: MemoryLists, dueBoxes: (time: number) => string[]): Heads {
  const heads = new Map<string, Head>();
  const dueTimes = new Map<string, number>();
  const lookups = new Map<string, Map<string, LookupRow>>();

  function replace(runId: string, head: Head | undefined): void {
    lists.set(runId, "head", head?.listing ? entriesOf(runId, head.listing) : []);
    if (head?.dueAt === undefined) dueTimes.delete(runId);
    else dueTimes.set(runId, head.dueAt);
    if (head) heads.set(runId, head);
    else heads.delete(runId);
  }

  function removeLookups(runId: string): void {
    for (const name of lookups.get(runId)?.keys() ?? []) lists.set(runId, `lookup ${name}`, []);
    lookups.delete(runId);
  }

  return {
    async mark(head) {
      const stored = heads.get(head.runId);
      if (!stored || stored.mark < head.mark)
        replace(head.runId, {
          ...head,
          settled: stored?.settled ?? 0,
          ...(stored?.sweeps !== undefined && { sweeps: stored.sweeps }),
          ...(stored?.behind && { behind: stored.behind }),
        });
    },
    async settle(head, unlessBehind) {
      const stored = heads.get(head.runId);
      if (!stored || stored.mark > head.mark || (unlessBehind && stored.behind)) return false;
      replace(head.runId, head);
      return true;
    },
    get: async (runId) => heads.get(runId),
    getAll: async (runIds) => [...new Set(runIds)].flatMap((runId) => heads.get(runId) ?? []),
    async *due(time) {
      const due = [...dueTimes].filter(([, dueAt]) => dueAt <= time);
      for (const [runId] of due.sort((a, b) => a[1] - b[1])) yield runId;
      yield* dueBoxes(time);
    },
    list: async (query) => lists.page(namesOf(query), query),
    withAlias: async (alias) =>
      lists.page([listName("alias", alias)], { limit: Infinity }).items.map(({ runId }) => runId),
    async setFields(runId, seq, fields) {
      const head = heads.get(runId);
      if (head?.listing && head.mark <= seq)
        heads.set(runId, { ...head, listing: defined({ ...head.listing, fields }) });
    },
    async putLookup(row) {
      const { runId, name, term, graph, createdAt, seq } = row;
      const rows = entryIn(lookups, runId, () => new Map<string, LookupRow>());
      const stored = rows.get(name);
      if (stored && (stored.createdAt - createdAt || stored.seq - seq) >= 0) return;
      rows.set(name, row);
      const listed = { runId, at: createdAt, graph };
      lists.set(runId, `lookup ${name}`, term === undefined ? [] : [[listName("term", term), listed]]);
    },
    removeLookups: async (runId) => removeLookups(runId),
    async post(posting) {
      const { runId, interruptId, approver, graph, createdAt: at } = posting;
      lists.set(runId, postingItem(posting), [[listName("inbox", approver), { runId, interruptId, graph, at }]]);
    },
    unpost: async (posting) => lists.set(posting.runId, postingItem(posting), []),
    async postings({ approver, ...query }) {
      const page = lists.page([listName("inbox", approver)], query);
      return { ...page, items: page.items.map(({ at, ...row }) => ({ ...row, approver, createdAt: at }) as Posting) };
    },
    async remove(runId) {
      for (const item of lists.itemsOf(runId)) if (item.startsWith(POSTING)) lists.set(runId, item, []);
      removeLookups(runId);
      replace(runId, undefined);
    },
  };
}
