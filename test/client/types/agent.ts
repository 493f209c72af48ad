import type { LanguageModel, Tool } from "ai";
import { defineApp } from "milepost";
import { defineAgent } from "milepost/ai";
import { chatTransport } from "milepost/ai/client";
import { createClient } from "milepost/client";
import { createTestRuntime } from "milepost/testing";

declare const model: LanguageModel;
const app = defineApp({ graphs: [defineAgent("support", { model })] });
const client = createClient<typeof app>({ url: "" });
chatTransport({ client, graph: "support" });

client.signal("chat", "message", { value: { id: "m", parts: [{ type: "text", text: "Hi" }] } });
client.signal("chat", "approvals", { value: [{ id: "1-0", approved: true }] });
client.signal("chat", "stop", { value: null });
// @ts-expect-error no such signal
client.signal("chat", "mesage", { value: { id: "m", parts: [] } });
// @ts-expect-error a message is no string
client.signal("chat", "message", { value: "Hi" });

declare const refund: Tool;
const options = { model, tools: { refund }, approval: { approvers: ["lead"] } };
const approved = defineApp({ graphs: [defineAgent("support", options)] });
createTestRuntime(approved, {
  handlers: { model: () => ({}), "support.tool/run": () => ({}) },
  answers: { "approve refund": { approved: true } },
});
// @ts-expect-error no such handler
createTestRuntime(approved, { handlers: { modle: () => ({}) } });
// @ts-expect-error no such tool
createTestRuntime(approved, { answers: { "approve refnd": { approved: true } } });
// @ts-expect-error a verdict is an object
createTestRuntime(approved, { answers: { "approve refund": true } });

const capped = defineAgent("support", { model, budgets: [{ field: "tokens", max: 1, onExceed: "pause" }] });
createTestRuntime(defineApp({ graphs: [capped] }), { answers: { listen: 100 } });
