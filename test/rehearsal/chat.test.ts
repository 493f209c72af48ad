// The chat example as it would be deployed, through the gateway and under the synthesized roles.
import { readUIMessageStream } from "ai";
import { afterAll, beforeAll, expect, test } from "vitest";
import { POLICY } from "../../examples/chat/scripted.ts";
import { lines } from "../agent/rig.ts";
import { fromRoot, newStack } from "../cdk/synth.ts";
import { startChatCloud } from "./chat-cloud.ts";

const SLOWLY = 600_000;
const SENTENCE = POLICY.slice(0, POLICY.indexOf("You "));

let deployment: Awaited<ReturnType<typeof startChatCloud>>;
beforeAll(async () => {
  deployment = await startChatCloud(newStack({ bundle: true }), fromRoot("test/rehearsal/chat-app.ts"));
}, SLOWLY);
afterAll(() => deployment?.cloud.close());

const saying = (id: string, text: string) => ({ id, role: "user", parts: [{ type: "text", text }] });

/** Sends a message, and resolves with the reply as a page would show it. */
async function send(sent, onChange = async (_line: string) => {}) {
  const stream = await deployment.transport.sendMessages({
    chatId: "chat",
    messages: [sent],
    trigger: "submit-message",
  });
  let message = sent.role === "assistant" ? sent : undefined;
  for await (message of readUIMessageStream({ stream, message, terminateOnError: true }))
    await onChange(lines([message])[0]);
  return message;
}

test(
  "a chat calls a tool, waits for an approval and keeps the text of a stopped answer",
  async () => {
    const { cloud, transport } = deployment;
    const found = await send(saying("1", "Where is A-1?"));
    const asked = await send(saying("2", "Cancel A-1"));
    expect(lines([asked])).toEqual(["assistant: cancelOrder:approval-requested"]);
    const parts = asked.parts.map((part) =>
      part.approval ? { ...part, state: "approval-responded", approval: { ...part.approval, approved: true } } : part,
    );
    const cancelled = await send({ ...asked, parts });
    const stopped = await send(saying("3", "Hello"), async (line) => {
      if (line.endsWith(SENTENCE)) await transport.stop("chat");
    });

    const replies = [
      "assistant: findOrder:output-available | Order A-1 is packed, and leaves tomorrow.",
      expect.stringMatching(/^assistant: cancelOrder:output-available \| Order A-1 is cancelled/),
      `assistant: ${SENTENCE}`,
    ];
    expect(lines([found, cancelled, stopped])).toEqual(replies);
    const stored = await transport.messages("chat");
    expect(lines(stored.filter(({ role }) => role === "assistant"))).toEqual(replies);

    await cloud.idle();
    expect(cloud.calls.filter(({ allowed }) => !allowed)).toEqual([]);
    const logs = cloud.lambdas.flatMap(({ output }) => output).join("\n");
    expect(logs).toContain("Run started");
    expect(logs).not.toMatch(/Where is A-1|is packed/);
  },
  SLOWLY,
);
