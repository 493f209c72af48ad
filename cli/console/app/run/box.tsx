/** One node of the diagram. */
import type { ComponentChildren, JSX } from "preact";
import type { NodeSpec } from "../../../../shared/graph/model/spec.ts";
import type { RunView } from "../../../../shared/run/model/public-types.ts";
import { duration, number } from "../format.ts";
import type { Box } from "../model/layout.ts";
import { needOf, raceText, soleVisit, tally, wonText } from "../model/races.ts";
import { type Place, shownAt, statusOfAll } from "../model/steps.ts";
import type { Trace } from "../model/trace.ts";
import { isHandled } from "../model/words.ts";
import { Icon, IconButton } from "../ui/icon.tsx";
import { STATUS_ICONS } from "../ui/parts.tsx";

export interface Lighting {
  readonly run?: RunView;
  readonly trace?: Trace;
  readonly selected?: string;
  onSelect(box: Box): void;
  setOpen(id: string, open: boolean): void;
}

const ruler = new OffscreenCanvas(0, 0).getContext("2d") as OffscreenCanvasRenderingContext2D;
ruler.font = `600 13.5px ${getComputedStyle(document.body).fontFamily}`;

/** In the font of `.box-name`, which differs much between systems. */
export const nameWidth = (name: string): number => ruler.measureText(name).width;

function caption(node: NodeSpec): string {
  if (node.kind === "map") return `map over ${node.over}`;
  if (node.kind === "signal") return `signal ${node.signal}`;
  if (node.kind === "child") return `child ${node.graph}`;
  if (node.kind === "action" && node.pool) return `pool ${node.pool.name}`;
  if (node.kind === "sleep" && node.ms !== undefined) return `sleep ${duration(node.ms)}`;
  return node.kind;
}

interface Progress {
  readonly text: string;
  readonly done?: number;
  readonly total?: number;
}

function progressOf(node: NodeSpec, place: Place | undefined, run: RunView | undefined): Progress {
  const visit = soleVisit(place);
  const race = raceText(node, visit);
  if (race && !visit) return { text: race };
  if (race && visit?.winners) return { text: `${race}, ${wonText(visit)}` };
  const { total, done, failed } = tally(node.kind === "subgraph" ? [] : shownAt(place), run?.status ?? "running");
  const failures = failed > 0 ? `, ${number(failed)} failed` : "";
  if (race) return { text: `${race}, ${number(done)} done${failures}`, done, total: needOf(node) };
  return { text: total > 0 ? `${number(done)} of ${number(total)} done${failures}` : caption(node), done, total };
}

export function BoxView(props: { box: Box; lighting: Lighting; children: ComponentChildren }): JSX.Element {
  const { box, lighting } = props;
  const { id, name, node, lanes } = box;
  const { run, trace } = lighting;
  const style = { left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px` };
  if (!node) {
    return (
      <div class="terminal" style={style} data-taken={trace?.taken.has(id) ?? false}>
        {name}
      </div>
    );
  }
  const place = trace?.places.get(id);
  const steps = shownAt(place);
  const status = run && statusOfAll(run.status, steps);
  const { text: progress, done = 0, total = 0 } = progressOf(node, place, run);
  const wasHandled = status === "failed" && steps.every((step) => step.status !== "failed" || isHandled(step));
  const text = wasHandled && total === 0 ? "error handled" : progress;
  const isOpen = lanes.length > 0;
  return (
    <div
      class={`box${isOpen ? " open" : ""}`}
      style={style}
      data-node={name}
      data-status={status ?? (run ? "unvisited" : undefined)}
      data-selected={lighting.selected === id}
    >
      <div class="box-head">
        <button type="button" class="box-button" title={name} onClick={() => lighting.onSelect(box)}>
          <span class="box-icon">
            <Icon name={status && status !== "done" ? STATUS_ICONS[status] : node.kind} />
          </span>
          <span class="box-text">
            <span class="box-name">{name}</span>
            <span class="box-caption" title={text}>
              {text}
              {place && place.visits > 1 && ` ×${number(place.visits)}`}
            </span>
          </span>
          {run && <span class="unseen">{status ?? "not visited"}</span>}
        </button>
        {box.canOpen && (
          <IconButton
            icon={isOpen ? "minus" : "plus"}
            label={`${isOpen ? "Close" : "Open"} ${name}`}
            onClick={() => lighting.setOpen(id, !isOpen)}
          />
        )}
        {total > 0 && done < total && <progress max={total} value={done} aria-label={`Branches of ${name}`} />}
      </div>
      {isOpen && <div class="lanes">{props.children}</div>}
    </div>
  );
}
