import { OrderedMap } from "@js-sdsl/ordered-map";
import type {
  AttemptItem,
  Attempts,
  Blobs,
  Head,
  Heads,
  Listing,
  LogId,
  Logs,
  PageQuery,
  Posting,
  Records,
  Slot,
  Store,
} from "../../engine/ports/store.ts";
import { topFolder, withCheckedKeys } from "../blobs/keys.ts";
import { pageOf, placeAt, placeOf } from "../page-token.ts";
import { memoryBoxes } from "./boxes.ts";

/** A store that lasts as long as its process, for tests and scripts. */
export function memoryStore(): Store {
  const { boxes, due } = memoryBoxes();
  return {
    logs: memoryLogs(),
    heads: memoryHeads(due),
    records: memoryRecords(),
    attempts: memoryAttempts(),
    boxes,
    blobs: withCheckedKeys(memoryBlobs()),
  };
}

function entryIn<Value>(map: Map<string, Value>, key: string, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

function memoryLogs(): Logs {
  const logs: Record<LogId["kind"], Map<string, OrderedMap<number, Slot>>> = { journal: new Map(), chunks: new Map() };
  const open = ({ kind, runId }: LogId) => entryIn(logs[kind], runId, () => new OrderedMap<number, Slot>());
  return {
    async append(log, slot) {
      const slots = open(log);
      if (slots.getElementByKey(slot.seq)) return false;
      slots.setElement(slot.seq, slot);
      return true;
    },
    overwrite: async (log, slot) => void open(log).setElement(slot.seq, slot),
    async read({ kind, runId }, from, limit = Number.POSITIVE_INFINITY) {
      const slots: Slot[] = [];
      const at = logs[kind].get(runId)?.lowerBound(from);
      for (; at?.isAccessible() && slots.length < limit; at.next()) slots.push(at.pointer[1]);
      return { slots, more: at?.isAccessible() === true };
    },
    async last({ kind, runId }, from = 0) {
      const [seq = -1, slot] = logs[kind].get(runId)?.back() ?? [];
      return seq >= from ? slot : undefined;
    },
    async erase({ kind, runId }, before) {
      const slots = logs[kind].get(runId);
      while (slots && (slots.front()?.[0] ?? before) < before) slots.eraseElementByIterator(slots.begin());
      if (slots?.empty()) logs[kind].delete(runId);
    },
  };
}

const newestFirst = <Row>(): OrderedMap<string, Row> => new OrderedMap([], (a, b) => Number(a < b) - Number(a > b));

function pageIn<Row>(rows: OrderedMap<string, Row>, { cursor, limit }: PageQuery, wanted: (row: Row) => boolean) {
  const found: [string, Row][] = [];
  const place = placeAt(cursor);
  const at = place === undefined ? rows.begin() : rows.upperBound(place);
  for (; at.isAccessible() && found.length <= limit; at.next()) {
    if (wanted(at.pointer[1])) found.push([at.pointer[0], at.pointer[1]]);
  }
  return pageOf(found, limit);
}

function memoryHeads(dueBoxes: (time: number) => string[]): Heads {
  const heads = new Map<string, Head>();
  const dueTimes = new Map<string, number>();
  const listed = newestFirst<Listing & { runId: string }>();
  const inboxes = new Map<string, OrderedMap<string, Posting>>();
  const postingsByRun = new Map<string, Map<string, Posting>>();
  const keyOf = (posting: Pick<Posting, "interruptId" | "approver">) =>
    JSON.stringify([posting.interruptId, posting.approver]);

  function replace(runId: string, head: Head | undefined): void {
    const before = heads.get(runId)?.listing;
    const listing = head?.listing;
    if (before && before.createdAt !== listing?.createdAt) listed.eraseElementByKey(placeOf(before.createdAt, runId));
    if (listing) listed.setElement(placeOf(listing.createdAt, runId), { ...listing, runId });
    if (head?.dueAt === undefined) dueTimes.delete(runId);
    else dueTimes.set(runId, head.dueAt);
    if (head) heads.set(runId, head);
    else heads.delete(runId);
  }

  function unpost(which: Pick<Posting, "runId" | "interruptId" | "approver">): void {
    const postings = postingsByRun.get(which.runId);
    const posting = postings?.get(keyOf(which));
    if (!postings || !posting) return;
    postings.delete(keyOf(which));
    inboxes.get(which.approver)?.eraseElementByKey(placeOf(posting.createdAt, which.runId, which.interruptId));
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
    async *due(time) {
      const due = [...dueTimes].filter(([, dueAt]) => dueAt <= time);
      for (const [runId] of due.sort((a, b) => a[1] - b[1])) yield runId;
      yield* dueBoxes(time);
    },
    async list({ graph, statuses, asking, cursor, limit }) {
      const wanted = (row: Listing) =>
        (graph === undefined || row.graph === graph) &&
        (!statuses || statuses.includes(row.status)) &&
        (!asking || row.asking);
      return pageIn(listed, { cursor, limit }, wanted);
    },
    async post(posting) {
      unpost(posting);
      entryIn(postingsByRun, posting.runId, () => new Map()).set(keyOf(posting), posting);
      const inbox = entryIn(inboxes, posting.approver, newestFirst<Posting>);
      inbox.setElement(placeOf(posting.createdAt, posting.runId, posting.interruptId), posting);
    },
    unpost: async (posting) => unpost(posting),
    postings: async ({ approver, graph, ...page }) =>
      pageIn(inboxes.get(approver) ?? newestFirst(), page, (row) => graph === undefined || row.graph === graph),
    async remove(runId) {
      for (const posting of postingsByRun.get(runId)?.values() ?? []) unpost(posting);
      postingsByRun.delete(runId);
      replace(runId, undefined);
    },
  };
}

function memoryRecords(): Records {
  const records = new Map<string, string>();
  return {
    get: async (key) => records.get(key),
    put: async (key, value) => void records.set(key, value),
    async swap(key, before, after) {
      if (records.get(key) !== before) return false;
      if (after === undefined) records.delete(key);
      else records.set(key, after);
      return true;
    },
    delete: async (key) => void records.delete(key),
  };
}

function memoryAttempts(): Attempts {
  const runs = new Map<string, Map<string, AttemptItem>>();
  return {
    get: async (runId, key) => runs.get(runId)?.get(key),
    async put(runId, key, item, creates) {
      const stored = runs.get(runId)?.get(key);
      const isAllowed = stored ? !stored.isFinal || (item.isFinal && stored.body === item.body) : creates;
      if (isAllowed) entryIn(runs, runId, () => new Map()).set(key, item);
      return isAllowed;
    },
    erase: async (runId) => void runs.delete(runId),
  };
}

function memoryBlobs(): Blobs {
  const folders = new Map<string, Map<string, string>>();
  return {
    put: async (key, body) => void entryIn(folders, topFolder(key), () => new Map()).set(key, body),
    get: async (key) => folders.get(topFolder(key))?.get(key),
    async erase(folder) {
      const blobs = folders.get(topFolder(folder));
      for (const key of blobs?.keys() ?? []) if (key.startsWith(`${folder}/`)) blobs?.delete(key);
      if (blobs?.size === 0) folders.delete(topFolder(folder));
    },
  };
}
