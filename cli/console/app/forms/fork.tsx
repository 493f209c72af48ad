/** The dialog that starts a new run from a step of this one. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { unless } from "../../../../shared/client/refusals.ts";
import { randomId } from "../../../../shared/client/request.ts";
import type { ForkOptions } from "../../../../shared/engine/ports/operations.ts";
import { isFinished } from "../../../../shared/run/model/public-types.ts";
import { api } from "../api.ts";
import { located } from "../format.ts";
import { codeOf, mayPass } from "../load.ts";
import { fieldOf } from "../model/fields.ts";
import { rootScope } from "../model/places.ts";
import type { Step } from "../model/steps.ts";
import { go } from "../route.ts";
import { RunLink, Time } from "../ui/parts.tsx";
import type { ActionProps } from "./action.ts";
import { Field } from "./field.tsx";
import { Form, textIn } from "./form.tsx";
import { RepairFields, repairIn } from "./repair.tsx";

export interface ForkProps extends ActionProps {
  /** Those that a fork can go on from. */
  readonly steps?: readonly Step[];
}

const RUN_ID = fieldOf({ type: "string" }, "Run id", false, "runId");

const IF_LOST = "The fork may or may not have started. It is safe to send this again, changed or not.";

/** Forks a run for one dialog, and says so whenever nothing has started from what the dialog shows. */
class Forker {
  /** A correction keeps the id, so that a try which is still on its way cannot start a second run. */
  #ownId = randomId();
  /** The ids of tries that got no reply. */
  readonly #lost = new Set<string>();

  async fork(from: string, options: ForkOptions): Promise<JSX.Element | undefined> {
    const { runId = this.#ownId } = options;
    const find = (id: string) => api.get(id).catch(unless("unknown_run", "invalid_run_id"));
    for (const id of this.#lost) if ((await find(id))?.forkedFrom?.runId === from) return this.#arrived(id);
    // The API answers a repeated fork as it does the first.
    const before = options.runId === undefined ? undefined : await find(runId);
    await api.fork(from, { ...options, runId }).catch((error) => {
      if (mayPass(error) && !before) this.#lost.add(runId);
      throw codeOf(error) === "run_exists" ? Object.assign(error, { runId }) : error;
    });
    if (!before) return void go(`runs/${runId}`);
    return (
      <p>
        Nothing new started. Run <RunLink id={runId} /> is already this fork, and started <Time at={before.createdAt} />
        . For another run, use another id.
      </p>
    );
  }

  #arrived(runId: string): JSX.Element {
    this.#lost.delete(runId);
    this.#ownId = randomId();
    return (
      <p>
        Your earlier try did arrive, and started run <RunLink id={runId} />. Nothing new started. For a second fork,
        send the form again.
      </p>
    );
  }
}

export function Fork({ run, shape, step: selected, steps = [] }: ForkProps): JSX.Element {
  const [forker] = useState(() => new Forker());
  const [step, setStep] = useState(selected);
  const { key } = rootScope(shape).spec;
  const send = (data: FormData): Promise<unknown> =>
    forker.fork(run.id, { step, runId: textIn(data, RUN_ID.name), ...repairIn(data) });
  return (
    <Form submit="Fork run" onSubmit={send} ifLost={IF_LOST}>
      <p>A new run goes on from this one's state. The nodes that follow run again, with their side effects.</p>
      {key !== undefined && run.state[key] !== undefined && !isFinished(run.status) && (
        <p class="notice" data-status="waiting">
          Only one unfinished run may have this <code>{key}</code>. Cancel this run, or let it end, before you fork it.
        </p>
      )}
      <label class="field">
        <span class="label">From</span>
        <select value={step} onChange={(event) => setStep(Number(event.currentTarget.value))}>
          <option value={0}>The start</option>
          {steps.map((each) => (
            <option key={each.step} value={each.step}>
              Step {each.step}: {located(each)}
            </option>
          ))}
        </select>
      </label>
      <Field field={RUN_ID} />
      <RepairFields />
    </Form>
  );
}
