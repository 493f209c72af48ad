import * as z from "zod";
import type { JsonSchema } from "../../base/json.ts";
import { validateSchema } from "../schema/validate-schema.ts";
import { defineNode, type Host, type Key, type NodeDefinition, type NodeKind } from "./kind.ts";
import { type Awaiting, awaitingKeys, checkWait, idType, type Named, schemaType } from "./parts.ts";

/** What a spec and the builder's options have in common. */
interface SignalKeys {
  /** Inside a map, lets a signal with no `path` go to whichever branch has waited longest. @default false */
  readonly anyBranch?: boolean;
  /** With `false`, the node takes only what is sent while it waits, and other signals of its name are dropped. @default true */
  readonly keep?: boolean;
}

export interface SignalSpec extends Named, Awaiting, SignalKeys {
  readonly kind: "signal";
  readonly signal: string;
  readonly schema?: JsonSchema;
}

export const SIGNAL: NodeKind<SignalSpec> = {
  role: "wait",
  keys: () => ({
    signal: idType(),
    ...awaitingKeys(),
    schema: schemaType().optional(),
    anyBranch: z.boolean().optional(),
    keep: z.boolean().optional().describe("With false, it takes only what is sent while it waits."),
  }),
  check(context, node, path) {
    checkWait(context, node, path);
    if (node.schema) validateSchema(node.schema, `${path}.schema`, context.issues);
  },
};

export interface SignalNodeOptions<In extends Host, Into extends Key<In>, Target, Own = unknown>
  extends Awaiting<Into, Key<In>, Target>,
    SignalKeys {
  /** Narrows the type of the `into` field. */
  readonly schema?: z.ZodType<In["patch"][Into], Own>;
}

/** Sleeps until a signal of this name comes. */
export const signal = <
  In extends Host,
  Into extends Key<In>,
  const Target extends string = never,
  Name extends string = string,
  Own = never,
>(
  name: Name,
  options: SignalNodeOptions<In, Into, Target, Own>,
): NodeDefinition<
  In,
  "signal",
  NoInfer<Target>,
  undefined,
  { signal: NoInfer<Name>; into: NoInfer<Into>; own: NoInfer<Own> }
> => defineNode("signal", { ...options, signal: name });
