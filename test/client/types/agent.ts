import type { LanguageModel } from "ai";
import { defineApp } from "milepost";
import { defineAgent } from "milepost/ai";
import { chatTransport } from "milepost/ai/client";
import { createClient } from "milepost/client";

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
