export interface Row {
  readonly key: string;
  readonly body: string;
  /** From then on, `heads.due` gives the name of its box. */
  readonly dueAt?: number;
}

/**
 * Named sets of rows in the order of their keys, for a run's letters and a pool's queue. A name begins with `!`, which no
 * run's id does. Every read is strongly consistent.
 */
export interface Boxes {
  get(box: string, key: string): Promise<Row | undefined>;
  /** The first rows whose key has this prefix, past the key `after`. Large ones may come fewer at a time than `limit`. */
  first(box: string, prefix: string, limit: number, after?: string): Promise<Row[]>;
  put(box: string, row: Row): Promise<void>;
  /** Like `Records.swap`, where `before` is the row's body. */
  swap(box: string, key: string, before: string | undefined, after: Omit<Row, "key"> | undefined): Promise<boolean>;
  delete(box: string, keys: readonly string[]): Promise<void>;
}
