import { BedrockRuntimeClient, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { doNotRetry } from "milepost";
import type { Model } from "./model.ts";

const LASTING_FAULTS = ["AccessDeniedException", "ResourceNotFoundException", "ValidationException"];

/** A model on Amazon Bedrock. It needs `bedrock:InvokeModelWithResponseStream`. */
export function bedrockModel(modelId: string, client: BedrockRuntimeClient = new BedrockRuntimeClient()): Model {
  return async ({ system, user }, { signal, onText }) => {
    const command = new ConverseStreamCommand({
      modelId,
      system: [{ text: system }],
      messages: [{ role: "user", content: [{ text: user }] }],
      inferenceConfig: { maxTokens: 4096 },
    });
    const { stream = [] } = await client.send(command, { abortSignal: signal }).catch((error: Error) => {
      throw LASTING_FAULTS.includes(error.name) ? doNotRetry(error) : error;
    });
    let text = "";
    let tokens: number | undefined;
    for await (const { contentBlockDelta, messageStop, metadata } of stream) {
      const piece = contentBlockDelta?.delta?.text ?? "";
      text += piece;
      if (piece) onText?.(piece);
      if (messageStop?.stopReason === "max_tokens") throw doNotRetry("The reply was cut short. Raise maxTokens.");
      tokens ??= metadata?.usage?.totalTokens;
    }
    // Usage comes last, so a stream without it was cut off.
    if (tokens === undefined) throw new Error("Bedrock's stream ended early.");
    return { text, tokens };
  };
}
