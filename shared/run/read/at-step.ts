/** A run as it stood after one of its steps. */

import { MilepostError, quote } from "../../base/errors.ts";
import { continues, foldFact, sealEntry } from "../fold/fold.ts";
import { blankRun, restoreRun, snapshotRun } from "../fold/snapshot.ts";
import { reopenInterrupt } from "../fold/wait-facts.ts";
import { cursorAt, isWithin } from "../model/cursors.ts";
import type { Entry, Fact } from "../model/facts.ts";
import { RevertLog } from "../model/revert-log.ts";
import type { Cursor, Run } from "../model/run.ts";
import type { CursorSnapshot, RunSnapshot } from "../model/snapshot-types.ts";

export interface Moment {
  readonly run: Run;
  /** The cursor that took the step. */
  readonly cursor: Cursor;
}

/**
 * Folds a journal, an entry at a time, to just after a step's result and before its edge is resolved. For a step with no
 * result, and with `reopens` for one that holds a person's answer, the moment is just after the step began.
 */
export class Replay {
  readonly #run: Run;
  readonly #step: number;
  readonly #reopens: boolean;
  #begun: { snapshot: RunSnapshot; cursorId: string } | undefined;
  #isAnswered = false;

  constructor(runId: string, step: number, reopens: boolean) {
    this.#run = blankRun(runId);
    this.#step = step;
    this.#reopens = reopens;
  }

  /** False for an entry that an erasure has not yet reached, after some that it has. */
  accepts(entry: Entry): boolean {
    return continues(this.#run, entry);
  }

  /** Returns the moment, once it has been reached. */
  take(entry: Entry): Moment | undefined {
    const run = this.#run;
    const log = new RevertLog();
    for (const fact of entry.facts) {
      foldFact(log, run, fact, entry.at);
      const cursor = this.#cursorOf(fact);
      // The step that a fork goes on after reads as its step 0, unless the fork takes that step again.
      const isStart = this.#step === 0 || (cursor?.phase === "finished" && !this.#reopens);
      if (fact.t === "started" && isStart) return { run, cursor: run.root };
      if (cursor?.phase === "finished") return this.#reopens && this.#isAnswered ? this.beginning() : { run, cursor };
      if (cursor) this.#begun ??= { snapshot: snapshotRun(run), cursorId: cursor.id };
      if (fact.t === "answer" && this.#begun) this.#isAnswered ||= isWithin(fact.c, this.#begun.cursorId);
    }
    sealEntry(run, entry);
    return undefined;
  }

  /** The moment at which the step began. */
  beginning(): Moment {
    const { id } = this.#run;
    if (!this.#begun) {
      throw new MilepostError(
        "unknown_step",
        `Run ${quote(id)} has no step ${this.#step}. Its history lists its steps.`,
      );
    }
    const run = restoreRun(id, this.#begun.snapshot);
    return { run, cursor: cursorAt(run, this.#begun.cursorId) };
  }

  /** The step's cursor, if the fact begins or ends the step. A fork begins with the steps that it carries over. */
  #cursorOf(fact: Fact): Cursor | undefined {
    const run = this.#run;
    if (fact.t === "start" || fact.t === "done") return fact.step === this.#step ? cursorAt(run, fact.c) : undefined;
    if (fact.t !== "started") return undefined;
    return [...run.cursors.values()].find(({ step, phase }) => step === this.#step && phase !== "arrived");
  }
}

/** A fork has no attempt in flight, and none of the original's interrupts or unused approvals. */
export function forkTree(cursor: CursorSnapshot, now: number): CursorSnapshot {
  const { phase, wait, outcome, group } = cursor;
  const restarts = phase === "running" || (phase === "open" && !group && outcome?.kind !== "signal");
  return {
    ...cursor,
    ...reopenInterrupt(cursor),
    ...(restarts && wait?.kind !== "sleep" && { phase: "entered", outcome: undefined }),
    // The time between the original and the fork is no part of a step's duration.
    startedAt: now,
    attempt: 0,
    tries: 0,
    lost: 0,
    heard: undefined,
    // Those effects are the original's to undo.
    cutOff: cursor.cutOff && [],
    wait: wait?.kind === "sleep" ? wait : undefined,
    group: group && {
      ...group,
      branches: group.branches.map((branch) => forkTree(branch, now)),
      results: group.results.map(({ cutOff: _, ...result }) => result),
    },
  };
}
