import type { Store } from "../engine/ports/store.ts";

export const WRITES: ReadonlySet<string> = new Set([
  ...["logs.append", "logs.overwrite", "logs.erase", "records.put", "records.delete", "blobs.put", "blobs.erase"],
  ...["heads.mark", "heads.settle", "heads.post", "heads.unpost", "heads.remove", "attempts.put", "attempts.erase"],
  ...["records.swap", "boxes.put", "boxes.swap", "boxes.delete"],
  ...["heads.setFields", "heads.putLookup", "heads.removeLookups"],
]);

/** Gets a call's name, such as `logs.append`, what makes the call, and its arguments. */
export type Interceptor = (name: string, call: () => Promise<unknown>, args: unknown[]) => Promise<unknown>;

/** The store, with every call that returns a promise passing through `around`. */
export function intercept(store: Store, around: Interceptor): Store {
  const ports = Object.entries(store).map(([port, methods]) => {
    const wrapped = { ...methods };
    for (const key in methods) {
      const name = `${port}.${key}`;
      if (name !== "heads.due") wrapped[key] = (...args: unknown[]) => around(name, () => methods[key](...args), args);
    }
    return [port, wrapped];
  });
  return Object.fromEntries(ports);
}
