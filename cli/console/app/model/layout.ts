/** Places a graph's boxes and links. A subgraph is laid out first, and then stands in its parent as one large box. */
import { graphlib, layout } from "@dagrejs/dagre";
import type { Shape } from "../../../../shared/graph/model/graph.ts";
import { END, type NodeSpec, START } from "../../../../shared/graph/model/spec.ts";
import { childRefs, type Transition, transitionsOf } from "../../../../shared/graph/model/transitions.ts";
import { childScopes, linkId, placeId, rootScope, type Scope } from "./places.ts";
import { needOf } from "./races.ts";

export interface Point {
  readonly x: number;
  readonly y: number;
}

interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Box extends Point, Size {
  readonly id: string;
  readonly name: string;
  /** None for the start and the end. */
  readonly node?: NodeSpec;
  readonly canOpen: boolean;
  readonly lanes: readonly Drawing[];
}

export interface Arrow extends Transition {
  readonly id: string;
  readonly points: readonly Point[];
  readonly middle: Point;
}

export interface Drawing extends Size {
  readonly scope: Scope;
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

/** Nodes and links in one picture. Past it, layout takes seconds and nobody could read the result. */
export const MOST_PARTS = 400;
/** Subgraphs start closed once the picture has this many. */
const OPEN_PARTS = 90;
const HEAD = 46;
const GAP = 10;
const LANE_TITLE = 20;

const partsOf = ({ spec }: Scope): number => spec.nodes.length + transitionsOf(spec).length;
const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

function sizeOf(nameWidth: number, node: NodeSpec | undefined, lanes: readonly Drawing[]): Size {
  if (!node) return { width: 50, height: 22 };
  // A node with subgraphs has a button beside its name.
  const [least, around] = childRefs(node).length > 0 ? [needOf(node) ? 250 : 196, 94] : [132, 58];
  const width = Math.min(320, Math.max(least, around + Math.ceil(nameWidth)));
  if (lanes.length === 0) return { width, height: HEAD };
  return {
    width: Math.max(width, GAP + sum(lanes.map((lane) => lane.width + GAP))),
    height: HEAD + LANE_TITLE + GAP + Math.max(...lanes.map((lane) => lane.height)),
  };
}

/** Dagre keeps room for a node's edge to itself, at `x`, but the points that it gives miss that room. */
function loopBeside(box: Point & Size, x: number): Pick<Arrow, "points" | "middle"> {
  const side = box.x + box.width / 2;
  const [top, bottom] = [box.y - 15, box.y + 15];
  const points = [
    { x: side, y: bottom },
    { x, y: bottom },
    { x, y: top },
    { x: side, y: top },
  ];
  return { points, middle: { x, y: box.y } };
}

/** `opened` holds the subgraphs that the reader has opened or closed. Gives nothing if the graph is too large. */
export function drawShape(
  shape: Shape,
  opened: ReadonlyMap<string, boolean>,
  widthOf: (name: string) => number,
): Drawing | undefined {
  const root = rootScope(shape);
  let parts = partsOf(root);

  function boxOf(scope: Scope, name: string, node?: NodeSpec): Omit<Box, keyof Point> {
    const id = placeId(scope, name);
    const children = node ? childScopes(shape, scope, node) : [];
    const withChildren = parts + sum(children.map(partsOf));
    const canOpen = children.length > 0 && withChildren <= MOST_PARTS;
    const isOpen = canOpen && (opened.get(id) ?? withChildren <= OPEN_PARTS);
    if (isOpen) parts = withChildren;
    const lanes = isOpen ? children.map(draw) : [];
    return { id, name, node, canOpen, lanes, ...sizeOf(widthOf(name), node, lanes) };
  }

  function draw(scope: Scope): Drawing {
    const links = scope.isNode ? [] : transitionsOf(scope.spec);
    const ends = scope.isNode ? [] : links.some(({ to }) => to === END) ? [START, END] : [START];
    const boxes = [...ends.map((name) => boxOf(scope, name)), ...scope.spec.nodes.map((n) => boxOf(scope, n.name, n))];
    const graph = new graphlib.Graph({ multigraph: true });
    graph.setGraph({ nodesep: 22, ranksep: scope.id ? 20 : 26, edgesep: 16, marginx: 8, marginy: 6 });
    for (const { id, width, height } of boxes) graph.setNode(id, { width, height });
    const edges = links.map((link, index) => {
      const edge = { v: placeId(scope, link.from), w: placeId(scope, link.to), name: String(index) };
      const label = link.label && { width: Math.min(130, 14 + link.label.length * 6.4), height: 18, labelpos: "c" };
      graph.setEdge(edge, label || {});
      return { link, edge };
    });
    layout(graph);
    return {
      scope,
      width: graph.graph().width,
      height: graph.graph().height,
      boxes: boxes
        .map((box) => ({ ...box, x: graph.node(box.id).x - box.width / 2, y: graph.node(box.id).y - box.height / 2 }))
        // The Tab key then follows the picture.
        .sort((a, b) => a.y - b.y || a.x - b.x),
      arrows: edges.map(({ link, edge }) => {
        const { points, x, y } = graph.edge(edge);
        const id = linkId(scope, link);
        return {
          ...link,
          id,
          ...(edge.v === edge.w ? loopBeside(graph.node(edge.v), x) : { points, middle: { x, y } }),
        };
      }),
    };
  }

  return parts > MOST_PARTS ? undefined : draw(root);
}

/** An SVG path that rounds the corners of a line. */
export function curveThrough(points: readonly Point[]): string {
  return points
    .map(({ x, y }, index) => {
      const next = points[index + 1];
      if (index === 0) return `M${x},${y}`;
      if (!next) return `L${x},${y}`;
      const to = index === points.length - 2 ? next : { x: (x + next.x) / 2, y: (y + next.y) / 2 };
      return `Q${x},${y} ${to.x},${to.y}`;
    })
    .slice(0, points.length > 2 ? -1 : undefined)
    .join("");
}
