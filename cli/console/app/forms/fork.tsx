/** The dialog that starts a new run from a step of this one. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { randomId } from "../../../../shared/client/request.ts";
import { api } from "../api.ts";
import { go } from "../route.ts";
import type { ActionProps } from "./action.ts";
import { Form } from "./form.tsx";
import { RepairFields, repairIn } from "./repair.tsx";

export function Fork({ run, step }: ActionProps): JSX.Element {
  const [runId] = useState(randomId);
  const [first] = useState(step);
  async function fork(data: FormData): Promise<void> {
    await api.fork(run.id, { runId, step: Number(data.get("step")), ...repairIn(data) });
    go(`runs/${runId}`);
  }
  return (
    <Form submit="Fork run" onSubmit={fork}>
      <p>A new run goes on from this one's state. The nodes that follow run again, with their side effects.</p>
      <label class="field">
        <span class="label">After step</span>
        <input
          name="step"
          type="number"
          required
          min={run.forkedFrom?.step ?? 0}
          max={run.steps}
          defaultValue={first}
        />
      </label>
      <RepairFields />
    </Form>
  );
}
