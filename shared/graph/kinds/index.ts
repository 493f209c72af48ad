/** Every kind of node. The package exports all that this file names, and not the table, which is its default export. */

import { ACTION, type ActionSpec } from "./action.ts";
import { APPROVAL, type ApprovalSpec } from "./approval.ts";
import { CHILD, type ChildSpec } from "./child.ts";
import { FAIL, type FailSpec } from "./fail.ts";
import type { NodeKind } from "./kind.ts";
import { MAP, type MapSpec } from "./map.ts";
import { PARALLEL, type ParallelSpec } from "./parallel.ts";
import { SIGNAL, type SignalSpec } from "./signal.ts";
import { SLEEP, type SleepSpec } from "./sleep.ts";
import { SUBGRAPH, type SubgraphSpec } from "./subgraph.ts";

export { type ActionOptions, type ActionSpec, action, type PoolSpec, type RetrySpec } from "./action.ts";
export { type ApprovalOptions, type ApprovalSpec, approval } from "./approval.ts";
export { type ChildOptions, type ChildSpec, child } from "./child.ts";
export { type FailSpec, fail } from "./fail.ts";
export { type MapOptions, type MapSpec, map } from "./map.ts";
export { type ParallelOptions, type ParallelSpec, parallel } from "./parallel.ts";
export { type SignalNodeOptions, type SignalSpec, signal } from "./signal.ts";
export { type SleepSpec, sleep } from "./sleep.ts";
export { type SubgraphSpec, subgraph } from "./subgraph.ts";

/** The spec of each kind of node. */
export interface NodeSpecs {
  readonly action: ActionSpec;
  readonly subgraph: SubgraphSpec;
  readonly map: MapSpec;
  readonly parallel: ParallelSpec;
  readonly approval: ApprovalSpec;
  readonly signal: SignalSpec;
  readonly sleep: SleepSpec;
  readonly child: ChildSpec;
  readonly fail: FailSpec;
}

/** Does not compile unless this file exports a builder under the name of each kind. */
type WithBuilder<Kind extends keyof typeof import("./index.ts")> = Kind;

const KINDS: { readonly [Kind in WithBuilder<keyof NodeSpecs>]: NodeKind<NodeSpecs[Kind]> } = {
  action: ACTION,
  subgraph: SUBGRAPH,
  map: MAP,
  parallel: PARALLEL,
  approval: APPROVAL,
  signal: SIGNAL,
  sleep: SLEEP,
  child: CHILD,
  fail: FAIL,
};

export default KINDS;
