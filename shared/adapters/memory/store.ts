import { OrderedMap } from "@js-sdsl/ordered-map";
import type { AttemptItem, Attempts, Blobs, LogId, Logs, Records, Slot, Store } from "../../engine/ports/store.ts";
import { topFolder, withCheckedKeys } from "../blobs/keys.ts";
import { memoryBoxes } from "./boxes.ts";
import { memoryHeads } from "./heads.ts";
import { entryIn, MemoryLists } from "./lists.ts";

/** A store that lasts as long as its process, for tests and scripts. */
export function memoryStore(): Store {
  const { boxes, due } = memoryBoxes();
  const lists = new MemoryLists();
  return {
    logs: memoryLogs(lists),
    heads: memoryHeads(lists, due),
    records: memoryRecords(),
    attempts: memoryAttempts(),
    boxes,
    blobs: withCheckedKeys(memoryBlobs()),
  };
}

function memoryLogs(lists: MemoryLists): Logs {
  const logs: Record<LogId["kind"], Map<string, OrderedMap<number, Slot>>> = { journal: new Map(), chunks: new Map() };
  const open = ({ kind, runId }: LogId) => entryIn(logs[kind], runId, () => new OrderedMap<number, Slot>());
  const unlist = (runId: string, slot?: Slot): void => slot?.begins && lists.begin(runId, slot.seq, undefined);
  return {
    async append(log, slot) {
      const slots = open(log);
      if (slots.getElementByKey(slot.seq)) return false;
      slots.setElement(slot.seq, slot);
      if (slot.begins) lists.begin(log.runId, slot.seq, slot.begins);
      return true;
    },
    async overwrite(log, slot) {
      unlist(log.runId, open(log).getElementByKey(slot.seq));
      open(log).setElement(slot.seq, slot);
    },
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
      while (slots && (slots.front()?.[0] ?? before) < before) {
        unlist(runId, slots.front()?.[1]);
        slots.eraseElementByIterator(slots.begin());
      }
      if (slots?.empty()) logs[kind].delete(runId);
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
