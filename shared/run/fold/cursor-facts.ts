/** The fold of facts that move a cursor through its graph. */
import type { Json } from "../../base/json.ts";
import type { CutOff, RunError } from "../../graph/model/handler.ts";
import { applyDelta, mergedChanges, replaceChange, sharedChanges } from "../model/branch-state.ts";
import { dropCallbacks, spendCallbacks } from "../model/callbacks.ts";
import {
  ARRIVAL,
  branchId,
  isLost,
  lineage,
  NO_HANDOVER,
  newBranch,
  newGroup,
  presentPath,
  reclassify,
  stepParent,
  subtree,
} from "../model/cursors.ts";
import type { CursorFact } from "../model/facts.ts";
import { combine, toFieldValue } from "../model/field-values.ts";
import { addressOf, discardSignals, keepFirst, queueOf } from "../model/kept-signals.ts";
import { noteFreed } from "../model/races.ts";
import type { RevertLog } from "../model/revert-log.ts";
import type { Cursor, Group, Run } from "../model/run.ts";
import { clearWait, endWait, reopenInterrupt } from "./wait-facts.ts";

/** A queue is for the branch or one around it, and a deploy may have renamed the nodes on that path since. */
function presentQueue(branch: Cursor, queue: string): string {
  const { signal, cursorId } = addressOf(queue);
  const depth = cursorId.match(/(?:\\.|[^\\/])+/gs)?.length ?? 0;
  return queueOf(signal, presentPath(lineage(branch).at(-1 - depth) ?? branch));
}

/** Ends a cursor's group. Branches that have not finished stop where they are, and what they stored is kept. */
export function collapse(log: RevertLog, run: Run, cursor: Cursor): void {
  const { group } = cursor;
  if (!group) return;
  for (const branch of group.branches.values()) {
    collapse(log, run, branch);
    // The signal came while another branch had won already, and no dispatcher had seen that yet.
    const { kept, value = null } = branch.outcome ?? {};
    if (kept && branch.phase === "open") keepFirst(log, run, presentQueue(branch, kept[0]), { value, at: kept[1] });
    endWait(log, run, branch);
    dropCallbacks(log, run, branch);
    log.set(run.cursors, branch.id, undefined);
    run.touched.add(branch.id);
  }
  // A later round of this map has other items under the same paths.
  if (group.split.kind === "map") discardSignals(log, run, branchId(presentPath(cursor), cursor.node, "").slice(0, -1));
  for (const [key, held] of mergedChanges(group)) log.set(cursor.changes, key, combine(cursor.changes.get(key), held));
  log.assign(cursor, { group: undefined });
}

/** Answers that the last nodes of branches asked for belong to the node after the join. */
function leftoverAnswers({ split, results }: Group): Json | undefined {
  if (split.kind === "subgraph") return results.get(0)?.resume;
  const answers = Array.from({ length: split.count }, (_, index) => results.get(index)?.resume);
  return answers.some((answer) => answer !== undefined) ? answers.map((answer) => answer ?? null) : undefined;
}

/** So do the steps that a race in those nodes has cut off. */
function leftoverSteps({ results }: Group, own: readonly CutOff[] | undefined): readonly CutOff[] | undefined {
  const inner: CutOff[] = [];
  for (const { cutOff = [] } of results.values()) for (const step of cutOff) inner.push(step);
  return inner.length > 0 ? [...(own ?? []), ...inner] : own;
}

function countVisit(log: RevertLog, run: Run, cursor: Cursor): void {
  log.assign(run, { steps: run.steps + 1 });
  log.set(cursor.visits, cursor.node, (cursor.visits.get(cursor.node) ?? 0) + 1);
  for (let at: Cursor | undefined = cursor; at; at = stepParent(at)) log.assign(at, { steps: at.steps + 1 });
}

function close(log: RevertLog, run: Run, cursor: Cursor): void {
  const group = cursor.parent?.group as Group;
  const cutOff = cursor.error || !cursor.cutOff?.length ? undefined : cursor.cutOff;
  log.set(group.results, cursor.index, { changes: sharedChanges(cursor), resume: cursor.resume, cutOff });
  dropCallbacks(log, run, cursor);
  log.set(group.branches, cursor.index, undefined);
  log.set(run.cursors, cursor.id, undefined);
}

