/** Where runs are kept. */
import type { RunStatus, RunSummary } from "../../run/model/public-types.ts";
import type { Boxes } from "./boxes.ts";

/** A run has two logs: its journal, and the chunks that its nodes emit. */
export interface LogId {
  readonly runId: string;
  readonly kind: "journal" | "chunks";
}

/** One slot of a log. Entries count from 1; slot 0 of a journal holds its snapshot. */
export interface Slot {
  readonly seq: number;
  readonly format: number;
  /** Random for each append, so that a write retried after a lost reply recognises itself. */
  readonly writer: string;
  /** How many events, or chunks, the slots before this one hold. */
  readonly offset: number;
  /** The latest entry up to this one that may have stopped an attempt, so that a running node can skip the rest. */
  readonly stop?: number;
  /** JSON of at most `INLINE_BYTES`, or a pointer to a blob. */
  readonly body: string;
  /** On a run's first entry. While the slot holds that, the run is in the lists by start. Reads may leave it out. */
  readonly begins?: Beginning;
}

export interface Beginning {
  readonly graph: string;
  readonly at: number;
  /** Another spelling of the run's id, for `Heads.withAlias`. */
  readonly alias?: string;
}

/** Slots in rising order. With `more`, there is at least one, and others may follow. */
export interface SlotPage {
  readonly slots: readonly Slot[];
  readonly more: boolean;
}

/** Every read is strongly consistent. */
export interface Logs {
  /** Writes the slot if it is empty, and says whether it was. After a throw the write may or may not have landed. */
  append(log: LogId, slot: Slot): Promise<boolean>;
  /** For snapshots and erasure only. */
  overwrite(log: LogId, slot: Slot): Promise<void>;
  read(log: LogId, from: number, limit?: number): Promise<SlotPage>;
  /** The highest slot, if it is at least `from`. */
  last(log: LogId, from?: number): Promise<Slot | undefined>;
  /** Removes the slots below `before`. The lowest two go first, and the highest last. */
  erase(log: LogId, before: number): Promise<void>;
}

export interface Listing extends Pick<RunSummary, "owner" | "fields" | "error"> {
  readonly graph: string;
  readonly status: RunStatus;
  readonly createdAt: number;
  readonly updatedAt: number;
  /** When it got its status. A run that began in format 1 has none: its head puts it in every list, by its start. */
  readonly since?: number;
  /** Whether an interrupt is open. */
  readonly asking: boolean;
  /** The shape that names its `fields`. Only where it has an owner, who may see fewer of them on an older one. */
  readonly shape?: string;
}

/** A hint about a run, for lists and the sweeper. The journal is the truth. */
export interface Head {
  readonly runId: string;
  /** The highest slot that anyone has been about to write, or has settled. */
  readonly mark: number;
  /** The slot at the last `settle`, or 0. */
  readonly settled: number;
  /** For each kind in the outbox that is not delivered as far as `settled`: the slot up to which it is. */
  readonly behind?: Readonly<Record<string, number>>;
  /** How many sweeps in a row have found the run in need of a wake at `settled`. */
  readonly sweeps?: number;
  readonly dueAt?: number;
  /** Absent while the run is in no list. */
  readonly listing?: Listing;
}

/** A row in one approver's inbox. */
export interface Posting {
  readonly runId: string;
  readonly interruptId: string;
  readonly approver: string;
  readonly graph: string;
  readonly createdAt: number;
}

/** `cursor` is an opaque URL-safe string, absent on the last page. A bad one is an `invalid_request`. */
export interface Page<Item> {
  readonly items: readonly Item[];
  /** For each item, the cursor that goes on after it. */
  readonly cursors: readonly string[];
  readonly cursor?: string;
}

export interface PageQuery {
  readonly graph?: string;
  readonly cursor?: string;
  readonly limit: number;
}

/** A run has one of these for each field by which it can be found, and one for its owner. */
export interface LookupRow {
  readonly runId: string;
  readonly name: string;
  /** What it is found under. With none, the row only keeps an earlier one from coming back. */
  readonly term?: string;
  readonly graph: string;
  readonly createdAt: number;
  /** The entry that gave it this term. */
  readonly seq: number;
}

