/** The graph as a picture. With a trace, it shows where the run is and has been. */
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Shape } from "../../../../shared/graph/model/graph.ts";
import { number } from "../format.ts";
import { type Arrow, type Box, curveThrough, type Drawing, drawShape, MOST_PARTS } from "../model/layout.ts";
import type { Scope } from "../model/places.ts";
import { fateOf, needOf, soleVisit } from "../model/races.ts";
import { IconButton } from "../ui/icon.tsx";
import { Empty } from "../ui/parts.tsx";
import { useSize } from "../ui/size.ts";
import { BoxView, type Lighting, nameWidth } from "./box.tsx";

/** Smaller text cannot be read, so a larger picture scrolls instead. */
const LEAST_FIT = 0.68;
const MARGIN = 28;

/** Dragging with the mouse moves the picture. A finger scrolls it already. */
function pan({ buttons, pointerType, currentTarget, movementX, movementY }: PointerEvent): void {
  if (buttons === 1 && pointerType === "mouse") (currentTarget as HTMLElement).scrollBy(-movementX, -movementY);
}

/** A branch that is a single node has its name on its box. */
function LaneTitle({ box, scope, lighting }: { box: Box; scope: Scope; lighting: Lighting }): JSX.Element {
  const { run, trace } = lighting;
  const race = box.node?.kind === "parallel" && needOf(box.node) ? soleVisit(trace?.places.get(box.id)) : undefined;
  const branch = race && [...race.branches.values()].find((each) => each.scope?.id === scope.id);
  const fate = race && run && (branch ? fateOf(branch, race, run.status) : "not started");
  const name = scope.isNode ? undefined : (scope.name ?? scope.spec.id);
  return (
    <div class="lane-title" data-fate={fate}>
      {[name, fate].filter(Boolean).join(": ")}
    </div>
  );
}

function DrawingView({ drawing, lighting }: { drawing: Drawing; lighting: Lighting }): JSX.Element {
  const { width, height, arrows, boxes } = drawing;
  const isTaken = ({ id }: Arrow): boolean => lighting.trace?.taken.has(id) ?? false;
  return (
    <div class="drawing" style={{ width: `${width}px`, height: `${height}px` }}>
      <svg width={width} height={height} aria-hidden="true">
        {arrows.map((arrow, index) => (
          <path
            key={index}
            class="arrow"
            data-kind={arrow.kind}
            data-link={`${arrow.from}>${arrow.to}`}
            data-taken={isTaken(arrow)}
            d={curveThrough(arrow.points)}
            marker-end={isTaken(arrow) ? "url(#taken)" : "url(#untaken)"}
          />
        ))}
      </svg>
      {arrows.map(
        (arrow, index) =>
          arrow.label && (
            <span
              key={index}
              class="arrow-label"
              title={arrow.label}
              data-taken={isTaken(arrow)}
              style={{ left: `${arrow.middle.x}px`, top: `${arrow.middle.y}px` }}
            >
              {arrow.label}
            </span>
          ),
      )}
      {boxes.map((box) => (
        <BoxView key={box.id} box={box} lighting={lighting}>
          {box.lanes.map((lane) => (
            <div key={lane.scope.id} class="lane">
              <LaneTitle box={box} scope={lane.scope} lighting={lighting} />
              <DrawingView drawing={lane} lighting={lighting} />
            </div>
          ))}
        </BoxView>
      ))}
    </div>
  );
}

export function Diagram({ shape, ...given }: { shape: Shape } & Omit<Lighting, "setOpen">): JSX.Element {
  const [opened, setOpened] = useState<ReadonlyMap<string, boolean>>(new Map());
  const drawing = useMemo(() => drawShape(shape, opened, nameWidth), [shape, opened]);
  const view = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(view);
  const [chosenZoom, setZoom] = useState<number>();
  const fit = drawing ? Math.min(1, (width - MARGIN) / drawing.width, (height - MARGIN) / drawing.height) : 1;
  const zoom = chosenZoom ?? Math.max(LEAST_FIT, fit);
  const lighting = { ...given, setOpen: (id: string, open: boolean) => setOpened(new Map(opened).set(id, open)) };

  // Not scrollIntoView, which would move the page too.
  useEffect(() => {
    const pane = view.current as HTMLElement;
    const [box, frame] = [pane.querySelector("[data-selected=true] > .box-head"), pane].map((e) =>
      e?.getBoundingClientRect(),
    );
    if (!box || !frame) return;
    const outside =
      box.top < frame.top || box.bottom > frame.bottom - MARGIN || box.left < frame.left || box.right > frame.right;
    if (outside) pane.scrollBy(box.x - frame.x - (frame.width - box.width) / 2, box.y - frame.y - frame.height / 2);
  }, [given.selected, width]);

  return (
    <section class="pane diagram" aria-label="Graph">
      <div class="pane-head">
        <h2>Graph</h2>
        <IconButton icon="minus" label="Zoom out" onClick={() => setZoom(Math.max(0.1, zoom / 1.25))} />
        <IconButton icon="plus" label="Zoom in" onClick={() => setZoom(Math.min(2, zoom * 1.25))} />
        <IconButton icon="fit" label="Fit the whole graph" onClick={() => setZoom(fit)} />
      </div>
      <div class="canvas" ref={view} onPointerMove={pan}>
        <svg class="markers" aria-hidden="true">
          {["taken", "untaken"].map((id) => (
            <marker
              key={id}
              id={id}
              markerUnits="userSpaceOnUse"
              markerWidth="8"
              markerHeight="8"
              refX="7"
              refY="4"
              orient="auto"
            >
              <path d="M0 0.5 7.5 4 0 7.5z" />
            </marker>
          ))}
        </svg>
        {drawing ? (
          <div class="zoomed" style={{ zoom }}>
            <DrawingView drawing={drawing} lighting={lighting} />
          </div>
        ) : (
          <Empty title="This graph is too large to draw">
            <p>It has more than {number(MOST_PARTS)} nodes and edges. Group nodes into subgraphs to see it here.</p>
          </Empty>
        )}
      </div>
    </section>
  );
}
