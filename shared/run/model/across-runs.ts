/** What a run stores about its child runs and its slots in pools, and what it hears from them. */
import type { Json, JsonObject } from "../../base/json.ts";
import type { RunError } from "../../graph/model/handler.ts";

export interface Parent {
  readonly runId: string;
  /** Its `Origin.key`. */
  readonly key: string;
  /** How many runs are above the child. */
  readonly depth: number;
  readonly waits?: true;
}

/** With no `waits`, it lasts only until the child has started. */
export interface ChildWait {
  readonly kind: "child";
  readonly child: string;
  readonly graph: string;
  readonly input: JsonObject;
  readonly waits?: true;
  /** The entry that began the wait. */
  readonly seq: number;
}

/** A request for a slot, for one attempt. */
export interface Claim {
  /** Unique among all runs. */
  readonly token: string;
  readonly pool: string;
  /** Stands for the pool's name and the value of its `by` field. */
  readonly poolKey: string;
  readonly size: number;
  /** Its place in the queue: the time in microseconds. */
  readonly place: number;
}

export interface PoolWait {
  readonly kind: "pool";
  readonly claim: Claim;
  readonly seq: number;
}

/** A claim that has its slot, and the attempt that uses it once that has started. */
export interface HeldClaim {
  readonly claim: Claim;
  readonly attempt?: { readonly cursor: string; readonly step: number; readonly attempt: number };
  /** The key of that attempt's item, once it is detached. */
  readonly ticket?: string;
}

export interface FreedClaim {
  readonly claim: Claim;
  readonly at: number;
  /** Its attempt was cut off, and may be running until then. */
  readonly notBefore?: number;
  /** That attempt is detached, and the item with this key will say if it stops sooner. */
  readonly ticket?: string;
  /** It never got its slot, as far as the run knows. */
  readonly wasWaiting?: true;
}

/** News for a waiting cursor. `about` is the id of its child, or the token of its claim. */
export type Letter = { readonly about: string; readonly at: number } & (
  | { readonly kind: "slot" }
  /** The child's final state, or for a parent that does not wait, its id. */
  | { readonly kind: "done"; readonly value: Json }
  /** With `asked`, the child could not be started for the wait that began in that entry. */
  | { readonly kind: "failed"; readonly error: RunError; readonly asked?: number }
);
