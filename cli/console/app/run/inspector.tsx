/** The selected step, the state after it, and the run's output. */
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Json } from "../../../../shared/base/json.ts";
import { sleep } from "../../../../shared/client/transport.ts";
import type { RunEvent, RunView } from "../../../../shared/run/model/public-types.ts";
import { api } from "../api.ts";
import { useLoad } from "../load.ts";
import { choiceOf, stateOf } from "../model/selection.ts";
import { isStep, type Row, type Step, statusOfStep } from "../model/steps.ts";
import { poolText, textOf } from "../model/words.ts";
import { amend } from "../route.ts";
import { JsonView } from "../ui/json.tsx";
import { Badge, Copy, Empty, Loading, Problem, RunLink } from "../ui/parts.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { Branches } from "./branches.tsx";
import { ErrorText } from "./error.tsx";
import type { Followed } from "./follow.ts";
import { OutputList } from "./output.tsx";

/** Holding an arrow key must not ask for the state at every step on the way. */
const SETTLE_MS = 120;

function Part({
  title,
  value,
  step,
  isPatch,
}: {
  title: string;
  value: Json;
  step?: Step;
  isPatch?: boolean;
}): JSX.Element {
  return (
    <div class="part">
      <div class="line spread">
        <h3>{title}</h3>
        <Copy label={`Copy: ${title}`} text={() => JSON.stringify(value, null, 2)} />
      </div>
      <JsonView value={value} changed={step?.patch} isPatch={isPatch} />
    </div>
  );
}

function EventItem({ event, step }: { event: RunEvent; step?: Step }): JSX.Element {
  const error = ("undoError" in event && event.undoError) || ("error" in event ? event.error : undefined);
  // The sentence of a vote has its value.
  const hasValue = "value" in event && event.type !== "voted" && !step?.asking?.quorum;
  const value = "input" in event ? event.input : hasValue ? event.value : undefined;
  const patch = "patch" in event && event.type !== "node_completed" ? event.patch : undefined;
  return (
    <li>
      <p>
        <time dateTime={event.at} title={new Date(event.at).toLocaleString()}>
          {new Date(event.at).toLocaleTimeString()}
        </time>
        {textOf(event, step)}
      </p>
      {value !== undefined && <JsonView value={value} />}
      {patch && Object.keys(patch).length > 0 && <Part title="With the patch" value={patch} isPatch />}
      {error && (
        <div class="notice" data-status="failed">
          <ErrorText error={error} />
          {"stack" in event && event.stack && (
            <details>
              <summary>Stack</summary>
              <pre>{event.stack}</pre>
            </details>
          )}
        </div>
      )}
    </li>
  );
}

function RowDetail({ run, row, followed }: { run: RunView; row: Row; followed: Followed }): JSX.Element {
  const step = isStep(row) ? row : undefined;
  return (
    <div class="stack">
      {step && (
        <div class="line">
          <h2>{step.node}</h2>
          <span class="muted">
            {step.step === undefined ? "not started" : `step ${step.step}`}
            {step.path && ` in ${step.path}`}
          </span>
          <span class="push">
            <Badge status={statusOfStep(run.status, step)} />
          </span>
        </div>
      )}
      {step && <Branches step={step} run={run} />}
      {step?.child && (
        <p>
          Child run <RunLink id={step.child} />
        </p>
      )}
      {step?.isCarried && <p class="muted">This step began in the run that was forked.</p>}
      {step?.pool && <p>This step {poolText(step)}.</p>}
      {step?.patch && <Part title="Patch" value={step.patch} isPatch />}
      <ol class="events">
        {row.events.map((event) => (
          <EventItem key={event.sequence} event={event} step={step} />
        ))}
      </ol>
      {step && <OutputList attempts={followed.output.byStep.get(step.step ?? 0) ?? []} trace={followed.trace} />}
    </div>
  );
}

function StateAt({ run, row, trace }: { run: RunView; row: Row; trace: Followed["trace"] }): JSX.Element {
  const { step: number, patches } = stateOf(trace, row);
  const step = trace.steps.get(number);
  const wanted = useRef(number);
  wanted.current = number;
  const { value, error } = useLoad(`${number}/${step?.hasResult}`, async () => {
    await sleep(SETTLE_MS);
    return wanted.current === number ? api.stateAt(run.id, number) : undefined;
  });
  if (!value) return error ? <Problem error={error} /> : <Loading />;
  const when = step ? `${step.hasResult ? "after" : "at the start of"} step ${number}` : "at the start";
  return (
    <div class="stack">
      {step && step !== row && <p class="muted">Step {number} was the last to finish before this.</p>}
      {value.scope && <Part title={`State of ${value.path} ${when}`} value={value.scope} step={step} />}
      <Part title={`State ${when}`} value={value.state} step={value.scope ? undefined : step} />
      {patches.map((patch, index) => (
        <Part key={index} title="Then patched with" value={patch} isPatch />
      ))}
    </div>
  );
}

/** Stays at the end of the text while it grows, unless the reader has scrolled up. */
function AllOutput({ followed: { output, trace } }: { followed: Followed }): JSX.Element {
  const ref = useRef<HTMLDivElement>(null);
  const before = ref.current?.parentElement;
  const atEnd = !before || before.scrollHeight - before.scrollTop - before.clientHeight < 40;
  useLayoutEffect(() => {
    if (atEnd) ref.current?.parentElement?.scrollTo(0, 1e9);
  });
  return (
    <div class="stack" ref={ref}>
      <OutputList attempts={output.attempts} trace={trace} />
      {output.attempts.length === 0 && (
        <Empty title="No output">
          <p>
            What a node passes to <code>ctx.emit</code> shows here as it is sent.
          </p>
        </Empty>
      )}
    </div>
  );
}

export function Inspector(props: {
  run: RunView;
  followed: Followed;
  row?: Row;
  /** The row, if the reader chose it and the run has gone on since. */
  chosen?: Row;
  tab?: string;
}): JSX.Element {
  const { run, followed, row, chosen } = props;
  const tabs = { step: "Step", state: "State", output: "Output" };
  const tab = Object.keys(tabs).find((id) => id === props.tab) ?? "step";
  return (
    <section class="pane" aria-label="Details">
      <Tabs tabs={tabs} current={tab} onChange={(next) => amend({ tab: next })}>
        {tab === "step" && row && (
          <RowDetail key={JSON.stringify(choiceOf(row))} run={run} row={row} followed={followed} />
        )}
        {tab === "state" &&
          (chosen ? (
            <StateAt run={run} row={chosen} trace={followed.trace} />
          ) : (
            <Part title="State now" value={run.state} />
          ))}
        {tab === "output" && <AllOutput followed={followed} />}
      </Tabs>
    </section>
  );
}
