import type { ToolSet } from "ai";
import { defineGraph } from "../graph/builder/define-graph.ts";
import { route } from "../graph/builder/route.ts";
import type { InputFrom, PatchFrom, StateSchema } from "../graph/builder/state-fields.ts";
import { action } from "../graph/kinds/action.ts";
import { parallel } from "../graph/kinds/parallel.ts";
import { signal } from "../graph/kinds/signal.ts";
import type { Graph } from "../graph/model/graph.ts";
import type { BudgetSpec, EndUsersSpec } from "../graph/model/spec.ts";
import { type Agent, type AgentOptions, type AgentState, checkOptions } from "./options.ts";
import { type AgentSignals, CHAT_FIELDS, type ChatState, type Verdict } from "./state.ts";
import { SIGNALS } from "./transcript.ts";
import { closeTurn, openTurn, takeAnswers } from "./turn-ends.ts";
import { turnGraph, turnTimeOf } from "./turn-graph.ts";

/** The chat's own bounds end it for good, so they lie far beyond those of a turn. */
const HEADROOM = { steps: 100_000, ms: 60 * 60_000 };

/** A Stop names its turn, so that a late one does not end the next. */
const isStopped = ({ stopTurn, turn }: Pick<ChatState, "stopTurn" | "turn">): boolean =>
  stopTurn === null || stopTurn === turn?.id;

const stopGraph = (id: string): Graph =>
  defineGraph(`${id}.stop`, {
    state: { turn: CHAT_FIELDS.turn, stopTurn: CHAT_FIELDS.stopTurn },
    nodes: { stop: signal(SIGNALS.stop, { into: "stopTurn", keep: false }) },
    edges: { start: "stop", stop: route((state) => (isStopped(state) ? "now" : "late"), { now: "end", late: "stop" }) },
    limits: { per: "wait" },
  });

function openTo({ endUsers }: Agent): EndUsersSpec | undefined {
  if (!endUsers) return undefined;
  const { read = [], ...rest } = endUsers === true ? {} : endUsers;
  return { ...rest, read: ["messages", "turn", ...read], signals: Object.values(SIGNALS) };
}

function chatGraph(id: string, agent: Agent): Graph {
  const { state = {}, idleMs, endUsers, budgets, lookup, migrations } = agent;
  const stop = stopGraph(id);
  const race = { need: 1, winnersInto: "cameFirst" } as const;
  const idle = idleMs === undefined ? {} : ({ timeoutMs: idleMs, onTimeout: "end" } as const);
  const isOwnBudget = (key: string): boolean => budgets?.some(({ field }) => field === key) === true;
  function afterWaiting({ cameFirst: [first], newMessage }: ChatState): "answers" | "message" | "stop" | "idle" {
    return first === "message" && !newMessage ? "idle" : (first as "stop");
  }
  function afterClosing({ turn, cameFirst: [first] }: ChatState): "approve" | "done" | "idle" {
    if (turn) return "approve";
    return first === "message" ? "idle" : "done";
  }
  return defineGraph(id, {
    state: { ...state, ...CHAT_FIELDS },
    nodes: {
      listen: signal(SIGNALS.message, { into: "newMessage", ...idle }),
      open: action(openTurn, { inline: true }),
      answer: parallel({ turn: turnGraph(id, agent), stop }, { ...race, failFast: true, onError: "close" }),
      close: action(closeTurn, { inline: true, retry: { attempts: 10 } }),
      await: parallel(
        {
          answers: signal(SIGNALS.answers, { into: "approvalAnswers", keep: false }),
          message: signal(SIGNALS.message, { into: "newMessage", ...idle }),
          stop,
        },
        race,
      ),
      decide: action((state, ctx) => takeAnswers(agent, state, ctx), { inline: true }),
    },
    edges: {
      start: "listen",
      listen: "open",
      open: route(({ turn }) => (turn ? "taken" : "refused"), { taken: "answer", refused: "listen" }),
      answer: "close",
      close: route(afterClosing, { approve: "await", done: "listen", idle: "end" }),
      await: route(afterWaiting, { answers: "decide", message: "open", stop: "close", idle: "close" }),
      decide: "answer",
    },
    input: (agent.input ?? (endUsers ? [] : Object.keys(state).filter((key) => !isOwnBudget(key)))) as never,
    endUsers: openTo(agent) as never,
    limits: {
      per: "wait",
      maxSteps: HEADROOM.steps,
      maxVisitsPerNode: HEADROOM.steps,
      timeLimitMs: turnTimeOf(agent) + HEADROOM.ms,
    },
    budgets,
    lookup,
    migrations,
  });
}

type Named<Id extends string, Node extends string> = Node | `${Id}/${Node}`;

type AgentHandlers<Id extends string> =
  | Named<Id, "open" | "close" | "decide">
  | Named<`${Id}.turn`, "model" | "shorten">
  | Named<`${Id}.tool`, "check" | "run" | "failed">;

type AgentAnswers<Tools> = { readonly [Name in keyof Tools & string as `approve ${Name}`]: Verdict };

/** A chat agent as an ordinary graph. Each chat is a run, and each model call and tool call is a stored step. */
export function defineAgent<
  const Id extends string,
  Schema extends StateSchema = Record<never, never>,
  Tools extends ToolSet = Record<never, never>,
  OnExceed extends BudgetSpec["onExceed"] = never,
>(
  id: Id,
  options: AgentOptions<Schema, Tools, OnExceed>,
): Graph<{
  id: Id;
  state: AgentState<Schema>;
  input: Partial<InputFrom<Schema>>;
  patch: PatchFrom<Schema>;
  signals: AgentSignals;
  answers: "pause" extends OnExceed ? Readonly<Record<string, Verdict | number>> : AgentAnswers<Tools>;
  handlers: AgentHandlers<Id>;
}> {
  const agent = (options ?? {}) as unknown as Agent;
  checkOptions(id, agent);
  return chatGraph(id, agent) as Graph<never>;
}
