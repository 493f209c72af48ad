/** Copies of an app in which an uncaught error fails the node or hook that it came from, as a throw would. */

import type { AroundHook } from "../../shared/engine/app/around.ts";
import type { App, NotifyHook } from "../../shared/engine/app/define-app.ts";
import { withHandlers } from "../../shared/engine/app/with-handlers.ts";
import { doNotRetry, type Handler } from "../../shared/graph/model/handler.ts";
import { type Origin, runAs } from "./uncaught.ts";

/** A failed notice is sent again until it works, so a hook that is about to return must be left to do so. */
const NOTIFY_GRACE_MS = 10_000;

/** Gets the promise of the app's own code, which may go on after its call has failed. */
export type CallListener = (code: Promise<unknown>) => void;

interface Call {
  readonly runId: string;
  readonly signal: AbortSignal;
  /** How long the code has to return after an uncaught error. @default none */
  readonly graceMs?: number;
  readonly atMostOnce?: boolean;
  readonly onCall?: CallListener;
}

function traced(call: Call, code: (signal: AbortSignal) => unknown): Promise<unknown> {
  const { runId, signal, graceMs, atMostOnce, onCall } = call;
  return new Promise((resolve, reject) => {
    const abort = new AbortController();
    let isOver = false;
    let failure: { error: unknown } | undefined;

    function stop(reason: unknown): void {
      isOver = true;
      runAs(origin, () => abort.abort(reason));
    }
    function fail(error: unknown): void {
      if (isOver) return;
      failure = { error };
      // A node that throws knows that its work is not done. This one is cut off, and may have had its effect.
      reject(atMostOnce ? doNotRetry(error) : error);
      stop(error);
    }
    const origin: Origin = {
      runId,
      blame(error) {
        if (graceMs === undefined) fail(error);
        else setTimeout(fail, graceMs, error).unref();
        return failure !== undefined && failure.error === error;
      },
    };

    signal.addEventListener("abort", () => stop(signal.reason), { once: true });
    const running = runAs(origin, async () => code(abort.signal)).finally(() => {
      isOver = true;
    });
    running.then(resolve, reject);
    onCall?.(running);
  });
}

const tracedHandler =
  (handler: Handler, more: Pick<Call, "atMostOnce" | "onCall">): Handler =>
  (state, ctx) =>
    traced({ runId: ctx.runId, signal: ctx.signal, ...more }, (signal) =>
      // A copy would work out the parts of `ctx` that the node may never read.
      handler(state, Object.defineProperty(ctx, "signal", { value: signal })),
    );

/** Apart from its node, so that it goes on after an uncaught error there, and can report it. */
const tracedAround =
  (around: AroundHook, onCall?: CallListener): AroundHook =>
  (ctx, next) =>
    traced({ runId: ctx.runId, signal: ctx.signal, onCall }, (signal) => around({ ...ctx, signal }, next));

const tracedNotify =
  (notify: NotifyHook, onCall: CallListener): NotifyHook =>
  (notice, ctx) =>
    traced({ runId: notice.runId, signal: ctx.signal, graceMs: NOTIFY_GRACE_MS, onCall }, (signal) =>
      notify(notice, { ...ctx, signal }),
    );

/** For a dispatcher, which runs only the `inline` nodes. */
export const traceInline = (app: App): App => ({
  ...withHandlers(
    app,
    (handler, { inline, atMostOnce }) => (inline ? tracedHandler(handler, { atMostOnce }) : handler),
    (handler) => handler,
  ),
  around: app.around && tracedAround(app.around),
});

/** For a worker. */
export const traceAll = (app: App, onCall: CallListener): App => ({
  ...withHandlers(
    app,
    (handler, { atMostOnce }) => tracedHandler(handler, { atMostOnce, onCall }),
    (handler) => tracedHandler(handler, { onCall }),
  ),
  around: app.around && tracedAround(app.around, onCall),
  notify: app.notify && tracedNotify(app.notify, onCall),
});
