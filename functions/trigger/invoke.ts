/** Direct invocation by another function. Lambda does not say who called, so the history has only the way. */
import * as z from "zod";
import { RESUME_INTERRUPTS } from "../../shared/api/replies.ts";
import { MilepostError } from "../../shared/base/errors.ts";
import type { JsonObject } from "../../shared/base/json.ts";
import { withoutState } from "../../shared/engine/operations/access/refusals.ts";
import { summaryOf } from "../../shared/engine/operations/access/views.ts";
import { type Operations, perform } from "../../shared/engine/operations/index.ts";
import { givesRun, OPERATION_NAMES, OPERATIONS, type OperationName } from "../../shared/engine/operations/table.ts";
import type { Observer } from "../../shared/engine/ports/observer.ts";
import type { RunView } from "../../shared/run/model/public-types.ts";
import { check } from "./deliveries.ts";
import type { InvocationResult } from "./events.ts";
import { isRefusal, reasonOf } from "./failure.ts";
import { refuseRounded } from "./rounded.ts";

const INVOCABLE = OPERATION_NAMES.filter((name) => OPERATIONS[name].invocable);
const actionType = z.looseObject({ action: z.enum(INVOCABLE) });

type Outcome = { run: RunView; created?: boolean };

/** A request holds the operation's name as `action`, its route's parameters and its options, side by side. */
async function act(operations: Operations, action: OperationName, request: JsonObject): Promise<Outcome> {
  const keys = OPERATIONS[action].path.map((key) => (key === "id" ? "runId" : key));
  const path = keys.map((key) => check(z.string(), request[key], `The request's ${key}`));
  const options = Object.entries(request).filter(([key]) => key !== "action" && !keys.includes(key));
  const result = await perform(operations, action, path, Object.fromEntries(options), { via: "invoke" });
  const given = (givesRun(action) ? result : await operations.get(path[0] as string)) as Outcome | RunView;
  return "run" in given ? given : { run: given };
}

export async function invoke(operations: Operations, request: unknown, observer?: Observer): Promise<InvocationResult> {
  try {
    refuseRounded(request);
    const { action } = check(actionType, request, "The request");
    const { run, ...rest } = await act(operations, action, request as JsonObject);
    const listed = run.interrupts.slice(0, action === "resume" ? RESUME_INTERRUPTS : undefined);
    const interruptsOmitted = run.interrupts.length - listed.length || undefined;
    return {
      ok: true,
      run: { ...summaryOf(run), interruptIds: listed.map(({ id }) => id), interruptsOmitted },
      ...rest,
    };
  } catch (error) {
    if (!(error instanceof MilepostError)) throw error;
    const refusal = withoutState(error);
    if (!isRefusal(refusal)) throw refusal;
    const reason = { ...reasonOf(refusal), ...(refusal.runId && { runId: refusal.runId }) };
    // An asynchronous caller never sees the answer.
    observer?.log("warn", "Invocation refused", { code: reason.code });
    return { ok: false, error: reason };
  }
}
