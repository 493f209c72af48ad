/** What can be done to a run. Each asks first, and says what will follow. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { JsonSchema } from "../../../../shared/base/json.ts";
import { randomId } from "../../../../shared/client/request.ts";
import type { Shape } from "../../../../shared/graph/model/graph.ts";
import { withNodesInside } from "../../../../shared/graph/model/transitions.ts";
import { api } from "../api.ts";
import { fieldOf, readField, schemaOf } from "../model/fields.ts";
import { go } from "../route.ts";
import type { ActionProps } from "./action.ts";
import { Field, Value } from "./field.tsx";
import { Fork } from "./fork.tsx";
import { Form, textIn } from "./form.tsx";
import { RepairFields, repairIn } from "./repair.tsx";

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

function Signal({ run, shape, onDone }: ActionProps): JSX.Element {
  const signals = signalsOf(shape);
  const [name, setName] = useState((run.signals?.[0] ?? [...signals.keys()][0]) as string);
  const [id] = useState(randomId);
  const { schema = {}, isKept } = signals.get(name) ?? {};
  const field = fieldOf(schema, "Value", true);
  const send = (data: FormData): Promise<void> =>
    api.signal(run.id, name, { id, value: readField(field, data), path: textIn(data, BRANCH.name) }).then(onDone);
  return (
    <Form submit="Send signal" onSubmit={send}>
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
  const cancel = (data: FormData): Promise<void> =>
    api.cancel(run.id, { force: stopsUndo || data.has("force"), wait: false }).then(onDone);
  return (
    <Form danger submit="Cancel run" onSubmit={cancel}>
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
  return (
    <Form submit="Redrive run" onSubmit={(data) => api.redrive(run.id, repairIn(data)).then(onDone)}>
      <p>
        The {run.undoError ? "undo path" : "run"} goes on from where it failed, with the code as it is now. Finished
        steps do not run again.
      </p>
      <RepairFields />
    </Form>
  );
}

function Delete({ run }: ActionProps): JSX.Element {
  return (
    <Form danger submit="Delete run" onSubmit={() => api.delete(run.id).then(() => go("runs"))}>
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
