/** The graph of one turn: model calls and tool calls, until the model has answered or someone has to approve. */
import { DEFAULTS } from "../base/limits.ts";
import { defineGraph } from "../graph/builder/define-graph.ts";
import { route } from "../graph/builder/route.ts";
import { action } from "../graph/kinds/action.ts";
import { fail } from "../graph/kinds/fail.ts";
import { map } from "../graph/kinds/map.ts";
import type { Graph } from "../graph/model/graph.ts";
import { askModel } from "./ask-model.ts";
import { callGraph } from "./call-graph.ts";
import type { Agent } from "./options.ts";
import { isTooLong, summarise } from "./shorten.ts";
import { TURN_FIELDS, type TurnState } from "./state.ts";
import { declared } from "./tools.ts";
import { awaitedIn, lastCallsIn, modelCallsIn, replyIn } from "./transcript.ts";

const MAX_STEPS = 20;
const RETRY = { attempts: 3 };

export const turnTimeOf = ({ timeLimitMs = DEFAULTS.timeLimitMs }: Agent): number => timeLimitMs;

export function turnGraph(id: string, agent: Agent): Graph {
  const { maxSteps = MAX_STEPS, retry = RETRY, timeoutMs, pool, shorten } = agent;
  const tools = declared(agent.tools ?? {});
  const rule = typeof shorten === "object" ? shorten : undefined;
  const options = { retry, timeoutMs };
  const modelOptions = { ...options, pool };

  /** Model calls are counted in the reply, since the engine's counts begin again after each approval. */
  function afterTools(state: TurnState): "approve" | "limit" | "long" | "ask" {
    const reply = replyIn(state.messages);
    if (awaitedIn(reply).length > 0) return "approve";
    if (modelCallsIn(reply) >= maxSteps) return "limit";
    return rule && isTooLong(rule, state) ? "long" : "ask";
  }
  const afterModel = ({ messages }: TurnState): "call" | "done" =>
    lastCallsIn(replyIn(messages)).some((part) => !part.providerExecuted) ? "call" : "done";

  const shortening = rule && {
    shorten: action((state, ctx) => summarise(agent, rule, state, ctx), { ...modelOptions, onError: "model" }),
  };
  return defineGraph(`${id}.turn`, {
    state: { ...agent.state, ...TURN_FIELDS },
    nodes: {
      // A turn that goes on after an approval begins with the calls that were approved.
      tools: map({ over: "toolCalls", run: callGraph(id, agent, options), itemInto: "toolCall" }),
      ...(shortening as object),
      model: action((state, ctx) => askModel(agent, tools, state, ctx), modelOptions),
      limit: fail({
        code: "step_limit",
        message: `The turn made its ${maxSteps} model calls. Raise maxSteps to allow more.`,
      }),
    },
    edges: {
      start: "tools",
      tools: route(afterTools, {
        approve: "end",
        limit: "limit",
        ask: "model",
        ...(rule && { long: "shorten" }),
      } as never),
      ...(rule && { shorten: "model" }),
      model: route(afterModel, { call: "tools", done: "end" }),
    },
    limits: { maxSteps: 2 * maxSteps + 4, maxVisitsPerNode: maxSteps + 1, timeLimitMs: turnTimeOf(agent) },
    migrations: agent.migrations,
  });
}
