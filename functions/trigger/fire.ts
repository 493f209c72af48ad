/** Calls a trigger's function and does what it asks, once for each delivery however often that arrives. */
import * as z from "zod";
import { hasCode, MilepostError, quote } from "../../shared/base/errors.ts";
import { fingerprint } from "../../shared/base/json.ts";
import type { Trigger } from "../../shared/engine/app/define-app.ts";
import type { Operations } from "../../shared/engine/operations/index.ts";
import { OPERATIONS } from "../../shared/engine/operations/table.ts";
import { retryAdvice } from "../../shared/graph/model/handler.ts";
import type { Actor } from "../../shared/run/model/public-types.ts";
import { check, type Delivery } from "./deliveries.ts";
import type { DeliveryOutcome } from "./events.ts";
import { Failure, reasonOf } from "./failure.ts";
import { type Addressee, signalByKey } from "./signal-by-key.ts";

const actionType = z
  .strictObject({
    ...OPERATIONS.start.input(),
    key: z.union([z.string(), z.number()]).optional(),
    signal: z.strictObject({ name: z.string(), ...OPERATIONS.signal.input() }).optional(),
  })
  .refine(({ signal, runId, key }) => !signal || (runId === undefined) !== (key === undefined), {
    path: ["runId"],
    message: "A signal needs either a runId or a key.",
  })
  .refine(({ signal, key }) => signal || key === undefined, {
    path: ["key"],
    message: "A key goes with a signal. A start has its key in the input.",
  })
  .nullish();

async function ask(trigger: Trigger, { event, notice }: Delivery): Promise<unknown> {
  if (notice === "test") return undefined;
  if (notice === "confirmation") {
    const message =
      "SNS sends nothing to this queue until its subscription is confirmed. Open the body's SubscribeURL.";
    throw new MilepostError("invalid_request", message);
  }
  try {
    return await trigger.handle(event as never);
  } catch (error) {
    if (error instanceof Failure) throw error;
    if (retryAdvice(error) === false) throw new Failure("never", reasonOf((error as Error).cause, "trigger_failed"));
    throw new Failure("few", reasonOf(error, "trigger_failed"));
  }
}

async function wasStartedBy(operations: Operations, runId: string, by: Actor): Promise<boolean> {
  const { events } = await operations.events(runId).catch((error) => {
    if (!hasCode(error, "unknown_run")) throw error;
    throw new Failure("few", { code: "run_exists", message: `Run ${quote(runId)} is still being erased.` });
  });
  return events[0]?.type === "run_started" && events[0].by.via === by.via && events[0].by.id === by.id;
}

export async function fire(
  operations: Operations,
  name: string,
  trigger: Trigger,
  delivery: Delivery,
): Promise<DeliveryOutcome> {
  const action = check(actionType, await ask(trigger, delivery), `What trigger ${quote(name)} returned`);
  if (!action) return { outcome: "skipped" };
  const print = fingerprint([name, delivery.identity]);
  // The history names the delivery, which tells a repeat of it from another event that wants the same run id.
  const by: Actor = { via: "trigger", id: `${name}/${print}` };
  const { signal, key, runId = `${trigger.graph.slice(0, 100)}-${print}`, ...options } = action;
  const start = (input: unknown = options.input): Promise<{ created: boolean }> =>
    operations.start(trigger.graph, { ...options, input, runId }, by).catch((error) => {
      if (!hasCode(error, "invalid_run_id")) throw error;
      throw new MilepostError(
        error.code,
        `Trigger ${quote(name)} returned the run id ${quote(runId)}. ${error.message}`,
      );
    });

  if (!signal) {
    const { created } = await start().catch(async (error) => {
      if (hasCode(error, "run_exists") && (await wasStartedBy(operations, runId, by))) return { created: false };
      throw error;
    });
    return { outcome: created ? "started" : "exists", runId };
  }

  const { name: signalName, id = print, ...message } = signal;
  const sendTo = (target: string): Promise<unknown> => operations.signal(target, signalName, { ...message, id }, by);
  if (key !== undefined) {
    const find = (): Promise<Addressee> => operations.addresseeOfKey(trigger.graph, String(key), { ...signal, id });
    const startWith = (input: unknown): Promise<string> => start(input).then(() => runId);
    return { outcome: "signalled", runId: await signalByKey(key, options.input, { find, start: startWith, sendTo }) };
  }

  /** Says whether there was a run to take it. */
  const send = (): Promise<boolean> =>
    sendTo(runId).then(
      () => true,
      (error) => (hasCode(error, "unknown_run") ? false : Promise.reject(error)),
    );
  if (!(await send())) {
    await start().catch((error) => {
      // Another event may have started the run just now or, if this one has no input, may be about to.
      const awaitsInput = options.input === undefined && hasCode(error, "missing_state_field");
      if (!hasCode(error, "run_exists") && !awaitsInput) throw error;
    });
    if (!(await send())) {
      const message = `There is no run ${quote(runId)} to signal, and none could be started. Return an input with the signal.`;
      throw new Failure("few", { code: "unknown_run", message });
    }
  }
  return { outcome: "signalled", runId };
}
