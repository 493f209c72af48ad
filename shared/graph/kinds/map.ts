import { quote } from "../../base/errors.ts";
import type { CompileContext, PartialSpec } from "../checks/context.ts";
import { checkFieldUse } from "../checks/fields.ts";
import { checkRef, isGraph } from "../checks/registry.ts";
import type { Graph } from "../model/graph.ts";
import type { NodeContext } from "../model/handler.ts";
import { type ActionOptions, actionKeys, checkActionOptions } from "./action.ts";
import {
  defineNode,
  type FieldFor,
  type HandlerFor,
  type Host,
  type Key,
  type NodeDefinition,
  type NodeKind,
  type ResultOf,
} from "./kind.ts";
import {
  type Catching,
  checkRace,
  type Named,
  nameType,
  positiveType,
  type Racing,
  racingKeys,
  refType,
} from "./parts.ts";

export interface MapSpec extends Named, Catching, Racing, ActionOptions {
  readonly kind: "map";
  readonly over: string;
  readonly ref: string;
  readonly concurrency?: number;
}

/** A map's pool is the default of its subgraph's actions, which see only that graph's fields. */
function checkPoolField(
  { children, issues }: CompileContext,
  { ref = "", pool }: PartialSpec<MapSpec>,
  path: string,
): void {
  const graph = children.get(ref)?.graph;
  if (!graph || pool?.by === undefined || graph.fields.has(pool.by)) return;
  const message = `The nodes of subgraph ${quote(graph.id)} use this pool, so add the field ${quote(pool.by)} to its state.`;
  issues.add("unknown_state_field", `${path}.pool.by`, message);
}

export const MAP: NodeKind<MapSpec> = {
  role: "group",
  keys: () => ({
    over: nameType(),
    ref: refType(),
    concurrency: positiveType().optional(),
    ...racingKeys(),
    ...actionKeys(),
  }),
  check(context, node, path) {
    checkFieldUse(context, node.over, `${path}.over`, "list");
    if (checkRef(context, node.ref, `${path}.ref`, "handlers", "subgraphs").length > 1) {
      const message = `${quote(node.ref as string)} is both a handler and a subgraph. Rename one in the registry.`;
      context.issues.add("ambiguous_ref", `${path}.ref`, message);
    }
    checkActionOptions(context, node, path);
    checkPoolField(context, node, path);
    checkRace(context, node, path);
  },
};

type ListKey<In extends Host> = {
  [Field in Key<In>]: unknown extends In["state"][Field]
    ? Field
    : NonNullable<In["state"][Field]> extends readonly unknown[]
      ? Field
      : never;
}[Key<In>];

type ItemOf<List> = List extends readonly (infer Item)[] ? Item : unknown;

type BranchContext<List> = NodeContext<ItemOf<NonNullable<List>>> & { readonly index: number };

export interface MapOptions<Over, Run, Target, Field = string, By = string>
  extends ActionOptions<By>,
    Catching<Target>,
    Racing<Field> {
  readonly over: Over;
  /** A handler or a graph, run once for each item. */
  readonly run: Run;
  /** @default 16 */
  readonly concurrency?: number;
}

/** One branch for each item of a list field. */
export const map = <
  In extends Host,
  Over extends ListKey<In>,
  Run extends Graph | HandlerFor<In, BranchContext<In["state"][Over]>>,
  const Target extends string = never,
>({
  run,
  ...options
}: MapOptions<Over, Run, Target, NoInfer<FieldFor<In, number[]>>, NoInfer<Key<In>>>): NodeDefinition<
  In,
  "map",
  NoInfer<Target>,
  ResultOf<Run>
> => defineNode("map", options, isGraph(run) ? { graph: run } : { handler: run });
