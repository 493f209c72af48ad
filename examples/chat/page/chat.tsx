/** @jsxImportSource react */
import { useChat } from "@ai-sdk/react";
import {
  type DynamicToolUIPart,
  getToolName,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  type ToolUIPart,
  type UIMessage,
} from "ai";
import type { AgentTransport } from "milepost/ai/client";
import { type ReactNode, useRef, useState } from "react";

type ToolPart = ToolUIPart | DynamicToolUIPart;

const ACTIONS: Record<string, string> = { findOrder: "Find order", cancelOrder: "Cancel order" };
const STATES: Record<ToolPart["state"], string> = {
  "input-streaming": "working",
  "input-available": "working",
  "approval-requested": "needs your approval",
  "approval-responded": "answered",
  "output-available": "done",
  "output-denied": "denied",
  "output-error": "failed",
};

function ToolCall({ part, answer }: { part: ToolPart; answer(id: string, approved: boolean): void }): ReactNode {
  const action = `${ACTIONS[getToolName(part)] ?? "Unknown tool"} ${(part.input as { order?: string })?.order ?? ""}`;
  return (
    <div className="tool">
      <p>
        {action}: {STATES[part.state]}
      </p>
      {part.state === "approval-requested" && (
        <>
          <button
            type="button"
            className="primary"
            aria-label={`Approve: ${action}`}
            onClick={() => answer(part.approval.id, true)}
          >
            Approve
          </button>
          <button type="button" aria-label={`Deny: ${action}`} onClick={() => answer(part.approval.id, false)}>
            Deny
          </button>
        </>
      )}
    </div>
  );
}

interface ChatProps {
  readonly id: string;
  readonly user: string;
  readonly transport: AgentTransport;
  readonly transcript: UIMessage[];
}

export function Chat({ id, user, transport, transcript }: ChatProps): ReactNode {
  const { messages, status, error, sendMessage, addToolApprovalResponse } = useChat({
    id,
    transport,
    messages: transcript,
    resume: true,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  const [stopError, setStopError] = useState<Error>();
  const input = useRef<HTMLInputElement>(null);
  const isBusy = status === "submitted" || status === "streaming";

  function send(form: HTMLFormElement): void {
    const text = input.current?.value.trim();
    if (!text) return;
    form.reset();
    setStopError(undefined);
    void sendMessage({ text });
  }
  function answer(approvalId: string, approved: boolean): void {
    void addToolApprovalResponse({ id: approvalId, approved });
    input.current?.focus();
  }
  /** The `stop` of `useChat` would only stop reading, and the model would go on. */
  function stop(): void {
    transport.stop(id).then(() => setStopError(undefined), setStopError);
    input.current?.focus();
  }

  return (
    <>
      <header>
        <h1>Support for {user}</h1>
        <a href={`?${new URLSearchParams({ user })}`}>New chat</a>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <section className="scroller" aria-label="Conversation" tabIndex={0}>
        <div role="log" aria-busy={isBusy}>
          {messages.length === 0 && <p>Try “Where are A-1001 and A-2002?”, “Cancel A-1001” or “What can you do?”</p>}
          {messages.map(({ id, role, parts }) => (
            <article key={id} className={role} aria-label={role === "user" ? "You" : "Support"}>
              {parts.map((part, at) => {
                const key = `${id}-${at}`;
                if (part.type === "text") return <p key={key}>{part.text}</p>;
                return isToolUIPart(part) && <ToolCall key={key} part={part} answer={answer} />;
              })}
            </article>
          ))}
        </div>
      </section>
      <p role="status">{isBusy && "Answering…"}</p>
      {(error ?? stopError) && <p role="alert">{(error ?? stopError)?.message}</p>}
      <form
        onSubmit={(event) => {
          event.preventDefault();
          send(event.currentTarget);
        }}
      >
        <input ref={input} aria-label="Message" placeholder="Message" autoComplete="off" />
        <button type="submit" className="primary">
          Send
        </button>
        <button type="button" disabled={!isBusy} onClick={stop}>
          Stop
        </button>
      </form>
    </>
  );
}
