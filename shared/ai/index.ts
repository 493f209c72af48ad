/** `milepost/ai`: chat agents on the AI SDK. Nothing else in Milepost loads `ai`. */
export { defineAgent } from "./define-agent.ts";
export type { AgentContext, AgentOptions, AgentState } from "./options.ts";
export { agentContext } from "./tools.ts";
export { type Piece, transcriptOf } from "./transcript.ts";
