/** Why a run is not moving, and what would move it. */
import type { ComponentChildren, JSX } from "preact";
import type { ClientRun } from "../../../../shared/client/index.ts";
import type { RunError } from "../../../../shared/graph/model/handler.ts";
import { located } from "../format.ts";
import type { Trace } from "../model/trace.ts";
import { RunLink, Time } from "../ui/parts.tsx";
import { Awaiting } from "./awaiting.tsx";
import { ChildAdvice } from "./child-advice.tsx";
import { ErrorText } from "./error.tsx";
import { Questions } from "./questions.tsx";

function Fault(props: { title: string; error: RunError; child?: string; children?: ComponentChildren }): JSX.Element {
  const { error, child } = props;
  return (
    <div class="notice" data-status="failed">
      <h2>
        {props.title}
        {error.node && ` at ${located(error)}`}
      </h2>
      <ErrorText error={error} />
      {child && (
        <p>
          Open the child run <RunLink id={child} />.
        </p>
      )}
      {props.children}
    </div>
  );
}

export function Standing(props: { run: ClientRun; trace: Trace; onChange(): void }): JSX.Element {
  const { run, trace, onChange } = props;
  const { status, error, undoError, signals, wakesAt, awaiting } = run;
  return (
    <>
      {/* First, so that a notice that comes or goes cannot move a form. */}
      <Questions run={run} onChange={onChange} />
      {error && status !== "blocked" && (
        <Fault title="Failed" error={error} child={trace.culprits.run?.child}>
          {!undoError && <ChildAdvice run={run} />}
        </Fault>
      )}
      {error && status === "blocked" && (
        <Fault title="Blocked" error={error}>
          <p>
            The graph has changed, and this run does not fit the new version. Nothing is lost. Put the old graph back or
            add a migration, and the run goes on by itself. If it is no longer wanted, cancel it.
          </p>
        </Fault>
      )}
      {undoError && (
        <Fault title="The undo path stopped" error={undoError} child={trace.culprits.undo?.child}>
          <p>A redrive goes on with the undo.</p>
          <ChildAdvice run={run} />
        </Fault>
      )}
      <Awaiting steps={awaiting} />
      {status === "sleeping" && (signals || wakesAt || !awaiting) && (
        <div class="notice" data-status="sleeping">
          <h2>{signals ? `Waiting for the signal ${signals.join(" or ")}` : "Sleeping"}</h2>
          {wakesAt && (
            <p>
              The next timer fires <Time at={wakesAt} />.
            </p>
          )}
        </div>
      )}
    </>
  );
}
