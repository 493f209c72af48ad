import { meetingsOf } from "./program.ts";
import { type Outcome, programOf, runSchedule, type ScheduleOptions } from "./schedule.ts";

export interface Batch {
  readonly failures: Pick<Outcome, "seed" | "violations">[];
  /** In how many schedules each thing happened. */
  readonly coverage: Record<string, number>;
}

export async function runBatch(from: number, count: number, options?: ScheduleOptions): Promise<Batch> {
  const batch: Batch = { failures: [], coverage: {} };
  for (let seed = from; seed < from + count; seed++) {
    if (options?.only && !meetingsOf(programOf(seed))[options.only]) continue;
    const { violations, counts } = await runSchedule(seed, options);
    if (violations.length > 0) batch.failures.push({ seed, violations });
    for (const name in counts) batch.coverage[name] = (batch.coverage[name] ?? 0) + 1;
    // A schedule never leaves the promise queue, so this is the event loop's only turn.
    await new Promise(setImmediate);
  }
  return batch;
}

export const describeFailure = ({ seed, violations: [first] }: Batch["failures"][number]): string =>
  `seed ${seed}: ${first?.guarantee}: ${first?.message}`;
