/** The graph of one tool call, with its approval where the agent names approvers. */
import { asSchema, type Tool } from "ai";
import { Issues } from "../base/issues.ts";
import { isObject, type JsonSchema } from "../base/json.ts";
import { defineGraph } from "../graph/builder/define-graph.ts";
import { route } from "../graph/builder/route.ts";
import { type ActionOptions, action } from "../graph/kinds/action.ts";
import { approval } from "../graph/kinds/approval.ts";
import type { Graph } from "../graph/model/graph.ts";
import { doNotRetry, type NodeContext } from "../graph/model/handler.ts";
import { validateSchema } from "../graph/schema/validate-schema.ts";
import { type Agent, resolve } from "./options.ts";
import { reportFailure, runTool } from "./run-tool.ts";
import { CALL_FIELDS, type CallState } from "./state.ts";
import { mayNeedApproval } from "./tools.ts";

type Tries = Pick<ActionOptions, "retry" | "timeoutMs">;
type Approval = NonNullable<Agent["approval"]>;

/** The tool's own schema makes the approver's form. One that cannot be nested in another is checked when the tool runs. */
function inputSchemaOf(tool: Tool): JsonSchema {
  const given = asSchema(tool.inputSchema).jsonSchema;
  if (!isObject(given) || "then" in given || JSON.stringify(given).includes('"$ref"')) return {};
  const { $schema: _, ...schema } = given as JsonSchema;
  return validateSchema(schema, "", new Issues()) ? schema : {};
}

const verdictSchema = (tool: Tool): JsonSchema => ({
  type: "object",
  properties: {
    approved: { type: "boolean", title: "Approve" },
    input: { ...inputSchemaOf(tool), title: "Arguments" },
    reason: { type: "string", description: "If you deny the call, the model and the chat's user are told this." },
  },
  required: ["approved"],
  additionalProperties: false,
});

async function findApprovers({ approvers }: Approval, state: CallState, ctx: NodeContext): Promise<object> {
  const { toolName, input, needsApprovers } = state.toolCall;
  if (!needsApprovers) return {};
  const toolApprovers = [await resolve(approvers, state, ctx, { toolName, input })].flat();
  if (toolApprovers.length === 0 || !toolApprovers.every((name) => typeof name === "string" && name.trim()))
    throw doNotRetry("The call needs approval, and approval.approvers named nobody.");
  return { toolName, toolArguments: input, chatUser: ctx.owner, toolApprovers, toolPrefill: { input } };
}

function approving(agent: Agent, given: Approval, options: Tries): { nodes: object; edges: object } {
  const { approvers, details = [], ...times } = given;
  const tools = Object.entries(agent.tools ?? {}).filter(([name]) => mayNeedApproval(agent, name));
  const nodeOf = (name: string): string => `approve ${name}`;
  const asking = (name: string, tool: Tool): unknown =>
    approval({
      ...times,
      ...(times.timeoutMs !== undefined && { onTimeout: "run" }),
      into: "toolVerdict",
      question: `May the agent call ${name}?`,
      details: ["toolArguments", ...(agent.endUsers ? ["chatUser"] : []), ...details],
      prefill: "toolPrefill",
      answer: verdictSchema(tool) as never,
      // A deploy can then change who may answer the calls that wait.
      approvers: typeof approvers === "function" ? { field: "toolApprovers" } : approvers,
    });
  const routes = Object.fromEntries([...tools.map(([name]) => nodeOf(name)), "run"].map((node) => [node, node]));
  // `run` denies a call that needed an approval and has none.
  const next = ({ toolName }: CallState): string => (nodeOf(toolName) in routes ? nodeOf(toolName) : "run");
  const isInline = typeof approvers !== "function";
  return {
    nodes: {
      check: action((state, ctx) => findApprovers(given, state, ctx), {
        ...options,
        inline: isInline,
        onError: "failed",
      }),
      ...Object.fromEntries(tools.map(([name, tool]) => [nodeOf(name), asking(name, tool)])),
    },
    edges: {
      start: "check",
      check: route(next, routes),
      ...Object.fromEntries(tools.map(([name]) => [nodeOf(name), "run"])),
    },
  };
}

export function callGraph(id: string, agent: Agent, options: Tries): Graph {
  const { nodes, edges } = agent.approval ? approving(agent, agent.approval, options) : { nodes: {}, edges: {} };
  return defineGraph(`${id}.tool`, {
    state: { ...agent.state, ...CALL_FIELDS },
    nodes: {
      ...nodes,
      run: action((state, ctx) => runTool(agent, state, ctx), { ...options, onError: "failed" }),
      failed: action(reportFailure, { inline: true }),
    },
    edges: { start: "run", run: "end", failed: "end", ...edges },
    input: [...Object.keys(agent.state ?? {}), "toolCall"] as never,
    migrations: agent.migrations,
  });
}
