/** Calls the user's code. The dispatcher does so for inline nodes, and the node function for the rest. */

import { deepFreeze } from "../../base/json.ts";
import type { ActionSpec } from "../../graph/kinds/action.ts";
import type { Graph } from "../../graph/model/graph.ts";
import type { Handler, NodeContext } from "../../graph/model/handler.ts";
import { timeoutOf } from "../../run/decide/attempt-results.ts";
import { handoverOf, isMapBranch, itemAt, lineage, pathOf } from "../../run/model/cursors.ts";
import { graphAt, nodeAt } from "../../run/model/graph-position.ts";
import type { Cursor, Origin } from "../../run/model/run.ts";
import { type BegunRun, idempotencyKey } from "../../run/model/status.ts";
import type { TaskResult } from "../../run/model/task-result.ts";
import { traceparentOf } from "../../run/model/trace.ts";
import { wrapIn } from "../app/around.ts";
import type { BasicContext } from "../journal/context.ts";
import type { Clock } from "../ports/clock.ts";
import type { NoticeRequest } from "../ports/runner.ts";
import { callbackUrls } from "./callback-urls.ts";
import { ChunkWriter } from "./chunk-writer.ts";
import { chunksSince } from "./emitted.ts";
import { NodeState } from "./node-state.ts";
import { thrownResult } from "./thrown.ts";

/** `onOverrun` is called when the time is up, with a promise for the end of the handler that is left running. */
export type Execution = (abort: AbortController, onOverrun?: OnOverrun) => Promise<TaskResult>;
type OnOverrun = (settled: Promise<void>) => void;

/** Only code that is still at work after it returns needs a timer. */
function guard(
  clock: Clock,
  timeoutMs: number,
  abort: AbortController,
  call: () => unknown,
  returned: (value: unknown) => TaskResult,
  onOverrun?: OnOverrun,
): TaskResult | Promise<TaskResult> {
  let value: unknown;
  try {
    value = call();
  } catch (error) {
    return thrownResult(error);
  }
  if (typeof (value as PromiseLike<unknown> | undefined)?.then !== "function") return returned(value);
  return new Promise((resolve) => {
    const expire = (): void => {
      onOverrun?.(settled);
      resolve({ kind: "timed_out" });
      abort.abort(new DOMException("The node's time is up.", "TimeoutError"));
    };
    const cancel = clock.after(timeoutMs, expire, true);
    const settled: Promise<void> = Promise.resolve(value)
      .then(returned, thrownResult)
      .then((result) => {
        cancel();
        resolve(result);
      });
  });
}

function mapPosition(cursor: Cursor): { item: unknown; index?: number } {
  const branch = lineage(cursor).find(isMapBranch);
  if (!branch?.parent) return { item: undefined };
  return { item: itemAt(branch.parent, branch.index), index: branch.index };
}

const ABORT = Symbol("abort");
const ORIGIN = Symbol("origin");

/** A signal is costly to make, and most nodes never look at it. One shared getter keeps every `ctx` a fast object. */
const LAZY_SIGNAL: PropertyDescriptor = {
  enumerable: true,
  configurable: true,
  get(this: { [ABORT]: AbortController }): AbortSignal {
    return this[ABORT].signal;
  },
};

const LAZY_TRACEPARENT: PropertyDescriptor = {
  enumerable: true,
  get(this: { [ORIGIN]: Origin }): string {
    return traceparentOf(this[ORIGIN]);
  },
};

/** Takes all that the node sees from the run now, since the run moves on while the node works. */
export function prepareNode(
  context: BasicContext,
  root: Graph,
  run: BegunRun,
  cursor: Cursor,
  publicUrl?: () => string,
): Execution {
  const { spec, handler } = nodeAt(root, cursor);
  const given = new NodeState(graphAt(root, cursor), cursor);
  const { id: runId, events: after, origin } = run;
  const runKey = origin.key;
  const { node, step, attempt } = cursor;
  const path = pathOf(cursor.id);
  const graph = graphAt(root, cursor).id;
  const { item, index } = mapPosition(cursor);
  const { resume, error = run.undo?.error, cutOff: byRoute } = handoverOf(cursor);
  const cutOff = run.undo && byRoute ? [...run.undo.cutOff, ...byRoute] : (byRoute ?? run.undo?.cutOff);
  const key = idempotencyKey(run, step);
  const { signalUrl, amend } = callbackUrls(root, run, cursor, publicUrl);
  return async (abort, onOverrun) => {
    let chunks: ChunkWriter | undefined;
    let ended = false;
    const known: Omit<NodeContext, "signal" | "traceparent"> & { [ABORT]: AbortController; [ORIGIN]: Origin } = {
      runId,
      owner: origin.endUser,
      graph,
      node,
      path,
      step,
      attempt,
      item,
      index,
      resume: deepFreeze(resume),
      error: deepFreeze(error),
      cutOff: deepFreeze(cutOff),
      idempotencyKey: key,
      now: () => context.clock.now(),
      signalUrl,
      position: String(after),
      emitted: (since) => chunksSince(context, runId, runKey, since),
      emit(chunk) {
        if (ended || abort.signal.aborted) return;
        chunks ??= new ChunkWriter(context, runId, { node, path, step, attempt, after, runKey });
        chunks.add(chunk);
      },
      [ABORT]: abort,
      [ORIGIN]: origin,
    };
    Object.defineProperty(known, "traceparent", LAZY_TRACEPARENT);
    const ctx = Object.defineProperty(known, "signal", LAZY_SIGNAL) as typeof known & NodeContext;
    const wrapped = wrapIn(context.app.around, handler as Handler, (spec as ActionSpec).atMostOnce);
    const call = (): unknown => wrapped(given.state, ctx);
    const timeoutMs = timeoutOf(spec as ActionSpec);
    const endsAt = context.clock.now() + timeoutMs;
    const result = await guard(context.clock, timeoutMs, abort, call, given.resultOf, onOverrun);
    given.freeze();
    ended = true;
    if (chunks) await chunks.flush(endsAt - context.clock.now());
    return amend?.(result) ?? result;
  };
}

export const prepareNotice =
  ({ app, clock }: BasicContext, { notice, timeoutMs }: NoticeRequest): Execution =>
  async (abort) =>
    guard(
      clock,
      timeoutMs,
      abort,
      async () => app.notify?.(deepFreeze(notice), { signal: abort.signal }),
      () => ({ kind: "done" }),
    );
