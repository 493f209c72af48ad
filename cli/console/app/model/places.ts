/** Maps where a step ran to the box that draws it. All the branches of a map share one drawing. */
import type { Shape } from "../../../../shared/graph/graph.ts";
import { own } from "../../../../shared/graph/json.ts";
import { childRefs } from "../../../../shared/graph/links.ts";
import type { GraphSpec, NodeSpec } from "../../../../shared/graph/spec.ts";

type Stored = Shape["graphs"][string];

/** One drawing of a graph. */
export interface Scope {
  readonly id: string;
  readonly spec: GraphSpec;
  readonly subgraphs: Stored["subgraphs"];
}

export const rootScope = (shape: Shape): Scope => ({ id: "", ...(shape.graphs[shape.root] as Stored) });

export const placeId = (scope: Scope, node: string): string => `${scope.id}${JSON.stringify(node)}`;

export const linkId = (scope: Scope, from: string, to: string, route?: string): string =>
  placeId(scope, from) + JSON.stringify([to, route]);

/** A map over a handler has none. */
export function childScopes(shape: Shape, scope: Scope, node: NodeSpec): Scope[] {
  return childRefs(node).flatMap((ref, lane) => {
    const stored = own(shape.graphs, own(scope.subgraphs, ref) ?? "");
    return stored ? { id: `${placeId(scope, node.name)}${lane}/`, ...stored } : [];
  });
}

/** A segment of a path such as `review/check[2]`. A backslash guards `\`, `/` and `[` in a name. */
const SEGMENT = /((?:\\.|[^\\/[])+)(?:\[(\d+)\])?/gs;

export interface Site {
  /** None for a map over a handler, and for a node that the graph no longer has. */
  readonly scope?: Scope;
  readonly depth: number;
  /** The path of the step that holds this branch. */
  readonly parentPath?: string;
}

export function siteOf(shape: Shape, path: string): Site {
  let scope: Scope | undefined = rootScope(shape);
  const segments = [...path.matchAll(SEGMENT)];
  for (const [, escaped = "", index] of segments) {
    const name = escaped.replace(/\\(.)/gs, "$1");
    const node: NodeSpec | undefined = scope?.spec.nodes.find((each) => each.name === name);
    scope = scope && node && childScopes(shape, scope, node)[node.kind === "parallel" ? Number(index) : 0];
  }
  const last = segments.at(-1);
  return { scope, depth: segments.length, parentPath: last && path.slice(0, Math.max(0, last.index - 1)) };
}
