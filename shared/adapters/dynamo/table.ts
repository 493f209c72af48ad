/*
 * One table holds everything. Names are short because a step's whole item should fit one 1 KB write unit.
 *
 * item      pk            sk            attributes, besides the format version `v`
 * slot      run#ID        padded seq    w writer, o offset, s stop, b body
 * chunk     chunk#ID      padded seq    the same
 * head      run#ID        head          m mark, s settled, o behind, n sweeps, u updated, a asking, and every index's keys
 * posting   run#ID        post#HASH     i interrupt, g graph, and the keys of the list index
 * attempt   attempt#ID    key#KEY       b body, f final
 * row       run#!BOX      row#KEY       b body, and the keys of the due index
 * record    record#KEY    record        b value
 * blob      blob#FOLDER   KEY PART      n parts, b bytes
 *
 * `p` is a row's place in a list. Each index's partition key ends in `#SHARD`.
 */

export interface KeyAttribute {
  readonly name: string;
  readonly type: "S" | "N";
}

export interface KeySchema {
  readonly partitionKey: KeyAttribute;
  readonly sortKey: KeyAttribute;
}

export interface IndexSchema extends KeySchema {
  readonly name: string;
  /** Projected besides the keys. Empty means keys only. */
  readonly include: readonly string[];
}

export const RUN_PREFIX = "run#";
export const RECORD_PREFIX = "record#";
export const BLOB_PREFIX = "blob#";
/** The only partitions that node code may write. */
export const CHUNK_PREFIX = "chunk#";
export const ATTEMPT_PREFIX = "attempt#";

/** On AWS, where an index lags anyway and each of its writes is billed. */
export const LIST_LAG_MS = 2000;

export const DUE_INDEX: IndexSchema = {
  name: "due",
  partitionKey: { name: "dk", type: "S" },
  sortKey: { name: "d", type: "N" },
  include: [],
};

/** Heads by status, and postings by approver. */
export const LIST_INDEX: IndexSchema = {
  name: "list",
  partitionKey: { name: "lk", type: "S" },
  sortKey: { name: "p", type: "S" },
  include: ["gk", "u", "a", "i", "g"],
};

/** The status is not in this key, so a change of status costs one write here instead of two. */
export const GRAPH_INDEX: IndexSchema = {
  name: "graph",
  partitionKey: { name: "gk", type: "S" },
  sortKey: { name: "p", type: "S" },
  include: ["lk", "u", "a"],
};

export const TABLE: KeySchema & { readonly indexes: readonly IndexSchema[] } = {
  partitionKey: { name: "pk", type: "S" },
  sortKey: { name: "sk", type: "S" },
  indexes: [DUE_INDEX, LIST_INDEX, GRAPH_INDEX],
};
