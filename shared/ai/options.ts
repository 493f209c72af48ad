import type { LanguageModel, ModelMessage, streamText, ToolSet } from "ai";
import { Issues } from "../base/issues.ts";
import { isObject, pathText } from "../base/json.ts";
import type { MigrationDefinition } from "../graph/builder/definition-types.ts";
import type { StateFrom, StateSchema, SumKey } from "../graph/builder/state-fields.ts";
import type { PoolSpec, RetrySpec } from "../graph/kinds/action.ts";
import type { NodeContext } from "../graph/model/handler.ts";
import type { BudgetSpec, EndUsersSpec } from "../graph/model/spec.ts";
import { CALL_FIELDS, CHAT_FIELDS } from "./state.ts";
import type { Piece, Turn } from "./transcript.ts";

export type AgentState<Schema = Record<never, never>> = StateFrom<Schema> & {
  /** `transcriptOf` makes UI messages of it. */
  readonly messages: readonly Piece[];
  readonly tokens: number;
  readonly turn?: Turn;
};

type Given<Value, State, More extends unknown[] = []> =
  Value | ((state: State, ctx: NodeContext, ...more: More) => Value | PromiseLike<Value>);

/** What a tool's `execute` and `needsApproval` can reach, through `agentContext`. */
export interface AgentContext<State = AgentState> {
  readonly state: State;
  readonly ctx: NodeContext;
  /** The same on every attempt at one tool call. Pass it to the service that the tool calls. */
  readonly idempotencyKey: string;
}

const STATUSES = ["not-applicable", "approved", "denied", "user-approval"] as const;
export type ApprovalStatus = (typeof STATUSES)[number];
type Status = undefined | ApprovalStatus | { readonly type: ApprovalStatus; readonly reason?: string };
// biome-ignore lint/suspicious/noExplicitAny: these are the AI SDK's own, and version 6 has no type for them
type StatusFunction = (first: any, options: any) => Status | PromiseLike<Status>;

/** The agent sets these itself. */
const TAKEN =
  "model tools system instructions prompt messages abortSignal maxRetries streamRetries stopWhen prepareStep onError toolApproval toolsContext experimental_context".split(
    " ",
  );
type StreamOptions = Parameters<typeof streamText>[0];

export interface AgentOptions<
  Schema extends StateSchema = StateSchema,
  Tools extends ToolSet = ToolSet,
  OnExceed extends BudgetSpec["onExceed"] = BudgetSpec["onExceed"],
> {
  readonly model: Given<LanguageModel, AgentState<Schema>>;
  readonly instructions?: Given<string | undefined, AgentState<Schema>>;
  readonly tools?: Tools;
  /** As in version 7 of the AI SDK, and it holds on version 6 too. It goes before a tool's `needsApproval`. */
  readonly toolApproval?: StatusFunction | { readonly [Name in keyof NoInfer<Tools>]?: Status | StatusFunction };
  /** Who approves tool calls, in place of the chat's user. A call that is not answered in time is denied. */
  readonly approval?: {
    readonly approvers: Given<readonly string[], AgentState<Schema>, [call: { toolName: string; input: unknown }]>;
    /** Fields of your own that the approver is shown, beside the call's arguments and the chat's user. */
    readonly details?: readonly NoInfer<keyof Schema & string>[];
    readonly timeoutMs?: number;
    readonly remindEveryMs?: number;
  };
  /** Further options of `streamText`, such as `temperature` and `providerOptions`. */
  readonly settings?: Partial<
    Omit<StreamOptions, "model" | "tools" | "prompt" | "messages" | "system" | "toolApproval">
  >;
  /** The model calls of one turn. @default 20 */
  readonly maxSteps?: number;
  /** The running time of one turn. @default 15 minutes */
  readonly timeLimitMs?: number;
  /** Of one model call or tool call. @default 5 minutes */
  readonly timeoutMs?: number;
  /** For model calls, and for tools that throw `retryAfter`. @default 3 attempts */
  readonly retry?: RetrySpec;
  /** For model calls. */
  readonly pool?: PoolSpec<NoInfer<keyof Schema & string>>;
  /**
   * Shortens what the model reads, and never the transcript. Once it would read more than `over` messages, it reads a
   * stored summary in place of all but the last `keep`. A function instead picks the messages for each call.
   */
  readonly shorten?:
    | { readonly over: number; readonly keep: number; readonly model?: LanguageModel }
    | ((
        messages: ModelMessage[],
        state: AgentState<Schema>,
        ctx: NodeContext,
      ) => ModelMessage[] | PromiseLike<ModelMessage[]>);
  /** Fields of your own, as in `defineGraph`. */
  readonly state?: Schema;
  /** Those of them that a start may set. @default all, but none with `endUsers` */
  readonly input?: readonly NoInfer<keyof Schema & string>[];
  readonly lookup?: readonly NoInfer<keyof Schema & string>[];
  readonly migrations?: readonly MigrationDefinition[];
  readonly budgets?: readonly (Omit<BudgetSpec, "onExceed"> & {
    readonly field: "tokens" | NoInfer<SumKey<Schema>>;
    readonly onExceed?: OnExceed;
  })[];
  /** Lets end users chat. An object opens more to them, or sets fields from their token. */
  readonly endUsers?:
    | boolean
    | Omit<EndUsersSpec<NoInfer<keyof Schema & string> | "tokens", NoInfer<keyof Schema & string>>, "signals">;
  /** A chat that gets no message for this long is completed, so that retention can erase it. @default never */
  readonly idleMs?: number;
}

