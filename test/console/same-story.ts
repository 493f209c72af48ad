import { expect } from "vitest";
import { linkId } from "../../cli/console/app/model/places.ts";
import { fateOf } from "../../cli/console/app/model/races.ts";
import { latestRow } from "../../cli/console/app/model/selection.ts";
import { shownAt, statusIn, statusOfAll } from "../../cli/console/app/model/steps.ts";
import { lineage } from "../../shared/run/model/cursors.ts";
import { statusOf } from "../../shared/run/model/status.ts";

const isLive = (cursor) => lineage(cursor).every(({ failed }) => !failed);

function expectSameGroup(step, { split, results, branches }, status, where) {
  expect(step.size, `the size of ${where}`).toBe(split.count);
  // No event tells when a branch at its end is closed, which may have to wait for a place or for a node to stop.
  const closing = [...branches.values()].filter(
    ({ node, wait, question }) => node === "end" && !question && (!wait || wait.kind === "stopping"),
  );
  if (![...branches.values()].some(({ node, question }) => node === "end" && question))
    expect(step.finished.size, `the finished branches of ${where}`).toBe(results.size + closing.length);
  for (const { id, failed } of branches.values())
    if (failed) expect(fateOf(step.branches.get(id), step, status), id).toBe("failed");
}

function expectSameFailure(trace, run, status) {
  const error = run.undo ? (run.ended?.undoError?.node ? run.ended.undoError : run.undo.error) : run.ended?.error;
  if (!error || !run.ended) return;
  const step = latestRow(trace, status);
  expect({ node: step.node, path: step.path }).toEqual({ node: error.node, path: error.path });
  for (let each = step; each; each = each.parent)
    expect(statusOfAll(status, shownAt(each.place)), `the box of ${each.node}`).toBe("failed");
}

/** Holds the console's trace against the engine's own fold of the same entries. */
export function expectSameStory(trace, run) {
  const status = statusOf(run);
  const cursors = [...run.cursors.values()].filter(({ phase }) => phase !== "arrived");
  for (const cursor of cursors) {
    const step = trace.steps.get(cursor.step);
    const where = `step ${cursor.step} at entry ${run.seq}`;
    expect([step?.node, step?.path ?? ""], where).toEqual([cursor.node, cursor.id]);
    expect(step.parent?.step, `the parent of ${where}`).toBe(cursor.parent?.step);
    if (cursor.group) expectSameGroup(step, cursor.group, status, where);
    if (run.ended || !isLive(cursor)) continue;
    // After a redrive, an attempt that was cut off counts as in flight until a dispatcher takes the run.
    if (cursor.phase === "running" && run.owner) expect(step.status, where).toBe("running");
    if (cursor.phase === "open" && cursor.wait?.kind !== "budget" && cursor.wait?.kind !== "stopping" && cursor.wait)
      expect(step.status, where).toBe("waiting");
    if (cursor.group?.busy.size) expect(step.status, where).toBe("running");
  }
  for (const step of trace.rows.filter(({ kind }) => kind === "step")) {
    const where = `step ${step.step} of ${step.node} at entry ${run.seq}`;
    if (step.parent) expect(trace.rows.indexOf(step.parent), where).toBeLessThan(trace.rows.indexOf(step));
    if (step.winners)
      expect([...step.branches.values()].filter(({ hasWon }) => hasWon)).toHaveLength(step.winners.length);
    if (!["running", "waiting"].includes(statusIn(status, step.status))) continue;
    const cursor = run.cursors.get(step.path ?? "");
    expect(cursor && isLive(cursor), `${where} is shown as open`).toBe(true);
    if (step.step !== undefined) expect(cursor.step, `${where} is shown as open`).toBe(step.step);
  }
  expectSameFailure(trace, run, status);
  const undoLinks = ["onFailure", "onCancel"].filter((kind) =>
    trace.taken.has(linkId({ id: "" }, { from: "start", to: "undo", kind })),
  );
  expect(undoLinks).toEqual({ failed: ["onFailure"], cancelled: ["onCancel"] }[run.undo?.status] ?? []);
}
