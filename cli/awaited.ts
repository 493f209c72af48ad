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

/** One group for the child runs, and one for each pool. */
export function awaitedIn(steps: readonly AwaitedView[]): Awaited[] {
  const least = steps.length >= MOST_LISTED ? "at least " : "";
  return [...new Set(steps.map(({ pool }) => pool))].map((pool) => {
    const own = steps.filter((step) => step.pool === pool);
    const children = own.length > 1 ? "child runs" : "a child run";
    return {
      title: `Waiting for ${pool === undefined ? children : `a slot in the pool ${pool}`}`,
      shown: own.slice(0, MOST_SHOWN),
      more: own.length > MOST_SHOWN ? `and ${least}${number(own.length - MOST_SHOWN)} more` : undefined,
    };
  });
}
