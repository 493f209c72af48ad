import type { Wake } from "../ports/waker.ts";

export interface DispatchRequest extends Omit<Wake, "at"> {
  /** A dispatcher takes over at once from one of the same name, as a local host does after a restart. */
  readonly owner: string;
  /** When this dispatcher will be killed. */
  readonly deadline?: number;
}

export interface DispatchResult {
  /** When to call again. */
  readonly wakeAt?: number;
  /** The run counts as `running` until then, as in a short backoff. */
  readonly isRunning?: true;
  /** Another should look at once: a detached attempt has ended or a letter has come, and its wake may have met this one as the owner. */
  readonly hasNews?: true;
  /** The run waits for a slot in a pool, and a letter will say when it has one. */
  readonly isQueued?: true;
}
