import * as z from "zod";
import { quote } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import type { CompileContext, PartialSpec } from "../checks/context.ts";
import { checkFieldUse } from "../checks/fields.ts";
import { checkRef } from "../checks/registry.ts";
import { doNotRetry, type Handler, type NodeContext } from "../model/handler.ts";
import { isZod } from "../schema/from-zod.ts";
import {
  type AskedBy,
  defineNode,
  type HandlerFor,
  type Host,
  type Key,
  type KeysOf,
  type NodeDefinition,
  type NodeKind,
  type ResultOf,
} from "./kind.ts";
import {
  type Catching,
  catchingKeys,
  durationType,
  idType,
  type Named,
  nameType,
  positiveType,
  refType,
} from "./parts.ts";

export interface RetrySpec {
  /** Every try, the first included. */
  readonly attempts: number;
  readonly delayMs?: number;
  readonly factor?: number;
  readonly maxDelayMs?: number;
}

export interface PoolSpec<Field = string> {
  /** Nodes that name the same pool share it, in any graph of the app. */
  readonly name: string;
  /** How many attempts may run at once, across all runs. */
  readonly size: number;
  /** A field, each value of which has a pool of this size to itself. */
  readonly by?: Field;
}

export interface ActionOptions<Field = string> {
  readonly pool?: PoolSpec<Field>;
  readonly retry?: RetrySpec;
  readonly timeoutMs?: number;
  readonly atMostOnce?: boolean;
  /** Runs in the dispatcher: faster, but with no grants, and it cannot be terminated. */
  readonly inline?: boolean;
  /** The name of a separate Lambda function for this node. */
  readonly function?: string;
}

export interface ActionSpec extends Named, Catching, ActionOptions {
  readonly kind: "action";
  readonly ref: string;
}

const FUNCTION_NAME = /^[A-Za-z][A-Za-z0-9-]{0,39}$/;

export function actionKeys(): KeysOf<ActionOptions & Catching> {
  const retry: KeysOf<RetrySpec> = {
    attempts: positiveType().describe("Every try, the first included."),
    delayMs: durationType().optional(),
    factor: z.number().min(1).optional(),
    maxDelayMs: durationType().optional(),
  };
  const pool: KeysOf<PoolSpec> = {
    name: idType(),
    size: positiveType().max(LIMITS.poolSize).describe("How many attempts may run at once, across all runs."),
    by: nameType().optional().describe("A field, each value of which has a pool to itself."),
  };
  return {
    ...catchingKeys(),
    pool: z.strictObject(pool).optional(),
    retry: z.strictObject(retry).optional(),
    timeoutMs: positiveType().max(LIMITS.nodeTimeoutMs).optional(),
    atMostOnce: z.boolean().optional(),
    inline: z.boolean().optional(),
    function: z.string().regex(FUNCTION_NAME, "Use 1 to 40 letters, digits and dashes, a letter first.").optional(),
  };
}

export function checkActionOptions(context: CompileContext, node: PartialSpec<ActionOptions>, path: string): void {
  checkFieldUse(context, node.pool?.by, `${path}.pool.by`, "replaced");
  if (!node.inline || node.function === undefined) return;
  context.issues.add(
    "conflicting_options",
    `${path}.function`,
    "An inline node has no function of its own. Remove one of the two.",
  );
}

export const ACTION: NodeKind<ActionSpec> = {
  role: "work",
  keys: () => ({ ref: refType(), ...actionKeys() }),
  check(context, node, path) {
    checkRef(context, node.ref, `${path}.ref`, "handlers");
    checkActionOptions(context, node, path);
  },
};

/** TypeScript cannot follow edges, so only this check makes the type of `ctx.resume` true. */
const resuming =
  (type: z.ZodType, handler: Handler): Handler =>
  (state, ctx) => {
    const { success, data: resume } = type.safeParse(ctx.resume);
    if (success) return handler(state, { ...ctx, resume });
    throw doNotRetry(
      `ctx.resume does not fit the resume type of node ${quote(ctx.node)}. Give the interrupt before it the same type as its answer.`,
    );
  };

interface Resuming<Answer> {
  /** The `answer` type of the interrupt before this node. It becomes the type of `ctx.resume`. */
  readonly resume?: z.ZodType<Answer>;
}

/** A handler with options. One that needs none can be a node by itself. */
export function action<
  In extends Host,
  Run extends HandlerFor<In, NodeContext<unknown, Answer>>,
  const Target extends string = never,
  Answer = unknown,
>(
  handler: Run,
  options?: ActionOptions<NoInfer<Key<In>>> & Catching<Target> & Resuming<Answer>,
): NodeDefinition<In, "action", NoInfer<Target>, ResultOf<Run>, { asks: AskedBy<Run> }> {
  const { resume, ...rest } = options ?? {};
  // Anything else is left for the compiler to report.
  if (!isZod(resume) || typeof handler !== "function") return defineNode("action", options, { handler });
  return defineNode("action", rest, { handler: resuming(resume, handler as Handler) });
}
