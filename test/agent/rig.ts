/** An agent behind real HTTP, with the AI SDK's own chat as its page. */
import { AbstractChat, lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { defineApp, memoryStore } from "milepost";
import { defineAgent } from "milepost/ai";
import { chatTransport } from "milepost/ai/client";
import { createClient } from "milepost/client";
import { onTestFinished, vi } from "vitest";
import { startHost } from "../api/hosts.ts";

const usage = { inputTokens: { total: 7 }, outputTokens: { total: 3 } };

export const call = (toolName, input = {}, toolCallId = `id-${toolName}`) => ({
  type: "tool-call",
  toolCallId,
  toolName,
  input: JSON.stringify(input),
});

/**
 * Each script is one call's answer, or a function that gives it. In an answer, a string is a delta of text, an error
 * breaks the stream, and a promise holds it up. The last script repeats.
 */
export function scripted(...scripts) {
  const prompts = [];
  async function* parts(script) {
    let isOpen = false;
    const id = `random-${Math.random()}`;
    for (const each of script) {
      if (each instanceof Error) throw each;
      if (each instanceof Promise) await each;
      else if (typeof each === "string") {
        if (!isOpen) yield { type: "text-start", id };
        isOpen = true;
        yield { type: "text-delta", id, delta: each };
      } else yield each;
    }
    if (isOpen) yield { type: "text-end", id };
    const unified = script.some(({ type }) => type === "tool-call") ? "tool-calls" : "stop";
    if (!script.some(({ type }) => type === "finish")) yield { type: "finish", finishReason: { unified }, usage };
  }
  return {
    specificationVersion: "v3",
    provider: "script",
    modelId: "script",
    supportedUrls: {},
    prompts,
    async doStream({ prompt }) {
      const script = scripts[Math.min(prompts.push(prompt), scripts.length) - 1];
      return { stream: ReadableStream.from(parts(typeof script === "function" ? script(prompt) : script)) };
    },
  };
}

export const finish = (unified) => ({ type: "finish", finishReason: { unified }, usage });
export const never = () => new Promise(() => {});

/** As React's does, it keeps copies. */
function chatState(messages) {
  const state = { status: "ready", error: undefined, messages, snapshot: (value) => structuredClone(value) };
  return Object.assign(state, {
    pushMessage: (message) => Object.assign(state, { messages: [...state.messages, structuredClone(message)] }),
    popMessage: () => Object.assign(state, { messages: state.messages.slice(0, -1) }),
    replaceMessage: (at, message) =>
      Object.assign(state, { messages: state.messages.with(at, structuredClone(message)) }),
  });
}

/** One line for each message: its text, and each tool call with its state. */
export const lines = (messages) =>
  messages.map(({ role, parts }) => {
    const shown = parts.flatMap(
      ({ type, text, state }) => text ?? (type.startsWith("tool-") ? `${type.slice(5)}:${state}` : []),
    );
    return `${role}: ${shown.filter(Boolean).join(" | ")}`;
  });

export const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

export async function rig(options, { door = "local", store = memoryStore(), ...more } = {}) {
  const graph = defineAgent("support", { endUsers: true, retry: { attempts: 2, delayMs: 1 }, ...options });
  const host = await startHost(door, { store, app: defineApp({ graphs: [graph] }) });
  onTestFinished(host.close);
  const staff = createClient({ url: host.url });
  /** Loads a page, as after a reload. */
  async function page(endUser = "ann", id = "chat") {
    const client = createClient({ url: host.url, endUser, ...more });
    const transport = chatTransport({ client, graph: "support" });
    const state = chatState(await transport.messages(id));
    const chat = new AbstractChat({
      id,
      transport,
      state,
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
    });
    onTestFinished(() => chat.stop());
    return {
      chat,
      client,
      transport,
      say: (text) => chat.sendMessage({ text }),
      shown: () => lines(chat.messages),
      stored: async () => lines(await transport.messages(id)),
      approvals: () =>
        chat.messages.at(-1).parts.flatMap((part) => (part.state === "approval-requested" ? part.approval.id : [])),
    };
  }
  const run = async () => staff.get((await staff.list({ owner: "ann" })).runs[0].id);
  const as = (user) => createClient({ url: host.url, headers: { "x-user": user } });
  return { ...(await page()), page, as, staff, run, host, store };
}
