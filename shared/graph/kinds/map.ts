import { quote } from "../../base/errors.ts";
import type { CompileContext, PartialSpec } from "../checks/context.ts";
import { checkFieldUse } from "../checks/fields.ts";
import { checkRef, isGraph } from "../checks/registry.ts";
import { type Graph, graphsWithin } from "../model/graph.ts";
import type { NodeContext } from "../model/handler.ts";
import { type ActionOptions, actionKeys, checkActionOptions } from "./action.ts";
import { POOL_FOR_CHILD } from "./child.ts";
import {
  type AskedBy,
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
  /** A field of the subgraph that receives each branch's item. */
  readonly itemInto?: string;
}

function checkItemField(context: CompileContext, { ref = "", itemInto }: PartialSpec<MapSpec>, path: string): void {
  const { children, fields, issues } = context;
  if (itemInto === undefined || issues.at(`${path}.ref`)) return;
  const at = `${path}.itemInto`;
  const graph = children.get(ref)?.graph;
  if (!graph)
    issues.add("conflicting_options", at, "A handler has no fields of its own. Read ctx.item, or run a graph.");
  else if (fields.has(itemInto)) {
    const message = `Both graphs have ${quote(itemInto)}, so every branch would write it back. Rename it in one of them.`;
    issues.add("unsuitable_field", at, message);
  } else checkFieldUse({ ...context, fields: graph.fields }, itemInto, at, "replaced");
}

/** A map's pool is the default of its subgraph's actions, which see only that graph's fields. */
function checkPoolField(
  { children, issues }: CompileContext,
  { ref = "", pool }: PartialSpec<MapSpec>,
  path: string,
): void {
  const graph = children.get(ref)?.graph;
  if (!graph || !pool) return;
  const kinds = new Set(graph.spec.nodes.map(({ kind }) => kind));
  if (!kinds.has("action")) {
    const advice = kinds.has("child") ? POOL_FOR_CHILD : "Put it on the nodes that do the work.";
    const message = `Subgraph ${quote(graph.id)} has no action node of its own to take this pool. ${advice}`;
    issues.add("conflicting_options", `${path}.pool`, message);
    return;
  }
  const [, ...inner] = graphsWithin(graph);
  const free = inner
    .flatMap(({ nodes }) => [...nodes.values()])
    .find(({ spec }) => spec.kind === "action" && !spec.pool);
  if (free) {
    const message = `This pool would not reach node ${quote(free.spec.name)}, which is further inside. Put it on the nodes that it is for.`;
    issues.add("conflicting_options", `${path}.pool`, message);
  }
  if (pool.by === undefined || graph.fields.has(pool.by)) return;
  const message = `The nodes of subgraph ${quote(graph.id)} use this pool, so add the field ${quote(pool.by)} to its state.`;
  issues.add("unknown_state_field", `${path}.pool.by`, message);
}

export const MAP: NodeKind<MapSpec> = {
  role: "group",
  keys: () => ({
    over: nameType(),
    ref: refType(),
    concurrency: positiveType().optional(),
    itemInto: nameType().optional().describe("A field of the subgraph that receives each branch's item."),
    ...racingKeys(),
    ...actionKeys(),
  }),
  check(context, node, path) {
    checkFieldUse(context, node.over, `${path}.over`, "list");
    if (checkRef(context, node.ref, `${path}.ref`, "handlers", "subgraphs").length > 1) {
      const message = `${quote(node.ref as string)} is both a handler and a subgraph. Rename one in the registry.`;
      context.issues.add("ambiguous_ref", `${path}.ref`, message);
    }
    const isByItem = node.itemInto !== undefined && node.pool?.by === node.itemInto;
    checkActionOptions(context, isByItem ? { ...node, pool: undefined } : node, path);
    checkPoolField(context, node, path);
    checkItemField(context, node, path);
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

/** The fields of a graph that take such an item. */
type ItemField<Run, Item> =
  Run extends Graph<{ patch: infer Patch }>
    ? {
        [Field in keyof Patch]-?: unknown extends Item ? Field : [Item] extends [Patch[Field]] ? Field : never;
      }[keyof Patch]
    : Run extends Graph
      ? string
      : never;

export interface MapOptions<Over, Run, Target, Field = string, By = string, Item = unknown>
  extends ActionOptions<By | NoInfer<ItemField<Run, Item> & string>>,
    Catching<Target>,
    Racing<Field> {
  readonly over: Over;
  /** A handler or a graph, run once for each item. */
  readonly run: Run;
  /** A field of that graph which receives the item, so that its nodes, routers and approvals see it with its type. */
  readonly itemInto?: NoInfer<ItemField<Run, Item>>;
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
}: MapOptions<
  Over,
  Run,
  Target,
  NoInfer<FieldFor<In, number[]>>,
  NoInfer<Key<In>>,
  ItemOf<NonNullable<In["state"][Over]>>
>): NodeDefinition<
  In,
  "map",
  NoInfer<Target>,
  ResultOf<Run>,
  NoInfer<Run extends Graph ? { graph: Run } : { asks: AskedBy<Run> }>
> => defineNode("map", options, isGraph(run) ? { graph: run } : { handler: run });
