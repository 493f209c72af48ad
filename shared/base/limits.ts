const MB = 1024 * 1024;

/** Hard limits. docs/limits.md states them for users. */
export const LIMITS = {
  payloadBytes: 4 * MB,
  stateBytes: 64 * MB,
  /** One journal entry. The largest holds a run's whole state and all that its branches hold. */
  entryBytes: 200 * MB,
  nesting: 100,
  nodes: 10_000,
  branches: 10_000,
  subgraphDepth: 16,
  nameLength: 200,
  approvers: 50,
  approverLength: 320,
  chunkBytes: 4 * MB,
  /** All the chunks of one attempt. */
  streamBytes: 16 * MB,
  /** Runs above a child run. */
  childDepth: 100,
  poolSize: 1000,
  keyBytes: 1000,
  lookupFields: 10,
  keptSignals: 10_000,
  nodeTimeoutMs: 14 * 60_000,
  /** Tries of a step whose host keeps dying. */
  crashes: 5,
} as const;

export const DEFAULTS = {
  maxSteps: 128,
  maxVisitsPerNode: 32,
  timeLimitMs: 15 * 60_000,
  nodeTimeoutMs: 5 * 60_000,
  concurrency: 16,
  retryDelayMs: 1000,
  retryFactor: 2,
  maxRetryDelayMs: 60 * 60_000,
  linkLifeMs: 30 * 24 * 60 * 60_000,
} as const;

/**
 * A run id may be a mail address, a user id or a time. It has no `/`, `%`, `?` or `#`, since API Gateway decodes a path
 * before it routes it, and it is not `.` or `..`, which a URL drops.
 */
export const RUN_ID_PATTERN: RegExp = /^(?!\.\.?$)[A-Za-z0-9_.:@|+=~,'-]{1,200}$/;
export const RUN_ID_RULE = `1 to 200 letters, digits and _-.:@|+=~,' characters, but not "." or ".."`;

/** Graph ids, signal names and trigger names. */
export const ID_PATTERN: RegExp = /^[A-Za-z0-9][A-Za-z0-9_.:-]{0,199}$/;
export const ID_RULE = "1 to 200 letters, digits and _-.: characters, starting with a letter or digit";

export const megabytes = (bytes: number): string => `${Math.ceil((bytes / MB) * 100) / 100} MB`;