/** The options, as the agent's own nodes hold them. */
export type Agent = AgentOptions<Record<never, never>>;

export const resolve = async <Value, More extends unknown[]>(
  given: Given<Value, AgentState, More>,
  state: AgentState,
  ctx: NodeContext,
  ...more: More
): Promise<Value> =>
  typeof given === "function" ? (given as (...args: unknown[]) => Value)(state, ctx, ...more) : given;

export const isStatus = (type: unknown): type is ApprovalStatus => STATUSES.includes(type as ApprovalStatus);

const KEYS = Object.keys({
  model: 0,
  instructions: 0,
  tools: 0,
  toolApproval: 0,
  approval: 0,
  settings: 0,
  maxSteps: 0,
  timeLimitMs: 0,
  timeoutMs: 0,
  retry: 0,
  pool: 0,
  shorten: 0,
  state: 0,
  input: 0,
  lookup: 0,
  migrations: 0,
  budgets: 0,
  endUsers: 0,
  idleMs: 0,
} satisfies Record<keyof Agent, 0>);

const ELSEWHERE = new Map([
  ["system", "Write instructions."],
  ["stopWhen", "Write maxSteps."],
]);

function checkKeys(issues: Issues, given: object, known: readonly string[], path: string, advice = ""): void {
  for (const key of Object.keys(given).filter((each) => !known.includes(each))) {
    const hint = (advice && ELSEWHERE.get(key)) || `${issues.suggest(key, () => known)}${advice}`.trim();
    const message = `There is no such ${path === "toolApproval" ? "tool" : "option"}. ${hint}`;
    issues.add("unknown_key", path ? pathText(path, [key]) : key, message);
  }
}

/** A mistake here could let a tool run unapproved, so nothing is ignored. */
function checkTools(issues: Issues, { tools = {}, toolApproval, approval }: Agent): void {
  const rules: Record<string, unknown> = isObject(toolApproval) ? toolApproval : {};
  if (toolApproval !== undefined && typeof toolApproval !== "function" && !isObject(toolApproval))
    issues.add("invalid_spec", "toolApproval", "Use a function, or an object with a rule for each tool.");
  checkKeys(issues, rules, Object.keys(tools), "toolApproval");
  for (const [name, tool] of Object.entries(tools)) {
    const report = (message: string): void => issues.add("invalid_spec", pathText("tools", [name]), message);
    if (!isObject(tool)) report("Make a tool with the AI SDK's tool().");
    else if ("toolApproval" in tool) report("toolApproval is an option of the agent. On a tool, write needsApproval.");
    else if (tool.execute) continue;
    else if (tool.type !== "provider") report("Give it execute. A chat takes no tool results from its client.");
    else if (tool.needsApproval || rules[name] !== undefined)
      report("Its provider runs it, so nothing can hold it for approval.");
  }
  if (approval === undefined) return;
  checkKeys(issues, approval ?? {}, ["approvers", "details", "timeoutMs", "remindEveryMs"], "approval");
  if (toolApproval === undefined && !Object.values(tools).some((tool) => tool?.needsApproval))
    issues.add(
      "conflicting_options",
      "approval",
      "This says only who approves. Give needsApproval to each tool that must wait.",
    );
  const { approvers } = approval ?? {};
  if (typeof approvers !== "function" && !(Array.isArray(approvers) && approvers.length > 0))
    issues.add("invalid_spec", "approval.approvers", "Give a list of names, or a function that returns one.");
}

/** What the graph's compiler cannot check. */
export function checkOptions(id: string, agent: Agent): void {
  const issues = new Issues();
  const { model, maxSteps = 1, shorten, settings = {}, state = {} } = agent;
  checkKeys(issues, agent, KEYS, "", " Options of streamText go in settings.");
  if (!model) issues.add("invalid_spec", "model", "Give a model of the AI SDK, or a function that returns one.");
  if (!Number.isInteger(maxSteps) || maxSteps < 1)
    issues.add("invalid_limits", "maxSteps", "Use a whole number, 1 or more.");
  if (
    typeof shorten === "object" &&
    !(Number.isInteger(shorten.keep) && shorten.keep >= 1 && shorten.over >= shorten.keep + 2)
  )
    issues.add("invalid_spec", "shorten", "keep is 1 or more, and over is at least 2 more than keep.");
  for (const key of TAKEN.filter((each) => each in settings))
    issues.add(
      "conflicting_options",
      `settings.${key}`,
      "The agent sets this itself. Use the agent's own option, if it has one.",
    );
  for (const key of Object.keys(state).filter((each) => each in CHAT_FIELDS || each in CALL_FIELDS))
    issues.add("duplicate_state_field", pathText("state", [key]), "The agent has a field of this name. Rename yours.");
  checkTools(issues, agent);
  if (issues.found) throw issues.refusal(id);
}
