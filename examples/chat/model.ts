import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { defaultProvider } from "@aws-sdk/credential-provider-node";
import type { LanguageModel } from "ai";
import { scriptedModel } from "./scripted.ts";

// Only nodes call the model, so it does not matter that the other functions on AWS lack this variable.
const modelId = process.env.BEDROCK_MODEL_ID;

export const model: LanguageModel = modelId
  ? createAmazonBedrock({ credentialProvider: defaultProvider() })(modelId)
  : scriptedModel;
