/** What a redrive and a fork may change before the run goes on. */
import type { JSX } from "preact";
import type { RedriveOptions } from "../../../../shared/engine/ports/operations.ts";
import type { Bounds } from "../../../../shared/graph/model/spec.ts";
import { readField } from "../model/fields.ts";
import { Field, LIMITS, PATCH } from "./field.tsx";

export const RepairFields = (): JSX.Element => (
  <>
    <Field field={PATCH} />
    <details>
      <summary>Other limits than the run has</summary>
      <Field field={LIMITS} />
    </details>
  </>
);

export const repairIn = (data: FormData): RedriveOptions & { wait: false } => ({
  patch: readField(PATCH, data),
  limits: readField(LIMITS, data) as Bounds | undefined,
  wait: false,
});
