import * as z from "zod";
import { quote } from "../../base/errors.ts";
import { pathText } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { type CompileContext, itemsOf, type PartialSpec } from "../checks/context.ts";
import { checkRef } from "../checks/registry.ts";
import type { Graph } from "../model/graph.ts";
import { END, START, type UnnamedNode } from "../model/spec.ts";
import {
  defineNode,
  type FieldFor,
  type Host,
  type NodeDefinition,
  type NodeKind,
  type ResultOf,
  type Runnable,
  type TargetOf,
} from "./kind.ts";
import {
  type Catching,
  catchingKeys,
  checkRace,
  type Named,
  positiveType,
  type Racing,
  racingKeys,
  refType,
} from "./parts.ts";

export interface ParallelSpec extends Named, Catching, Racing {
  readonly kind: "parallel";
  /** The ids of subgraphs. By name, a branch may also be a single node, which works on this graph's fields. */
  readonly branches: readonly string[] | { readonly [name: string]: string | UnnamedNode };
  readonly concurrency?: number;
}

/** A name goes into paths, where digits alone are an index. An object would also put such keys out of order. */
const BRANCH_NAME = /^\p{L}[\p{L}\p{N} _.-]{0,199}$/u;

function checkNamed(context: CompileContext, name: string, branch: unknown, path: string): void {
  const { issues } = context;
  if (!BRANCH_NAME.test(name) || name === START || name === END) {
    const message = `Rename branch ${quote(name)}. A name begins with a letter, goes on with letters, digits, spaces and _-. characters, and is not "start" or "end".`;
    issues.add("invalid_spec", path, message);
  }
  if (typeof branch === "string") return void checkRef(context, branch, path, "subgraphs");
  for (const [key, to] of Object.entries(branch ?? {})) {
    if ((key !== "onError" && key !== "onTimeout") || to === END) continue;
    const message = `A branch that is one node has no other node to go to. Use "end" to count it as finished, or make the branch a graph.`;
    issues.add("unknown_edge_target", `${path}.${key}`, message);
  }
}

function checkParallel(context: CompileContext, node: PartialSpec<ParallelSpec>, path: string): void {
  const { issues } = context;
  const { branches = [], need = 0 } = node;
  const [at, count] = [`${path}.branches`, Object.keys(branches).length];
  if (Array.isArray(branches))
    for (const [id, place] of itemsOf(branches, at)) checkRef(context, id, place, "subgraphs");
  else for (const [name, branch] of Object.entries(branches)) checkNamed(context, name, branch, pathText(at, [name]));
  checkRace(context, node, path);
  // A malformed branch has been taken out, so the count would mislead.
  if (issues.found) return;
  if (!Array.isArray(branches) && (count === 0 || count > LIMITS.branches))
    issues.add("invalid_spec", at, `Give 1 to ${LIMITS.branches} branches.`);
  else if (need > count)
    issues.add(
      "conflicting_options",
      `${path}.need`,
      `There are ${count} branches, so ${need} cannot finish. Lower it.`,
    );
}

export const PARALLEL: NodeKind<ParallelSpec> = {
  role: "group",
  keys: (unnamedNode) => ({
    branches: z.union(
      [
        z.array(refType()).min(1).max(LIMITS.branches),
        z.record(
          z.string(),
          z.union([refType(), unnamedNode], { error: "Use a subgraph's id, or a node with no name." }),
        ),
      ],
      { error: "Use a list of subgraphs, or an object of named branches." },
    ),
    concurrency: positiveType().optional(),
    ...racingKeys(),
    ...catchingKeys(),
  }),
  check: checkParallel,
};

type Branches<In extends Host> = readonly Graph[] | Readonly<Record<string, Graph | Runnable<In>>>;
/** TypeScript first tries the options before it knows the names, and they must pass then. */
type NameIn<Given> =
  Branches<Host> extends Given
    ? never
    : Given extends readonly unknown[]
      ? string
      : string extends keyof Given
        ? never
        : keyof Given;
type BranchIn<Given> = Given extends readonly unknown[] ? never : Given[keyof Given];

export interface ParallelOptions<Field, Target> extends Catching<Target>, Racing<Field> {
  /** @default 16 */
  readonly concurrency?: number;
}

/** One branch for each graph of a list, or for each graph or single node of an object. */
export const parallel = <In extends Host, const Given extends Branches<In>, const Target extends string = never>(
  branches: Given,
  options?: ParallelOptions<NoInfer<FieldFor<In, NameIn<Given>[]>>, Target>,
): NodeDefinition<
  In,
  "parallel",
  NoInfer<Target | Stray<TargetOf<BranchIn<Given>>>>,
  ResultOf<BranchIn<Given>>,
  NoInfer<Given extends readonly unknown[] ? { graph: Given[number] } : { branches: Given }>
> => defineNode("parallel", options, { branches });

/** No graph has such a node, so `defineGraph` reports it. */
type Stray<To> = To extends "end" ? never : `${To & string} (a branch that is one node can only go to "end")`;
