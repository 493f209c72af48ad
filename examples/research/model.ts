export interface Prompt {
  readonly task: "plan" | "write" | "critique";
  readonly system: string;
  readonly user: string;
}

export interface Reply {
  readonly text: string;
  /** Read and written together. */
  readonly tokens: number;
}

/** Any model fits. It calls `onText` with each piece of its reply as that arrives. */
export type Model = (prompt: Prompt, options: { signal: AbortSignal; onText?(text: string): void }) => Promise<Reply>;

export interface Tool {
  readonly description: string;
  run(query: string, signal: AbortSignal): Promise<string>;
}
