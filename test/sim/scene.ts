import type { Deployment } from "./deployment.ts";
import type { Ledger } from "./ledger.ts";
import type { Releases } from "./versions.ts";
import type { World } from "./world.ts";

/** What callers and checkers are given. */
export interface Scene extends Releases {
  readonly world: World;
  readonly ledger: Ledger;
  readonly deployment: Deployment;
  /** Interrupts that no one will ever answer, so that some runs end the schedule in the inbox. */
  readonly ignored: Set<string>;
}

/** It watches from the start, and may return what to check once the schedule has settled. */
// biome-ignore lint/suspicious/noConfusingVoidType: most checkers return nothing
export type Checker = (scene: Scene) => void | (() => unknown);
