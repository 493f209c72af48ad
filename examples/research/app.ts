import { defineApp } from "milepost";
import { bedrockModel } from "./bedrock.ts";
import { researchAgent } from "./graph.ts";
import { scriptedModel, scriptedTools } from "./scripted.ts";

// Only nodes call the model, so it does not matter that the other functions on AWS lack this variable.
const modelId = process.env.BEDROCK_MODEL_ID;
const model = modelId ? bedrockModel(modelId) : scriptedModel;

export default defineApp({ graphs: [researchAgent({ model, tools: scriptedTools })] });
