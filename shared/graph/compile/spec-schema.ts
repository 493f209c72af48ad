import * as z from "zod";
import type { Json, JsonObject } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import KINDS from "../kinds/index.ts";
import type { KeysOf } from "../kinds/kind.ts";
import { idType, nameType, positiveType, refType, schemaType } from "../kinds/parts.ts";
import {
  type BudgetSpec,
  type EdgeSpec,
  END_USER_ACTS,
  type EndUsersSpec,
  FIELD_TYPES,
  type FieldSpec,
  type GraphLimits,
  type GraphSpec,
  type MigrationSpec,
  type NodeSpec,
  REDUCERS,
  type UnnamedNode,
} from "../model/spec.ts";

const objectOf = <Spec>(keys: KeysOf<Spec>): z.ZodObject & z.ZodType<Spec> => z.strictObject(keys) as never;

type Conditional = Extract<EdgeSpec, { kind: "conditional" }>;

function build(): z.ZodType<GraphSpec> {
  const [name, ref, id, positive] = [nameType(), refType(), idType(), positiveType()];
  const renames = z.record(name, name).optional();
  const field = objectOf<FieldSpec>({
    key: name,
    type: z.enum(FIELD_TYPES),
    reducer: z.enum(REDUCERS).optional(),
    default: (z.unknown() as z.ZodType<Json>).optional(),
    optional: z.boolean().optional(),
    schema: schemaType().optional(),
  });
  const nodeWith = (more: object): z.ZodType =>
    z.discriminatedUnion("kind", kinds.map((keys) => z.strictObject({ ...more, ...keys })) as never);
  const unnamedNode = z.lazy(() => nodeWith({})).meta({ id: "BranchNode" }) as z.ZodType<UnnamedNode>;
  const kinds: object[] = Object.entries(KINDS).map(([kind, { keys }]) => ({
    kind: z.literal(kind),
    ...keys(unnamedNode),
  }));
  const node = nodeWith({ name }) as z.ZodType<NodeSpec>;
  const routes = z.array(objectOf<Conditional["routes"][number]>({ key: z.string(), target: name }));
  const edge = z.discriminatedUnion("kind", [
    objectOf<Exclude<EdgeSpec, Conditional>>({ kind: z.literal("fixed"), from: name, to: name }),
    objectOf<Conditional>({ kind: z.literal("conditional"), from: name, router: ref, routes }),
  ]);
  const limits = objectOf<GraphLimits>({
    maxSteps: positive.optional(),
    maxVisitsPerNode: positive.optional(),
    timeLimitMs: positive.optional(),
    per: z.enum(["run", "wait"]).optional(),
  });
  const budget = objectOf<BudgetSpec>({ field: name, max: z.number(), onExceed: z.enum(["fail", "pause"]).optional() });
  const migration = objectOf<MigrationSpec>({
    version: z.int().min(2),
    renameNodes: renames,
    renameFields: renames,
    dropFields: z.array(name).optional(),
    renameSignals: z.record(id, id).optional(),
    dropSignals: z.array(id).optional(),
    ref: ref.optional(),
  });
  const endUsers = objectOf<EndUsersSpec>({
    read: z.array(name).optional().describe("The fields that the run's owner sees."),
    signals: z.array(id).optional().describe("The signals that they may send."),
    may: z.array(z.enum(END_USER_ACTS)).optional(),
    claims: z.record(name, name).optional().describe("By field, the claim of their token that sets it."),
  });
  return objectOf<GraphSpec & { $schema?: string }>({
    $schema: z.string().optional(),
    id,
    schema: z.array(field).describe("The state's fields."),
    nodes: z.array(node).max(LIMITS.nodes),
    edges: z.array(edge).describe('One edge from "start", and one from each node but a fail node. "end" finishes.'),
    input: z.array(name).optional().describe("The fields that a start may set."),
    editable: z.array(name).optional().describe("The fields that the patch of a resume may set."),
    key: name.optional().describe("A field for each value of which at most one run is unfinished."),
    lookup: z.array(name).max(LIMITS.lookupFields).optional().describe("The fields by which a run can be found."),
    endUsers: endUsers.optional(),
    limits: limits.optional(),
    budgets: z.array(budget).optional(),
    onFailure: name.optional(),
    onCancel: name.optional(),
    migrations: z.array(migration).optional(),
  });
}

let built: z.ZodType | undefined;

/** Built on first use, because a function that never compiles a graph should not pay for it at start-up. */
export function specSchema(): z.ZodType {
  built ??= build();
  return built;
}

/** The structure of a spec. The compiler also checks what a JSON Schema cannot, such as that each edge has a target. */
export const specJsonSchema = (): JsonObject => ({
  title: "Milepost graph",
  ...(z.toJSONSchema(specSchema()) as object),
});
