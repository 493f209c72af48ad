import type { Shape } from "./graph.ts";
import type { GraphSpec } from "./spec.ts";
import { withNodesInside } from "./transitions.ts";

// This file imports nothing that needs Node, so that a browser bundle can take it alone.

type Guarded = ReadonlyMap<string, string>;

/**
 * The fields through which whoever starts a run could choose its approvers, forge an approval or lift a budget, each
 * with the reason. `inside` holds those of the spec's subgraphs, which count where the spec shares them.
 */
export function guardedFields(spec: GraphSpec, inside: Iterable<Guarded>): Guarded {
  const guarded = new Map<string, string>();
  const keys = new Set(spec.schema.map(({ key }) => key));
  for (const child of inside) for (const [key, reason] of child) if (keys.has(key)) guarded.set(key, reason);
  for (const { field } of spec.budgets ?? []) guarded.set(field, "has a budget");
  for (const node of withNodesInside(spec.nodes)) {
    if (node.kind !== "approval") continue;
    if (node.approvers && "field" in node.approvers) guarded.set(node.approvers.field, "names approvers");
    for (const key of [node.into, node.approverInto, node.votesInto]) {
      if (key !== undefined) guarded.set(key, "receives an approval's outcome");
    }
  }
  return guarded;
}

export const startFieldsOf = (spec: GraphSpec, guarded: Guarded): readonly string[] =>
  spec.input
    ? [...new Set([...spec.input, ...Object.keys(spec.endUsers?.claims ?? {})])]
    : spec.schema.map(({ key }) => key).filter((key) => !guarded.has(key));

/** The fields that a start may set. */
export function startFields({ root, graphs }: Shape): readonly string[] {
  const known = new Map<string, Guarded>();
  function guardedIn(hash: string): Guarded {
    const { spec, subgraphs } = graphs[hash] as Shape["graphs"][string];
    if (!known.has(hash)) known.set(hash, guardedFields(spec, Object.values(subgraphs).map(guardedIn)));
    return known.get(hash) as Guarded;
  }
  return startFieldsOf(graphs[root]?.spec as GraphSpec, guardedIn(root));
}
