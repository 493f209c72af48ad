/** What a run's steps wait for outside it, as the terminal and the console both list it. */
import type { AwaitedView } from "../shared/run/model/public-types.ts";
import { number } from "./amounts.ts";

const MOST_SHOWN = 5;
/** A view lists no more than this, so there may be others. */
const MOST_LISTED = 100;

export interface Awaited {
  readonly title: string;
  readonly shown: readonly AwaitedView[];
  readonly more?: string;
}

export function listed(title: string, steps: readonly AwaitedView[], isPartial = false): Awaited {
  const more = steps.length - MOST_SHOWN;
  return {
    title,
    shown: steps.slice(0, MOST_SHOWN),
    more: more > 0 ? `and ${isPartial ? "at least " : ""}${number(more)} more` : undefined,
  };
}

/** One group for the child runs, and one for each pool. */
export function awaitedIn(steps: readonly AwaitedView[]): Awaited[] {
  return [...new Set(steps.map(({ pool }) => pool))].map((pool) => {
    const own = steps.filter((step) => step.pool === pool);
    const children = own.length > 1 ? "child runs" : "a child run";
    const awaited = pool === undefined ? children : `a slot in the pool ${pool}`;
    return listed(`Waiting for ${awaited}`, own, steps.length >= MOST_LISTED);
  });
}
