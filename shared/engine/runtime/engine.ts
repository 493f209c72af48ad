import { createDispatching, type Dispatching } from "../dispatch/active-dispatchers.ts";
import { createContext, type EngineOptions } from "../journal/context.ts";
import { createOperations, type Operations } from "../operations/index.ts";
import { type SweepOptions, type SweepResult, sweep } from "../sweep/sweeper.ts";

export interface Engine extends Dispatching {
  readonly operations: Operations;
  sweep(options?: SweepOptions): Promise<SweepResult>;
  /** Makes the streams of a run look now, for chunks that a worker thread has stored. */
  announce(runId: string): void;
}

/** The one engine, for memory, a laptop and AWS. Only its ports differ. */
export function createEngine(options: EngineOptions): Engine {
  const context = createContext(options);
  return {
    ...createDispatching(context),
    operations: createOperations(context),
    sweep: (how) => sweep(context, how),
    announce: (runId) => void context.cache.use(runId, async (cached) => cached.announce()),
  };
}
