/**
 * Changes a run in place and remembers how to change it back. A decision sees its own facts at once, and a lost race
 * costs only those facts, however large the run.
 */
export class RevertLog {
  readonly #undo: (() => void)[] = [];

  get length(): number {
    return this.#undo.length;
  }

  assign<Target extends object>(target: Target, values: Partial<Target>): void {
    const before: Partial<Target> = {};
    for (const key in values) before[key] = target[key];
    Object.assign(target, values);
    this.#undo.push(() => Object.assign(target, before));
  }

  /** Sets a key, or with `undefined` removes it. */
  set<Key, Value>(map: Map<Key, Value>, key: Key, value: Value | undefined): void {
    const before = map.get(key);
    if (before === value) return;
    write(map, key, value);
    this.#undo.push(() => write(map, key, before));
  }

  /** Adds an item to the list under a key. */
  push<Key, Item>(map: Map<Key, Item[]>, key: Key, item: Item): void {
    const list = map.get(key) ?? [];
    this.set(map, key, list);
    list.push(item);
    this.#undo.push(() => list.pop());
  }

  rewind(length = 0): void {
    while (this.#undo.length > length) this.#undo.pop()?.();
  }
}

function write<Key, Value>(map: Map<Key, Value>, key: Key, value: Value | undefined): void {
  if (value === undefined) map.delete(key);
  else map.set(key, value);
}
