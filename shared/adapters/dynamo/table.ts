/*
 * One table holds everything. Names are short because a step's whole item should fit one 1 KB write unit.
 *
 * item      pk            sk            attributes, besides the format version `v`
 * slot      run#ID        padded seq    w writer, o offset, s stop, b body, and on a run's first entry index keys
 * chunk     chunk#ID      padded seq    w, o, s and b
 * head      run#ID        head          m mark, s settled, o behind, n sweeps, g graph, i start, u updated, a asking,
 *                                       w owner, f fields, h their shape, e error, and index keys
 * posting   run#ID        post#HASH     i interrupt, g graph, and the keys of the list index
 * lookup    run#ID        term#NAME     r version, g graph, and the keys of the list index
 * attempt   attempt#ID    key#KEY       b body, f final
 * row       run#!BOX      row#KEY       b body, and the keys of the due index
 * record    record#KEY    record        b value
 * blob      blob#FOLDER   KEY PART      n parts, b bytes
 *
 * `p` is a row's place in a list: a time and the run's id. The list and graph indexes both sort by it, so an item can be
 * in only one order. Each index's partition key but an alias ends in `#SHARD`.
 *
 * list                  item            index   key                 ordered by
 * every run             first entry     list    all                 start
 * a graph's runs        first entry     graph   GRAPH               start
 * an id in mixed case   first entry     due     alias#ID
 * a status              head            list    is#STATUS           when it got the status
 * an owner's status     head            graph   !HASH#STATUS        when it got the status
 * a value, or an owner  lookup          list    term#HASH           start
 * an approver's inbox   posting         list    inbox#HASH          when it was asked
 * what is due           head, row       due     due                 due time
 *
 * A run that began in format 1 has no keys on its first entry. Its head is under STATUS and GRAPH, ordered by its start.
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

export const LIST_INDEX: IndexSchema = {
  name: "list",
  partitionKey: { name: "lk", type: "S" },
  sortKey: { name: "p", type: "S" },
  include: ["gk", "u", "a", "i", "g"],
};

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