/** Leaves a branch as a failed run is left: what it has finished stays, and a redrive begins the rest again. */
function drop(log: RevertLog, run: Run, branch: Cursor, failed: RunError): void {
  for (const cursor of subtree(branch)) {
    // A child cannot be started again, so it goes on until the race is over.
    if (cursor.wait?.kind === "child") continue;
    const restarts = cursor.phase === "running" || (cursor.phase === "open" && !cursor.group && cursor.wait);
    log.assign(cursor, { ...reopenInterrupt(cursor), ...(restarts && { phase: "entered" }) });
    // A redrive repeats no step that has given out a callback URL, so this must not spend it.
    if (cursor.wait?.kind === "signal") clearWait(log, run, cursor);
    else endWait(log, run, cursor);
    reclassify(log, run, cursor);
  }
  log.assign(branch, { failed });
  const group = branch.parent?.group as Group;
  log.set(group.failed, branch.index, branch);
}

/** For a redrive: the failed branches of each race that was lost run again. */
export function rejoinRace(log: RevertLog, run: Run, { group }: Cursor): void {
  if (!group || !isLost(group)) return;
  for (const branch of [...group.failed.values()]) {
    log.assign(branch, { failed: undefined });
    log.set(group.failed, branch.index, undefined);
    reclassify(log, run, branch);
  }
}

/** Returns the cursor whose activity may have changed. */
export function foldCursor(log: RevertLog, run: Run, cursor: Cursor, fact: CursorFact, at: number): Cursor {
  switch (fact.t) {
    case "start": {
      if (cursor.phase === "arrived") countVisit(log, run, cursor);
      const { step, attempt } = fact;
      log.assign(cursor, { phase: "running", step, attempt, tries: cursor.tries + 1, startedAt: at });
      break;
    }
    case "done": {
      const resume = cursor.group && leftoverAnswers(cursor.group);
      const cutOff = cursor.group && leftoverSteps(cursor.group, fact.race?.cutOff);
      if (cursor.phase === "running") noteFreed(log, run, cursor, at);
      for (const step of fact.race?.cutOff ?? []) log.set(run.ledgers.abandoned, step.idempotencyKey, step);
      for (const signal of fact.race?.signals ?? []) spendCallbacks(log, run, cursor, signal);
      collapse(log, run, cursor);
      if (fact.delta) applyDelta(log, cursor, fact.delta);
      const question = fact.question && { node: fact.node, ...fact.question };
      log.assign(cursor, { phase: "finished", ...NO_HANDOVER, resume, cutOff, question });
      break;
    }
    case "fault":
      // A failed group stays open, so that a redrive repeats none of its branches.
      if (!cursor.group) log.assign(cursor, { phase: "entered", outcome: undefined });
      noteFreed(log, run, cursor, at);
      if (fact.lost) log.assign(cursor, { lost: cursor.lost + 1 });
      break;
    case "drop":
      drop(log, run, cursor, fact.error);
      break;
    case "defer":
      log.assign(cursor, { phase: "entered", attempt: cursor.attempt - 1, tries: cursor.tries - 1 });
      break;
    case "go":
      if (cursor.phase !== "finished") {
        collapse(log, run, cursor);
        endWait(log, run, cursor);
        log.assign(cursor, { ...NO_HANDOVER, error: fact.error, cutOff: fact.cutOff });
        for (const step of fact.cutOff ?? []) log.set(run.ledgers.abandoned, step.idempotencyKey, step);
      }
      log.assign(cursor, { ...ARRIVAL, node: fact.to });
      break;
    case "patch":
      applyDelta(log, cursor, fact.delta, fact);
      break;
    case "split":
      log.assign(cursor, { phase: "open", group: newGroup(fact.split) });
      break;
    case "convert":
      for (const [index, { converted }] of (cursor.group as Group).lanes.entries()) {
        for (const change of fact.lanes[index] ?? []) log.set(converted, change[0], toFieldValue(change));
      }
      break;
    case "fit":
      for (const change of fact.delta) replaceChange(log, cursor, change[0], toFieldValue(change));
      for (const key of fact.drop) replaceChange(log, cursor, key, undefined);
      break;
    case "merge":
      collapse(log, run, cursor);
      break;
    case "open": {
      const group = cursor.group as Group;
      const branch = newBranch(cursor, fact.index);
      log.assign(group, { opened: group.opened + 1 });
      log.set(group.branches, fact.index, branch);
      log.set(run.cursors, branch.id, branch);
      return branch;
    }
    case "close":
      close(log, run, cursor);
      break;
    default:
      fact satisfies never;
  }
  return cursor;
}
