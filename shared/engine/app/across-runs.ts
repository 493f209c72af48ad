/** What the graphs of an app must agree on, because their runs meet: the input of child runs, and pools. */
import { MilepostError, quote } from "../../base/errors.ts";
import { memoize } from "../../base/memoize.ts";
import type { PoolSpec } from "../../graph/kinds/action.ts";
import type { ChildSpec } from "../../graph/kinds/child.ts";
import { type Graph, graphsWithin } from "../../graph/model/graph.ts";
import { isRequired } from "../../graph/model/patch.ts";
import type { NodeSpec } from "../../graph/model/spec.ts";
import { startFieldsOf } from "../../graph/model/writers.ts";
import type { App } from "./define-app.ts";

function* nodesOf({ graphs, submitted }: App): Generator<[spec: NodeSpec, place: string]> {
  const roots = [...graphs, ...Object.values(submitted?.subgraphs ?? {})];
  for (const { id, nodes } of new Set(roots.flatMap((graph) => [...graphsWithin(graph)])))
    for (const { spec } of nodes.values()) yield [spec, `node ${quote(spec.name)} of graph ${quote(id)}`];
}

function childFault({ graph: id, input = [] }: ChildSpec, graph: Graph | undefined): string | undefined {
  if (!graph) return `Add graph ${quote(id)} to the app.`;
  const allowed = startFieldsOf(graph.spec, graph.guarded);
  const refused = input.find((key) => !allowed.includes(key));
  if (refused !== undefined)
    return `Graph ${quote(id)} does not take ${quote(refused)} as input. It takes: ${allowed.join(", ") || "none"}.`;
  const missing = [...graph.fields.values()].find((field) => isRequired(field) && !input.includes(field.key));
  return missing && `Graph ${quote(id)} needs ${quote(missing.key)}. Add that field to the node's input.`;
}

const describePool = ({ size, by }: PoolSpec): string => `size ${size}${by === undefined ? "" : " by a field"}`;

/** The size of each pool by its name. It throws if two nodes disagree. */
export const poolSizesOf: (app: App) => ReadonlyMap<string, number> = memoize((app) => {
  const pools = new Map<string, { pool: PoolSpec; place: string }>();
  for (const [spec, place] of nodesOf(app)) {
    const pool = "pool" in spec ? spec.pool : undefined;
    if (!pool) continue;
    const first = pools.get(pool.name) ?? { pool, place };
    pools.set(pool.name, first);
    if (describePool(pool) === describePool(first.pool)) continue;
    const message = `Pool ${quote(pool.name)} has ${describePool(first.pool)} at ${first.place}, but ${describePool(pool)} at ${place}. Make them agree, or give one another name.`;
    throw new MilepostError("invalid_app", message);
  }
  return new Map(Array.from(pools, ([name, { pool }]) => [name, pool.size]));
});

export function checkAcrossRuns(app: App): void {
  poolSizesOf(app);
  for (const [spec, place] of nodesOf(app)) {
    if (spec.kind !== "child") continue;
    const graph = app.graphs.find(({ id }) => id === spec.graph);
    const fault = childFault(spec, graph);
    if (fault) throw new MilepostError("invalid_app", `The child run at ${place} could not start. ${fault}`);
  }
}