/** One list. With none of these keys it has every run, by its start. */
export type ListName =
  /** By when they got their status. */
  | { readonly statuses: readonly RunStatus[]; readonly owner?: string; readonly asking?: never; readonly term?: never }
  /** By start: the runs that have an open interrupt, or a lookup row with this term. */
  | { readonly asking?: true; readonly term?: string; readonly statuses?: never; readonly owner?: never };

export interface Listed {
  readonly runId: string;
  /** The time that orders the list. */
  readonly at: number;
  /** An owner's list by status does not know it, and is not filtered by it. */
  readonly graph?: string;
}

/** `get`, `getAll` and the writes are consistent. Lists may lag, and come newest first. */
export interface Heads {
  /** If there is no head or its mark is below `mark`: sets the mark, due time and listing (removed when absent). */
  mark(head: Omit<Head, "settled" | "behind" | "sweeps">): Promise<void>;
  /**
   * Replaces the head, and says whether it did. It does not if the stored mark is higher, if the head was removed or,
   * with `unlessBehind`, if the stored head has a `behind`.
   */
  settle(head: Head, unlessBehind?: boolean): Promise<boolean>;
  get(runId: string): Promise<Head | undefined>;
  /** The runs whose due time is at most `time`, and the name of a box for each such row of it. */
  due(time: number): AsyncIterable<string>;
  /** The heads that exist, in any order. */
  getAll(runIds: readonly string[]): Promise<Head[]>;
  /** With `since`, it ends before the first row that is older. */
  list(query: PageQuery & ListName & { readonly since?: number }): Promise<Page<Listed>>;
  /** The runs whose first entry gave this alias. */
  withAlias(alias: string): Promise<string[]>;
  /** Sets the fields of a listed head, unless its mark is above `seq`. */
  setFields(runId: string, seq: number, fields: Listing["fields"]): Promise<void>;
  /** Writes the row, unless the stored one is from a later entry or a later run with that id. */
  putLookup(row: LookupRow): Promise<void>;
  removeLookups(runId: string): Promise<void>;
  post(posting: Posting): Promise<void>;
  unpost(posting: Pick<Posting, "runId" | "interruptId" | "approver">): Promise<void>;
  postings(query: PageQuery & { approver: string }): Promise<Page<Posting>>;
  /** Removes the run's postings and lookup rows, then its head. */
  remove(runId: string): Promise<void>;
}

/** Consistent lookups by key, of at most `INLINE_BYTES`: shapes, submitted graphs, link hashes and parcels. */
export interface Records {
  get(key: string): Promise<string | undefined>;
  put(key: string, value: string): Promise<void>;
  /**
   * Writes `after` only if the record is `before`, where `undefined` is no record, and says whether it did. A write that
   * is sent again may be refused because of its own first copy.
   */
  swap(key: string, before: string | undefined, after: string | undefined): Promise<boolean>;
  delete(key: string): Promise<void>;
}

export interface AttemptItem {
  /** At most `INLINE_BYTES` and a little more. */
  readonly body: string;
  readonly isFinal: boolean;
}

/** One item for each detached attempt. Every read is strongly consistent. */
export interface Attempts {
  get(runId: string, key: string): Promise<AttemptItem | undefined>;
  /** Replaces an item that is not final, or makes one if it `creates`. Says whether the item is now this one. */
  put(runId: string, key: string, item: AttemptItem, creates: boolean): Promise<boolean>;
  erase(runId: string): Promise<void>;
}

/** Keys are `folder/name` or deeper, of lower-case letters and digits. A key always gets the same content. */
export interface Blobs {
  put(key: string, body: string): Promise<void>;
  get(key: string): Promise<string | undefined>;
  /** Removes every blob under `folder/`. */
  erase(folder: string): Promise<void>;
  /** A short-lived address that needs no credentials, where the store has one. */
  url?(key: string): Promise<string>;
}

export interface Store {
  readonly logs: Logs;
  readonly heads: Heads;
  readonly records: Records;
  readonly attempts: Attempts;
  readonly boxes: Boxes;
  readonly blobs: Blobs;
}
