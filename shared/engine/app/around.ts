import { doNotRetry, type Handler, type NodeContext, retryAdvice } from "../../graph/model/handler.ts";

/** `next` runs the node, and gives what it returned or throws what it threw. What the hook returns is not used. */
export type AroundHook = (ctx: NodeContext, next: () => Promise<unknown>) => unknown;

const NOT_CALLED =
  "The app's around hook ended without calling next(), so the node did not run. Return next() from it.";
const CALLED_TWICE = "The app's around hook called next() twice. Call it once, and give the node a retry option.";

/** Runs a handler inside the hook. The hook can fail the attempt, but cannot repeat the node or change its result. */
export function wrapIn(around: AroundHook | undefined, handler: Handler, atMostOnce?: boolean): Handler {
  if (!around) return handler;
  return async (state, ctx) => {
    const { signal } = ctx;
    let node: Promise<unknown> | undefined;
    let isOver = false;
    async function start(): Promise<unknown> {
      // The next attempt may have begun.
      signal.throwIfAborted();
      return handler(state, ctx);
    }
    function next(): Promise<unknown> {
      if (node) throw doNotRetry(CALLED_TWICE);
      // The attempt has failed already. A throw in a timer would only end the process.
      if (isOver) return Promise.resolve();
      node = start();
      // The hook may not be listening.
      node.catch(() => {});
      return node;
    }
    try {
      await around(ctx, next);
    } catch (error) {
      if (!node) throw error;
      // A retry must not overlap this attempt, nor repeat what may not be repeated.
      const [outcome] = await Promise.allSettled([node]);
      if (outcome.status === "fulfilled") throw atMostOnce ? doNotRetry(error) : error;
      throw retryAdvice(outcome.reason) === false ? outcome.reason : error;
    } finally {
      isOver = true;
    }
    if (!node) throw doNotRetry(NOT_CALLED);
    return node;
  };
}
