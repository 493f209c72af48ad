import { createTriggerHandler } from "../../functions/trigger/index.ts";
import { ERROR_STATUS, MilepostError } from "../../shared/base/errors.ts";
import type { Served } from "./deployment.ts";
import type { Version } from "./names.ts";
import type { Scene } from "./scene.ts";
import { InjectedError } from "./world.ts";

/** What a caller was told in the end. */
export interface Told<Value = unknown> {
  readonly value?: Value;
  readonly refusal?: string;
  /** All but the last may or may not have taken effect. */
  readonly tries: number;
  /** The version of the app that was asked last. */
  readonly version: Version;
}

export const versionOf = ({ naming }: Scene, { app }: Served): Version =>
  app.graphs[0] ? naming(app.graphs[0].hash).version : "removed";

/** Sends a request until it is acknowledged or refused. `passing` are refusals that are worth another try. */
export async function insist<Value>(
  scene: Scene,
  name: string,
  send: (served: Served) => Promise<Value>,
  passing: readonly string[] = [],
): Promise<Told<Value>> {
  const { world, deployment } = scene;
  let version: Version = "first";
  for (let tries = 1; ; tries++) {
    const sentAt = world.now;
    try {
      world.note("caller", name);
      const value = await deployment.request((served) => {
        version = versionOf(scene, served);
        return send(served);
      });
      world.note("caller", `${name}: acknowledged`);
      return { value, tries, version };
    } catch (error) {
      const code = error instanceof MilepostError ? error.code : undefined;
      world.note("caller", `${name}: ${code ?? "fault"}`);
      if (code === "key_in_use") world.emit("key in use", name, error.runId, sentAt);
      if (code && ERROR_STATUS[code] < 500 && !passing.includes(code)) return { refusal: code, tries, version };
      if (!(error instanceof InjectedError || code === "unavailable" || passing.includes(code as string))) throw error;
      await world.sleep(world.dice.span(Math.min(2000 * tries, 60_000)) + 50 * tries);
    }
  }
}

/** Delivers a queue's message to the trigger function. It throws if the message is to come again. */
export async function deliver({ app, operations }: Served, messageId: string, action: object): Promise<void> {
  const eventSourceARN = "arn:aws:sqs:us-east-1:000000000000:requests";
  const record = { eventSource: "aws:sqs", eventSourceARN, messageId, body: JSON.stringify(action) };
  const reply = await createTriggerHandler({ app, operations })({ Records: [record] });
  if ((reply as { batchItemFailures: unknown[] }).batchItemFailures.length > 0) throw new InjectedError("Not handled.");
}
