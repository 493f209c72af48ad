/** Maps where a step ran to the box that draws it. All the branches of a map share one drawing. */

import { own } from "../../../../shared/base/json.ts";
import type { Shape } from "../../../../shared/graph/model/graph.ts";
import { renamed } from "../../../../shared/graph/model/migrations.ts";
import type { GraphSpec, NodeSpec } from "../../../../shared/graph/model/spec.ts";
import { branchNames, childRefs, nodesInside, type Transition } from "../../../../shared/graph/model/transitions.ts";

type Stored = Shape["graphs"][string];

/** One drawing of a graph. */
export interface Scope {
  readonly id: string;
  readonly spec: GraphSpec;
  readonly subgraphs: Stored["subgraphs"];
  /** Of the branch, if its node names them. */
  readonly name?: string;
  /** The branch is a single node, and is drawn with no start or end. */
  readonly isNode?: boolean;
}

export const rootScope = (shape: Shape): Scope => ({ id: "", ...(shape.graphs[shape.root] as Stored) });

export const placeId = (scope: Scope, node: string): string => `${scope.id}${JSON.stringify(node)}`;

/** An edge and an error route may join the same two nodes. */
export const linkId = (scope: Scope, { from, to, kind, label }: Transition): string =>
  placeId(scope, from) + JSON.stringify([to, kind, kind === "route" ? label : undefined]);

/** A map over a handler has none. */
export function childScopes(shape: Shape, scope: Scope, node: NodeSpec): Scope[] {
  const [names, singles] = [branchNames(node), new Map(nodesInside(node).map((each) => [each.name, each]))];
  const { id, schema, migrations } = scope.spec;
  return childRefs(node).flatMap((ref, lane): Scope | [] => {
    const where = { id: `${placeId(scope, node.name)}${lane}/`, name: names?.[lane] };
    const single = singles.get(where.name ?? "");
    if (single)
      return { ...scope, ...where, isNode: true, spec: { id, schema, migrations, nodes: [single], edges: [] } };
    const stored = own(shape.graphs, own(scope.subgraphs, ref) ?? "");
    return stored ? { ...where, ...stored } : [];
  });
}

/** A segment of a path such as `review/check[2]` or `wait[signed]`. A backslash guards `\`, `/` and `[` in a name. */
const SEGMENT = /((?:\\.|[^\\/[])+)(?:\[([^\]]+)\])?/gs;

interface Segment {
  readonly name: string;
  readonly branch?: string;
  /** Its offset in the path. */
  readonly start: number;
}

export interface Site {
  /** None for a map over a handler, and for a node that the graph no longer has. */
  readonly scope?: Scope;
  readonly depth: number;
  /** What the branch is called: its name, or else its index. */
  readonly label?: string;
  /** The path of the step that holds this branch. */
  readonly parentPath?: string;
}

export const segmentsOf = (path: string): Segment[] =>
  Array.from(path.matchAll(SEGMENT), ({ 1: escaped = "", 2: branch, index }) => ({
    name: escaped.replace(/\\(.)/gs, "$1"),
    branch,
    start: index,
  }));

export const segmentText = ({ name, branch }: Segment): string =>
  name.replace(/[\\/[]/g, "\\$&") + (branch === undefined ? "" : `[${branch}]`);

export function scopeInside(shape: Shape, scope: Scope | undefined, { name, branch }: Segment): Scope | undefined {
  const node = scope?.spec.nodes.find((each) => each.name === name);
  if (!scope || !node) return undefined;
  const children = childScopes(shape, scope, node);
  if (node.kind !== "parallel" || !branch) return children[0];
  const named = (wanted: string): Scope | undefined => children.find((child) => child.name === wanted);
  return (
    children[Number(branch)] ?? named(branch) ?? named(renamed(scope.spec.migrations ?? [], "renameNodes", branch))
  );
}

export function siteOf(shape: Shape, path: string): Site {
  let scope: Scope | undefined = rootScope(shape);
  const segments = segmentsOf(path);
  for (const segment of segments) scope = scopeInside(shape, scope, segment);
  const last = segments.at(-1);
  return {
    scope,
    depth: segments.length,
    label: scope?.name ?? last?.branch,
    parentPath: last && path.slice(0, Math.max(0, last.start - 1)),
  };
}
