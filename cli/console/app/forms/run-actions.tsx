/** What can be done to a run. Each asks first, and says what will follow. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { JsonSchema } from "../../../../shared/base/json.ts";
import { unless } from "../../../../shared/client/refusals.ts";
import type { Shape } from "../../../../shared/graph/model/graph.ts";
import { withNodesInside } from "../../../../shared/graph/model/transitions.ts";
import { eventsOfType } from "../../../receipts.ts";
import { api } from "../api.ts";
import { mayPass } from "../load.ts";
import { fieldOf, readField, schemaOf } from "../model/fields.ts";
import { backToList } from "../pages/runs.tsx";
import { ChildAdvice } from "../run/child-advice.tsx";
import { JsonView } from "../ui/json.tsx";
import { Time } from "../ui/parts.tsx";
import type { ActionProps } from "./action.ts";
import { Field, Value } from "./field.tsx";
import { Fork } from "./fork.tsx";
import { Form, textIn } from "./form.tsx";
import { RepairFields, repairIn } from "./repair.tsx";
import { SignalSender } from "./signal-sender.tsx";

interface Taken {
  readonly schema: JsonSchema;
  /** Whether some node takes one that was sent before it waited. */
  readonly isKept: boolean;
}

/** Each signal that the graph or a subgraph takes, by name. */
export function signalsOf({ graphs }: Shape): Map<string, Taken> {
  const signals = new Map<string, Taken>();
  for (const { spec } of Object.values(graphs)) {
    for (const node of withNodesInside(spec.nodes)) {
      const into = node.kind === "signal" && spec.schema.find(({ key }) => key === node.into);
      if (!into) continue;
      const isKept = signals.get(node.signal)?.isKept || node.keep !== false;
      signals.set(node.signal, { schema: node.schema ?? schemaOf({ ...into, default: undefined }), isKept });
    }
  }
  return signals;
}

const BRANCH = fieldOf(
  {
    type: "string",
    description: "Needed for a node inside a map. The timeline has each step's branch.",
    examples: ["each[3]"],
  },
  "Branch",
  false,
  "path",
);

const hasMap = ({ graphs }: Shape): boolean =>
  Object.values(graphs).some(({ spec }) => withNodesInside(spec.nodes).some(({ kind }) => kind === "map"));

const unsure = (what: string): string => `${what}. It is safe to send this again.`;

function Signal({ run, shape, onDone }: ActionProps): JSX.Element {
  const signals = signalsOf(shape);
  const [name, setName] = useState((run.signals?.[0] ?? [...signals.keys()][0]) as string);
  const [sender] = useState(() => new SignalSender());
  const { schema = {}, isKept } = signals.get(name) ?? {};
  const field = fieldOf(schema, "Value", true);
  async function send(data: FormData): Promise<unknown> {
    const sent = { signal: name, value: readField(field, data) ?? null, path: textIn(data, BRANCH.name) };
    return (await sender.send(run.id, sent)) ?? onDone();
  }
  return (
    <Form submit="Send signal" onSubmit={send} ifLost={unsure("The signal may or may not have arrived")}>
      <label class="field">
        <span class="label">Signal</span>
        <select value={name} onChange={(event) => setName(event.currentTarget.value)}>
          {[...signals.keys()].map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
      </label>
      <Value key={name} field={field} />
      {hasMap(shape) && <Field field={BRANCH} />}
      {!run.signals?.includes(name) && (
        <p class="muted">
          {isKept
            ? "The run keeps this signal until a node waits for it."
            : "No node waits for this signal now, so the run will drop it."}
        </p>
      )}
    </Form>
  );
}

function Cancel({ run, shape, isUndoing, onDone }: ActionProps): JSX.Element {
  const isBlocked = run.status === "blocked";
  const undo = shape.graphs[shape.root]?.spec.onCancel;
  // Fixed when the question is asked: the reader must have seen that they stop an undo path.
  const [stopsUndo] = useState(isUndoing);
  const after =
    undo && !isBlocked ? `The undo path then runs, from ${undo}.` : "What they have already done stays done.";
  async function cancel(data: FormData): Promise<unknown> {
    const force = stopsUndo || data.has("force");
    const { status } = await api.cancel(run.id, { force, wait: false });
    if (status === "completed" || status === "failed")
      return <p>Nothing was cancelled. The run had already {status}.</p>;
    if (isUndoing && !force && status !== "cancelled")
      return <p>The run was already on its undo path, which goes on.</p>;
    return onDone();
  }
  return (
    <Form danger submit="Cancel run" onSubmit={cancel} ifLost={unsure("The run may or may not have been cancelled")}>
      <p>
        {stopsUndo
          ? "The run is on its undo path. This stops the undo part of the way through."
          : `Running nodes are stopped, and open questions are withdrawn. ${after}`}
      </p>
      {isBlocked && !stopsUndo && (
        <label class="choice">
          <input type="checkbox" name="force" required={undo !== undefined} />
          Skip any undo path, which cannot run while the run is blocked
        </label>
      )}
    </Form>
  );
}

function Redrive({ run, onDone }: ActionProps): JSX.Element {
  // When the run had last changed, as of a try that got no reply. It may fail again, and take the patch twice.
  const [lostAfter, setLostAfter] = useState<string>();
  async function redrive(data: FormData): Promise<unknown> {
    const repair = repairIn(data);
    const last = lostAfter && (await eventsOfType(api, run.id, "run_redriven")).findLast(({ at }) => at > lostAfter);
    if (last) {
      setLostAfter(undefined);
      return (
        <>
          <p>
            The run was redriven <Time at={last.at} />, {last.patch ? "with this patch:" : "with no patch."}
          </p>
          {last.patch && <JsonView value={last.patch} />}
          <p>That may be your earlier try, so this one was not sent. If the run has failed again, send it again.</p>
        </>
      );
    }
    return api.redrive(run.id, repair).then(onDone, (error) => {
      if (mayPass(error)) setLostAfter(lostAfter ?? run.updatedAt);
      throw error;
    });
  }
  return (
    <Form submit="Redrive run" onSubmit={redrive} ifLost={unsure("The run may or may not have been redriven")}>
      <p>
        The {run.undoError ? "undo path" : "run"} goes on from where it failed, with the code as it is now. Finished
        steps do not run again.
      </p>
      <ChildAdvice run={run} />
      <RepairFields />
    </Form>
  );
}

function Delete({ run }: ActionProps): JSX.Element {
  async function erase(): Promise<void> {
    await api.delete(run.id).catch(unless("unknown_run"));
    backToList();
  }
  return (
    <Form danger submit="Delete run" onSubmit={erase} ifLost={unsure("The run may or may not have been erased")}>
      <p>The state, history and output of {run.id} are erased for good.</p>
    </Form>
  );
}

export const ACTIONS = {
  Signal: { title: "Send a signal", Body: Signal },
  Redrive: { title: "Redrive this run?", Body: Redrive },
  Fork: { title: "Fork this run?", Body: Fork },
  Cancel: { title: "Cancel this run?", Body: Cancel },
  Delete: { title: "Delete this run?", Body: Delete },
} as const;
