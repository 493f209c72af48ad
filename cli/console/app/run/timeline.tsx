/** A run's steps, in order. Only the rows in view are in the page. */
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { RunView } from "../../../../shared/run/model/public-types.ts";
import { duration, located } from "../format.ts";
import { type Milestone, type Row, type Step, statusOfStep } from "../model/steps.ts";
import type { Trace } from "../model/trace.ts";
import { noteOf, tagsOf, textOf } from "../model/words.ts";
import { Icon } from "../ui/icon.tsx";
import { Empty, STATUS_ICONS } from "../ui/parts.tsx";
import { useSize } from "../ui/size.ts";

const ROW = 34;
const SPARE_ROWS = 8;

interface Props {
  readonly rows: readonly Row[];
  readonly run: RunView;
  readonly trace: Trace;
  readonly selected?: Row;
  /** The controls of the heading. */
  readonly children: ComponentChildren;
  onSelect(row: Row): void;
}

function StepCells({ step, run, trace }: { step: Step } & Pick<Props, "run" | "trace">): JSX.Element {
  const shown = statusOfStep(run.status, step);
  const { durationMs } = step;
  return (
    <>
      <span class="row-number">{step.step}</span>
      <span class="row-status" data-status={shown} style={{ marginLeft: `${Math.min(step.depth, 4) * 12}px` }}>
        <Icon name={STATUS_ICONS[shown]} />
      </span>
      <span class="row-name">
        <bdi>{step.node}</bdi> <bdi class="muted">{noteOf(step)}</bdi>
      </span>
      {tagsOf(step).map((tag) => (
        <span key={tag} class="tag">
          {tag}
        </span>
      ))}
      <span class="row-time">
        {shown === "done" && durationMs !== undefined ? duration(durationMs) : shown}
        {/* On a root scale, so that one long wait does not flatten the rest. */}
        <span class="bar" style={{ width: `${Math.cbrt((durationMs ?? 0) / trace.longestMs) * 100}%` }} />
      </span>
    </>
  );
}

function MilestoneCell({ events: [event] }: Milestone): JSX.Element {
  return (
    <span class="row-name">
      {textOf(event)} {event.type === "voted" && <bdi class="muted">{located(event)}</bdi>}
    </span>
  );
}

export function Timeline({ rows, run, trace, selected, onSelect, children }: Props): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const { height } = useSize(list);
  const [top, setTop] = useState(0);
  const index = selected ? rows.lastIndexOf(selected) : -1;
  const first = Math.max(0, Math.floor(top / ROW) - SPARE_ROWS);
  const inView = rows.slice(first, first + Math.ceil(height / ROW) + 2 * SPARE_ROWS);

  useLayoutEffect(() => {
    const element = list.current as HTMLElement;
    if (index >= 0) element.scrollTop = Math.min(index * ROW, Math.max(element.scrollTop, (index + 2) * ROW - height));
    setTop(element.scrollTop);
  }, [index, height]);

  const hold = (): void => (run.status === "running" && selected ? onSelect(selected) : undefined);

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.floor(height / ROW);
    const moves = {
      ArrowDown: 1,
      j: 1,
      ArrowUp: -1,
      k: -1,
      PageDown: page,
      PageUp: -page,
      Home: -Infinity,
      End: Infinity,
    };
    const move = moves[event.key as keyof typeof moves];
    const row = move && rows[Math.max(0, Math.min(rows.length - 1, index + move))];
    if (!row || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    onSelect(row);
  }

  return (
    <section class="pane timeline" aria-label="Timeline">
      <div class="pane-head">
        <h2>Timeline</h2>
        {children}
      </div>
      {rows.length === 0 && <Empty title="No steps to show" />}
      <div
        ref={list}
        id="steps"
        class="rows"
        role="listbox"
        aria-label="Steps"
        tabIndex={0}
        aria-activedescendant={selected && inView.includes(selected) ? `row-${index}` : undefined}
        onScroll={(event) => setTop(event.currentTarget.scrollTop)}
        onKeyDown={onKeyDown}
        // A reader who scrolls keeps the selection, or each new step would pull the list back.
        onWheel={hold}
        onPointerDown={hold}
      >
        <div style={{ height: `${rows.length * ROW}px`, paddingTop: `${first * ROW}px` }}>
          {inView.map((row, offset) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus and the keys
            <div
              key={first + offset}
              id={`row-${first + offset}`}
              class={`row ${row.kind}`}
              role="option"
              aria-selected={row === selected}
              aria-posinset={first + offset + 1}
              aria-setsize={rows.length}
              onClick={() => onSelect(row)}
            >
              {row.kind === "step" ? <StepCells step={row} run={run} trace={trace} /> : <MilestoneCell {...row} />}
            </div>
          ))}
        </div>
      </div>
    </section>
  );
}
