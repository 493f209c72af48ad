import * as z from "zod";
import { quote } from "../../base/errors.ts";
import { type CompileContext, itemsOf, type PartialSpec } from "../checks/context.ts";
import { checkFieldUse } from "../checks/fields.ts";
import { isGraph } from "../checks/registry.ts";
import type { Graph } from "../model/graph.ts";
import type { InputOf } from "../model/infer.ts";
import { couldFill } from "../schema/overlap.ts";
import { defineNode, type FieldFor, type Host, type Key, type NodeDefinition, type NodeKind } from "./kind.ts";
import { type Catching, catchingKeys, idType, type Named, nameType } from "./parts.ts";

export interface ChildOptions<Input = string, Into = string, Target = string, Waits = boolean>
  extends Catching<Target> {
  /** The fields of this graph's state that the child gets as its input, under the same names. */
  readonly input?: readonly Input[];
  /** Receives the child's final state or, with `wait: false`, its id. An `append` field gets it as one more item. */
  readonly into?: Into;
  /** With `false`, the node ends as soon as the child has started. @default true */
  readonly wait?: Waits;
}

export interface ChildSpec extends Named, ChildOptions {
  readonly kind: "child";
  /** The id of a graph in the app. */
  readonly graph: string;
}

export const POOL_FOR_CHILD = "A pool does not reach a child run, so put it on the child graph's own nodes.";

/** The schema of an `append` field describes each item. */
function checkItems({ fields, issues }: CompileContext, { into, wait }: PartialSpec<ChildSpec>, path: string): void {
  const field = into === undefined ? undefined : fields.get(into);
  if (field?.reducer !== "append" || !field.schema || issues.found) return;
  const [type, given] = wait === false ? ["string", "id, which is a string"] : ["object", "state, which is an object"];
  if (couldFill({ type }, field.schema, "part")) return;
  const message = `${quote(field.key)} gets the child's ${given}, as one more item. Give its items a type that allows that.`;
  issues.add("unsuitable_field", path, message);
}

export const CHILD: NodeKind<ChildSpec> = {
  role: "wait",
  keys: () => ({
    graph: idType().describe("The id of a graph in the app."),
    input: z.array(nameType()).optional().describe("The fields that the child gets as its input."),
    into: nameType().optional().describe("Receives the child's final state or, with wait: false, its id."),
    wait: z.boolean().optional(),
    ...catchingKeys(),
  }),
  check(context, node, path) {
    for (const [key, at] of itemsOf(node.input, `${path}.input`)) checkFieldUse(context, key, at, "shown");
    checkFieldUse(context, node.into, `${path}.into`, node.wait === false ? "childId" : "childState");
    checkItems(context, node, `${path}.into`);
  },
};

type InputKey<In extends Host, Child> = Child extends Graph ? Key<In> & keyof InputOf<Child> : Key<In>;

/** The fields that hold an object or a list. The value itself is checked when it arrives. */
type ObjectKey<In extends Host> = {
  [Field in Key<In>]: unknown extends In["state"][Field]
    ? Field
    : [Extract<In["state"][Field], object>] extends [never]
      ? never
      : Field;
}[Key<In>];

/** Starts a run of its own, of a graph in the app. Give the id where the graph is not at hand, as when it starts itself. */
export const child = <
  In extends Host,
  Child extends Graph | string,
  const Target extends string = never,
  const Waits extends boolean = true,
>(
  graph: Child,
  options?: ChildOptions<
    NoInfer<InputKey<In, Child>>,
    NoInfer<Waits extends false ? FieldFor<In, string> | FieldFor<In, string[]> : ObjectKey<In>>,
    Target,
    Waits
  >,
): NodeDefinition<In, "child", NoInfer<Target>> =>
  defineNode("child", { ...options, graph: isGraph(graph) ? graph.id : graph });
