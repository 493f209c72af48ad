import * as z from "zod";
import { quote } from "../../base/errors.ts";
import type { JsonSchema } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { type CompileContext, itemsOf, type PartialSpec } from "../checks/context.ts";
import { checkFieldUse } from "../checks/fields.ts";
import type { Vote } from "../model/handler.ts";
import { validateSchema } from "../schema/validate-schema.ts";
import { defineNode, type FieldFor, type Host, type Key, type NodeDefinition, type NodeKind } from "./kind.ts";
import { type Awaiting, awaitingKeys, checkWait, type Named, nameType, positiveType, schemaType } from "./parts.ts";

/** What a spec and the builder's options have in common. */
interface ApprovalKeys<Field = string> {
  readonly question?: string;
  /** The fields that the approver is shown. @default none */
  readonly details?: readonly Field[];
  /** Who may answer: fixed names, or a field that holds a name or a list of them. */
  readonly approvers?: readonly string[] | { readonly field: Field };
  /** A `replace` field that receives who answered. */
  readonly approverInto?: Field;
  readonly remindEveryMs?: number;
  /** A field whose value fills the form, so that the approver changes only what is wrong. */
  readonly prefill?: Field;
  /** How many of the approvers must vote yes. `into` becomes false once that can no longer be reached. */
  readonly quorum?: number;
  /** With a quorum: a list field that receives `{ by, value, at }` for each vote, also after a timeout. */
  readonly votesInto?: Field;
}

export interface ApprovalSpec extends Named, Awaiting, ApprovalKeys {
  readonly kind: "approval";
  readonly answer?: JsonSchema;
}

function checkQuorum(context: CompileContext, node: PartialSpec<ApprovalSpec>, path: string): void {
  const { quorum, approvers, answer, votesInto } = node;
  const conflict = (key: string, message: string): void =>
    context.issues.add("conflicting_options", `${path}.${key}`, message);
  checkFieldUse(context, votesInto, `${path}.votesInto`, "results");
  if (context.issues.at(`${path}.quorum`, `${path}.approvers`)) return;
  if (quorum === undefined) {
    if (votesInto !== undefined) conflict("votesInto", "Only an approval with a quorum has votes. Add quorum.");
    return;
  }
  if (!approvers) conflict("quorum", "A quorum counts named people. Add approvers.");
  else if (Array.isArray(approvers) && approvers.length < quorum)
    conflict("quorum", `${approvers.length} approvers cannot reach a quorum of ${quorum}. Lower it, or name more.`);
  if (!context.issues.at(`${path}.into`)) checkFieldUse(context, node.into, `${path}.into`, "verdict");
  if (
    answer &&
    (answer.type !== "boolean" || "const" in answer || "enum" in answer) &&
    !context.issues.at(`${path}.into`)
  )
    conflict("answer", "A vote is yes or no. Make the answer, and the into field, a boolean.");
  if (node.approverInto !== undefined) conflict("approverInto", "A quorum has several approvers. Use votesInto.");
  if (node.prefill !== undefined) conflict("prefill", "A vote is yes or no, so it has no form to fill. Remove this.");
  if (votesInto !== undefined && [node.into, (approvers as { field?: string })?.field].includes(votesInto))
    conflict("votesInto", "The votes need a field of their own.");
}

function checkApproval(context: CompileContext, node: PartialSpec<ApprovalSpec>, path: string): void {
  const { approvers, approverInto } = node;
  checkWait(context, node, path);
  if (node.into !== undefined && context.fields.get(node.into)?.default === true) {
    const message = `Field ${quote(node.into)} defaults to true, so a timeout would look like a yes. Default it to false.`;
    context.issues.add("unsuitable_field", `${path}.into`, message);
  }
  if (node.answer) validateSchema(node.answer, `${path}.answer`, context.issues);
  for (const [key, at] of itemsOf(node.details, `${path}.details`)) checkFieldUse(context, key, at, "shown");
  if (approvers && "field" in approvers)
    checkFieldUse(context, approvers.field, `${path}.approvers.field`, "approvers");
  checkFieldUse(context, approverInto, `${path}.approverInto`, "approver");
  if (approverInto !== undefined && approverInto === node.into) {
    context.issues.add("conflicting_options", `${path}.approverInto`, "The answer and the approver need a field each.");
  }
  checkFieldUse(context, node.prefill, `${path}.prefill`, "shown");
  checkQuorum(context, node, path);
}

export const APPROVAL: NodeKind<ApprovalSpec> = {
  role: "wait",
  keys() {
    const names = z.array(z.string().min(1).max(LIMITS.approverLength)).min(1).max(LIMITS.approvers);
    const error = `Use a list of 1 to ${LIMITS.approvers} names, or {"field": a state field}.`;
    return {
      ...awaitingKeys(),
      question: z.string().optional(),
      details: z.array(nameType()).optional(),
      answer: schemaType().optional(),
      approvers: z.union([names, z.strictObject({ field: nameType() })], { error }).optional(),
      approverInto: nameType().optional(),
      remindEveryMs: positiveType().optional(),
      prefill: nameType().optional().describe("A field whose value fills the form."),
      quorum: positiveType().max(LIMITS.approvers).optional().describe("How many approvers must vote yes."),
      votesInto: nameType().optional().describe("A list field that receives { by, value, at } for each vote."),
    };
  },
  check: checkApproval,
};

export interface ApprovalOptions<In extends Host, Into extends Key<In>, Target, Own = unknown>
  extends Awaiting<Into, Key<In>, Target>,
    ApprovalKeys<Key<In>> {
  /** @default the type of the `into` field */
  readonly answer?: z.ZodType<In["patch"][Into], Own>;
  readonly quorum?: NoInfer<boolean extends In["patch"][Into] ? number : never>;
  readonly votesInto?: FieldFor<In, Vote[]>;
}

/** Pauses until a person answers or, with a quorum, until enough people have voted. */
export const approval = <In extends Host, Into extends Key<In>, const Target extends string = never, Own = never>(
  options: ApprovalOptions<In, Into, Target, Own>,
): NodeDefinition<In, "approval", NoInfer<Target>, undefined, { into: NoInfer<Into>; own: NoInfer<Own> }> =>
  defineNode("approval", options, { typedByInto: "answer" });
