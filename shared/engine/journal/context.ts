import type { Run } from "../../run/model/run.ts";
import { type BegunRun, exists } from "../../run/model/status.ts";
import type { App } from "../app/define-app.ts";
import { type Clock, systemClock } from "../ports/clock.ts";
import type { Observer } from "../ports/observer.ts";
import type { Publisher } from "../ports/publisher.ts";
import type { NodeRunner } from "../ports/runner.ts";
import type { Store } from "../ports/store.ts";
import type { Waker } from "../ports/waker.ts";
import { CoalescedReads } from "./coalesced-reads.ts";
import { GraphCatalog } from "./graph-catalog.ts";
import { RunCache } from "./run-cache.ts";
import { knownId, unknownRun } from "./run-ids.ts";

export interface Basics {
  readonly app: App;
  readonly store: Store;
  readonly clock?: Clock;
  readonly observer?: Observer;
}

export interface EngineOptions extends Basics {
  readonly waker: Waker;
  /** With none, every node and notice runs in the dispatcher. */
  readonly runner?: NodeRunner;
  /** How long after a delete a request that read the run earlier may still try to write. @default 2 minutes */
  readonly erasureFenceMs?: number;
  /**
   * How long lists may show a run that has begun to move as still waiting. One that stops again within that time is
   * listed once instead of twice, which saves about half of its index writes. @default they show it at once
   */
  readonly listLagMs?: number;
  readonly publisher?: Publisher;
  /** The store may be shared with other apps, so a run whose graph this app lacks is theirs, and is left alone. */
  readonly ownGraphsOnly?: boolean;
  /** What comes before `/approve/TOKEN` and `/callback/TOKEN`. It is read each time that such a URL is made. */
  readonly publicUrl?: () => string;
}

export interface BasicContext extends Basics {
  readonly clock: Clock;
  readonly catalog: GraphCatalog;
  readonly cache: RunCache;
  readonly reads: CoalescedReads;
}

export type Context = BasicContext & EngineOptions;

export function createContext<Options extends Basics>(options: Options): Options & BasicContext {
  const { app, store, clock = systemClock } = options;
  return {
    ...options,
    clock,
    catalog: new GraphCatalog(app, store),
    cache: new RunCache(store, clock),
    reads: new CoalescedReads(store.logs),
  };
}

export function begun(run: Run): BegunRun {
  if (!exists(run)) throw unknownRun(run.id);
  return run;
}

export const readRun = async <Result>(
  { cache }: BasicContext,
  runId: string,
  read: (run: BegunRun) => Result | Promise<Result>,
): Promise<Result> => cache.fresh(knownId(runId), ({ run }) => read(begun(run)));
