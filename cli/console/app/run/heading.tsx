import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { isFinished } from "../../../../shared/run/model/public-types.ts";
import { count } from "../format.ts";
import type { ActionProps } from "../forms/action.ts";
import type { ForkProps } from "../forms/fork.tsx";
import { ACTIONS, signalsOf } from "../forms/run-actions.tsx";
import { href } from "../route.ts";
import { Dialog } from "../ui/dialog.tsx";
import { keepEnterInField } from "../ui/enter.ts";
import { Badge, Copy, RunLink, Time } from "../ui/parts.tsx";

type Action = keyof typeof ACTIONS;

function actionsFor({ run, isUndoing }: ActionProps): Action[] {
  if (run.undoError || (run.status === "failed" && !isUndoing)) return ["Redrive", "Signal", "Fork", "Delete"];
  return isFinished(run.status) ? ["Fork", "Delete"] : ["Signal", "Fork", "Cancel"];
}

export function Heading(props: ForkProps): JSX.Element {
  const { run } = props;
  const { forkedFrom } = run;
  const [open, setOpen] = useState<Action>();
  const action = open && ACTIONS[open];
  // Each action keeps its place, or Delete would take that of Cancel as the run ends.
  const names = (Object.keys(ACTIONS) as Action[]).filter(
    (name) => name !== "Signal" || signalsOf(props.shape).size > 0,
  );
  const possible = actionsFor(props);
  function onDone(): void {
    setOpen(undefined);
    props.onDone();
  }
  return (
    <div class="heading" onKeyDownCapture={keepEnterInField}>
      <div>
        <div class="line">
          <h1>{run.id}</h1>
          <Copy label="Copy the run's id" text={() => run.id} />
          <span role="status">
            <Badge status={run.status} />
          </span>
        </div>
        <p class="meta">
          <a href={href("runs", { graph: run.graph })}>{run.graph}</a>
          <span>
            started <Time at={run.createdAt} />
          </span>
          <span class="steps">{count(run.steps, "step")}</span>
          {run.owner !== undefined && (
            <span>
              owned by <bdi>{run.owner}</bdi>
            </span>
          )}
          {run.parent !== undefined && (
            <span>
              child of <RunLink id={run.parent} />
            </span>
          )}
          {forkedFrom && (
            <a href={href(`runs/${forkedFrom.runId}`, { step: forkedFrom.step })}>
              forked from {forkedFrom.runId} at step {forkedFrom.step}
            </a>
          )}
        </p>
      </div>
      <div class="buttons">
        {names.map((name) => {
          const isNext = name === "Signal" && run.signals;
          return (
            <button
              key={name}
              type="button"
              class={isNext ? "button primary" : "button"}
              disabled={!possible.includes(name)}
              onClick={() => setOpen(name)}
            >
              {name}
            </button>
          );
        })}
      </div>
      {action && (
        <Dialog title={action.title} onClose={() => setOpen(undefined)}>
          <action.Body {...props} onDone={onDone} />
        </Dialog>
      )}
    </div>
  );
}
