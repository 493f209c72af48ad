/** The SDK's tools, split between the step that asks the model and the steps that run them. */
import { asSchema, isDeepEqualData, jsonSchema, type ModelMessage, type Tool, type ToolSet } from "ai";
import { messageOf, quote } from "../base/errors.ts";
import { fingerprint, own } from "../base/json.ts";
import { mapValues } from "../base/map-values.ts";
import type { NodeContext } from "../graph/model/handler.ts";
import { type Agent, type AgentContext, type AgentState, type ApprovalStatus, isStatus } from "./options.ts";
import type { ToolCall } from "./state.ts";

export const contextOf = (state: AgentState, ctx: NodeContext): AgentContext => ({
  state,
  ctx,
  idempotencyKey: ctx.idempotencyKey,
});

/** The chat's state and the step's `ctx`, from the second argument of a tool's `execute` or `needsApproval`. */
export function agentContext<State = Record<never, never>>(options: object): AgentContext<AgentState & State> {
  const { context } = options as { context?: AgentContext<AgentState & State> };
  if (context?.ctx) return context;
  throw new Error("agentContext takes the second argument of a tool that an agent from defineAgent has called.");
}

/** Versions 7 and 6 of the SDK each have a name for the context. */
export const callOptions = (context: AgentContext, { toolCallId }: ToolCall, messages: ModelMessage[]) => ({
  toolCallId,
  messages,
  abortSignal: context.ctx.signal,
  context,
  experimental_context: context,
});

/** With no `execute`, the SDK runs none. An input stays as the model wrote it, since what a schema makes of it may not be JSON. */
export const declared = (tools: ToolSet): ToolSet =>
  mapValues(tools, (tool) => {
    const { execute, needsApproval: _, contextSchema: __, ...rest } = tool;
    if (!execute) return rest as Tool;
    const schema = asSchema(tool.inputSchema);
    const inputSchema = jsonSchema(() => schema.jsonSchema, {
      async validate(value) {
        const result = await schema.validate?.(value);
        return result?.success === false ? result : { success: true, value };
      },
    });
    return { ...rest, inputSchema } as Tool;
  });

/** `toModelOutput` is given every stored result at every turn, so one that it cannot convert must not fail them all. */
export const forgiving = (tools: ToolSet = {}): ToolSet =>
  mapValues(tools, (tool) => {
    if (!tool.toModelOutput) return tool;
    async function toModelOutput(options: Parameters<Required<Tool>["toModelOutput"]>[0]): Promise<unknown> {
      try {
        return await (tool as Tool).toModelOutput?.(options);
      } catch (error) {
        // The result itself may hold what the tool keeps from the model.
        return { type: "error-text", value: `The tool ran, but its result cannot be shown: ${messageOf(error)}` };
      }
    }
    return { ...tool, toModelOutput } as Tool;
  });

export type Runnable = Tool & Required<Pick<Tool, "execute">>;

/** Ends a call's `ref`, so that the call knows the schema that it was made for. */
export const schemaPrint = async ({ tools }: Agent, toolName: string): Promise<string> =>
  fingerprint(await asSchema((own(tools, toolName) as Tool | undefined)?.inputSchema).jsonSchema).slice(0, 6);

/** The tool of a call, and its input as the tool's schema converts it. It throws if either is wanting. */
export async function toolFor(agent: Agent, { ref, toolName, input }: ToolCall): Promise<[Runnable, unknown]> {
  const tool = own(agent.tools, toolName) as Tool | undefined;
  if (!tool?.execute) throw new Error(`There is no tool ${quote(toolName)} that can be run.`);
  const result = await asSchema(tool.inputSchema).validate?.(structuredClone(input));
  const parsed = result?.success === false ? undefined : result ? result.value : input;
  // A new schema could drop or add an argument, and the call would no longer be the one that was approved.
  if (!isDeepEqualData(parsed, input) && !ref.endsWith(await schemaPrint(agent, toolName)))
    throw new Error(`Tool ${quote(toolName)} has changed since this call was made, so it did not run. Call it again.`);
  if (result?.success === false)
    throw new Error(`The arguments do not fit tool ${quote(toolName)}.`, { cause: result.error });
  return [tool as Runnable, parsed];
}

export const mayNeedApproval = ({ tools = {}, toolApproval }: Agent, name: string): boolean =>
  typeof toolApproval === "function" || own(toolApproval, name) !== undefined || Boolean(tools[name]?.needsApproval);

export interface Ruling {
  readonly type: ApprovalStatus;
  readonly reason?: string;
}

/** Whether a call may run. The SDK is not asked, since version 6 knows no `toolApproval`. */
export async function rulingOn(
  agent: Agent,
  context: AgentContext,
  call: ToolCall,
  messages: ModelMessage[],
): Promise<Ruling> {
  const { tools, toolApproval } = agent;
  const [{ needsApproval }, input] = await toolFor(agent, call);
  const options = { ...callOptions(context, call, messages), toolContext: context, runtimeContext: context };
  const rule = typeof toolApproval === "function" ? toolApproval : own(toolApproval, call.toolName);
  const toolCall = { type: "tool-call", toolCallId: call.toolCallId, toolName: call.toolName, input };
  const first = rule === toolApproval ? { ...options, toolCall, tools } : input;
  const status = typeof rule === "function" ? await rule(first, options) : rule;
  const ruling = typeof status === "object" && status ? status : { type: status ?? "not-applicable" };
  if (!isStatus(ruling.type))
    throw new Error(`toolApproval gave ${JSON.stringify(status)}, which is no approval status.`);
  // A rule that has nothing to say must not lift the tool's own.
  if (ruling.type !== "not-applicable") return ruling;
  const isNeeded = typeof needsApproval === "function" ? await needsApproval(input, options) : needsApproval;
  return isNeeded ? { type: "user-approval" } : ruling;
}
