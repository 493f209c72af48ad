/** A run as it stood after one of its steps. */
import { MilepostError, quote } from "../graph/errors.ts";
import { isWithin } from "./cursors.ts";
import type { Entry, Fact } from "./facts.ts";
import { foldFact, sealEntry } from "./fold.ts";
import { askAgain } from "./fold-waits.ts";
import type { Cursor, Run } from "./model.ts";
import { blankRun, type CursorSnapshot } from "./snapshot.ts";
import { Trail } from "./trail.ts";

function endsStep(fact: Fact, step: number): boolean {
  if (fact.t === "started") return (fact.forkedFrom?.step ?? 0) === step;
  return fact.t === "done" && fact.step === step;
}

function foldUntil(runId: string, entries: readonly Entry[], stops: (fact: Fact) => boolean): Moment | undefined {
  const run = blankRun(runId);
  for (const entry of entries) {
    const trail = new Trail();
    for (const fact of entry.facts) {
      foldFact(trail, run, fact, entry.at);
      if (stops(fact)) return { run, cursor: run.cursors.get("c" in fact ? fact.c : "") as Cursor };
    }
    sealEntry(run, entry);
  }
  return undefined;
}

export interface Moment {
  readonly run: Run;
  /** The cursor that took the step. */
  readonly cursor: Cursor;
}

/** Whether a person answered anything between the start and the end of a cursor's step, at the node or inside it. */
function isAnswered(entries: readonly Entry[], { id, step }: Cursor): boolean {
  const facts = entries.flatMap((entry) => entry.facts);
  const [from, to] = ["start", "done"].map((t) =>
    facts.findIndex((fact) => fact.t === t && "step" in fact && fact.step === step),
  );
  return facts.slice(from, to).some((fact) => fact.t === "answer" && isWithin(fact.c, id));
}

/**
 * Just after the step's result, before its edge is resolved. For a step with no result, and with `reopens` for one
 * that holds a person's answer, it is just after the step began.
 */
export function momentAfter(runId: string, entries: readonly Entry[], step: number, reopens: boolean): Moment {
  const ended = foldUntil(runId, entries, (fact) => endsStep(fact, step));
  if (ended && !reopens) return ended;
  const begun = foldUntil(runId, entries, (fact) => fact.t === "start" && fact.step === step);
  const moment = ended && !(begun && isAnswered(entries, begun.cursor)) ? ended : begun;
  if (moment) return moment;
  throw new MilepostError("unknown_step", `Run ${quote(runId)} has no step ${step}. Its history lists its steps.`);
}

/** A fork has no attempt in flight, and none of the original's interrupts or unused approvals. */
export function forkTree(cursor: CursorSnapshot): CursorSnapshot {
  const { phase, wait, outcome, group } = cursor;
  const restarts = phase === "running" || (phase === "open" && !group && outcome?.kind !== "signal");
  return {
    ...cursor,
    ...askAgain(cursor),
    ...(restarts && wait?.kind !== "sleep" && { phase: "entered", outcome: undefined }),
    attempt: 0,
    tries: 0,
    lost: 0,
    wait: wait?.kind === "sleep" ? wait : undefined,
    group: group && { ...group, branches: group.branches.map(forkTree) },
  };
}
