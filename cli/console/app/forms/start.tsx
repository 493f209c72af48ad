/** Starts a run from a form that the graph's own fields make. */
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Shape } from "../../../../shared/graph/model/graph.ts";
import type { Bounds } from "../../../../shared/graph/model/spec.ts";
import { type Graphs, useShape } from "../api.ts";
import { fieldOf, inputSchema, readField } from "../model/fields.ts";
import { rootScope } from "../model/places.ts";
import { go } from "../route.ts";
import { Loading, Problem } from "../ui/parts.tsx";
import { Field, Fields, LIMITS } from "./field.tsx";
import { Form, textIn } from "./form.tsx";
import { Starter } from "./starter.tsx";

const RAW = fieldOf({ type: "object" }, "Input", false, "raw");
const RUN_ID = fieldOf({ type: "string" }, "Run id", false, "runId");

const IF_LOST = "The run may or may not have started. It is safe to send this again, changed or not.";

function InputForm(props: { shape: Shape; starter: Starter; onStarted(): void }): JSX.Element {
  const { shape, starter, onStarted } = props;
  const [isRaw, setRaw] = useState(false);
  const input = fieldOf(inputSchema(shape), "Input", true);
  // Most fields with a default are the graph's own notes. With none required, the first is the likely input.
  const fields = input.kind === "group" ? input.members.map(([, field]) => field) : [];
  const required = fields.filter(({ blank }) => !blank || blank.value !== undefined);
  const likely = required.length > 0 ? required : fields.slice(0, 1);
  // A field that moved when the graph is reloaded would lose what was typed in it.
  const [isMain] = useState(() => new Map<string, boolean>());
  for (const field of fields) if (!isMain.has(field.name)) isMain.set(field.name, likely.includes(field));
  const section = (wanted: boolean): JSX.Element => (
    <div class="stack" hidden={isRaw}>
      <Fields fields={fields.filter(({ name }) => isMain.get(name) === wanted)} />
    </div>
  );

  async function start(data: FormData): Promise<JSX.Element | undefined> {
    const outcome = await starter.start(rootScope(shape).spec.id, {
      input: isRaw || fields.length > 0 ? readField(isRaw ? RAW : input, data) : {},
      runId: textIn(data, RUN_ID.name),
      limits: readField(LIMITS, data) as Bounds | undefined,
    });
    if (typeof outcome !== "string") return outcome;
    onStarted();
    go(`runs/${outcome}`);
  }

  const toggle = (
    <button type="button" class="link" onClick={() => setRaw(!isRaw)}>
      {isRaw ? "Use the form" : "Paste JSON instead"}
    </button>
  );
  return (
    <Form submit="Start run" onSubmit={start} ifLost={IF_LOST} also={toggle}>
      {section(true)}
      <div hidden={!isRaw}>
        <Field field={RAW} />
      </div>
      <details>
        <summary>More fields, run id and limits</summary>
        <div class="stack">
          {section(false)}
          <Field field={RUN_ID} />
          <Field field={LIMITS} />
        </div>
      </details>
    </Form>
  );
}

export function StartForm(props: { graphs: Graphs; initial?: string; onStarted(): void }): JSX.Element {
  const [chosen, choose] = useState(props.initial);
  const [starter] = useState(() => new Starter());
  const graphs = props.graphs.value ?? [];
  const graph = graphs.find(({ id }) => id === chosen) ?? graphs[0];
  // A reload may list another graph first.
  useEffect(() => choose(graph?.id ?? chosen), [graph?.id]);
  const { value: loaded, error = props.graphs.error } = useShape(graph?.shape);
  // The form stays while a new version of its graph loads.
  const last = useRef(loaded);
  last.current = loaded ?? last.current;
  const shape = last.current && rootScope(last.current).spec.id === graph?.id ? last.current : undefined;
  if (props.graphs.value?.length === 0) return <p>The app has no graphs. List one in its defineApp call.</p>;
  return (
    <div class="stack">
      <label class="field">
        <span class="label">Graph</span>
        <select value={graph?.id} onChange={(event) => choose(event.currentTarget.value)}>
          {graphs.map(({ id }) => (
            <option key={id}>{id}</option>
          ))}
        </select>
      </label>
      <Problem error={error} />
      {shape && <InputForm key={graph?.id} shape={shape} starter={starter} onStarted={props.onStarted} />}
      {!shape && !error && <Loading />}
    </div>
  );
}
