import { MilepostError } from "../../../base/errors.ts";
import { defined, type Json } from "../../../base/json.ts";
import { LIMITS } from "../../../base/limits.ts";
import type { ChildSpec } from "../../../graph/kinds/child.ts";
import { fieldOf, toChange } from "../../../graph/model/patch.ts";
import { valueAt } from "../../model/cursors.ts";
import { idempotencyKey } from "../../model/status.ts";
import { startWait } from "../decision.ts";
import { checkHeld } from "../size-limits.ts";
import { type Behaviour, setField } from "./behaviour.ts";

const TOO_MUCH = "Each branch stores its child's input, so pass smaller fields, or work in batches.";

/** The outbox starts the child. Its id is the same on every attempt at the step, so a redrive finds the same child. */
export const child: Behaviour<ChildSpec> = {
  start(decision, cursor, { spec }) {
    const { entry } = decision;
    const { run } = entry;
    if ((run.origin?.parent?.depth ?? 0) >= LIMITS.childDepth) {
      const message = `Child runs may nest ${LIMITS.childDepth} deep, and this run is that deep. End the recursion sooner.`;
      throw new MilepostError("too_deep", message);
    }
    startWait(decision, cursor, {
      kind: "child",
      child: idempotencyKey(run, cursor.step),
      graph: spec.graph,
      input: defined(Object.fromEntries((spec.input ?? []).map((key) => [key, valueAt(cursor, key) as Json]))),
      waits: spec.wait !== false || undefined,
      seq: run.seq + 1,
    });
    checkHeld(entry, cursor, "too_large", TOO_MUCH);
  },
  deltaOf(graph, { spec: { into } }, { value }) {
    if (into === undefined) return [];
    const field = fieldOf(graph, into);
    return [field.reducer === "append" ? toChange(field, [value], "") : setField(graph, into, value)];
  },
};
