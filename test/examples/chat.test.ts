// The page and the agent are tested together in test/browser/chat.test.ts.
import { readFileSync } from "node:fs";
import { generateText } from "ai";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../api/hosts.ts";

test("the agent takes at most thirty lines", () => {
  expect(readFileSync("examples/chat/agent.ts", "utf8").trimEnd().split("\n").length).toBeLessThanOrEqual(30);
});

test("BEDROCK_MODEL_ID sends a signed request for that model", async () => {
  const requests = [];
  const bedrock = await listen(({ url, headers }, response) => {
    requests.push([url, headers.authorization]);
    const output = { message: { role: "assistant", content: [{ text: "Hello" }] } };
    const usage = { inputTokens: 1, outputTokens: 1, totalTokens: 2 };
    response.end(JSON.stringify({ output, stopReason: "end_turn", usage }));
  });
  onTestFinished(bedrock.close);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("BEDROCK_MODEL_ID", "some-model");
  vi.stubEnv("AWS_BEARER_TOKEN_BEDROCK", undefined);
  vi.stubEnv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", bedrock.url);
  const { model } = await import("../../examples/chat/model.ts");
  expect((await generateText({ model, prompt: "Hi", maxRetries: 0 })).text).toBe("Hello");
  expect(requests).toEqual([["/model/some-model/converse", expect.stringContaining("Credential=test/")]]);
});
