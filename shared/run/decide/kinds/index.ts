import type { NodeSpecs } from "../../../graph/kinds/index.ts";
import type { GraphNode } from "../../../graph/model/graph.ts";
import type { NodeSpec } from "../../../graph/model/spec.ts";
import { action } from "./action.ts";
import { approval } from "./approval.ts";
import type { Behaviour } from "./behaviour.ts";
import { map, parallel, subgraph } from "./branching.ts";
import { child } from "./child.ts";
import { fail } from "./fail.ts";
import { signal } from "./signal.ts";
import { sleep } from "./sleep.ts";

const BEHAVIOURS: { readonly [Kind in keyof NodeSpecs]: Behaviour<NodeSpecs[Kind]> } = {
  action,
  subgraph,
  map,
  parallel,
  approval,
  signal,
  sleep,
  child,
  fail,
};

export const behaviourOf = ({ spec }: GraphNode): Behaviour<NodeSpec> => BEHAVIOURS[spec.kind];
