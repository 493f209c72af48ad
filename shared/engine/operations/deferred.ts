/**
 * Opens a stream at its first read, and can change its items and faults on their way. Unlike a generator that delegates,
 * it keeps no item alive while its reader is idle.
 */
export function deferred<Item, Shown = Item>(
  open: () => Promise<AsyncIterable<Item>>,
  show: (item: Item) => Shown = (item) => item as never,
  reword: (error: unknown) => unknown = (error) => error,
): AsyncIterableIterator<Shown> {
  let opened: Promise<AsyncIterator<Item>> | undefined;
  const iterator: AsyncIterableIterator<Shown> = {
    async next() {
      opened ??= open().then((items) => items[Symbol.asyncIterator]());
      const result = await opened.then((items) => items.next()).catch((error) => Promise.reject(reword(error)));
      return result.done ? result : { value: show(result.value), done: false };
    },
    // A stream that could not be opened has said so already.
    return: async (value) => {
      await (await opened?.catch(() => undefined))?.return?.(value);
      return { done: true, value };
    },
    [Symbol.asyncIterator]: () => iterator,
  };
  return iterator;
}
