/** What every call of a model shares: the engine retries it, and counts its tokens. */
import type { LanguageModelUsage } from "ai";
import { doNotRetry, type NodeContext, retryAfter } from "../graph/model/handler.ts";

/** What the SDK's errors for a provider's or its gateway's reply have. */
interface Refusal {
  readonly isRetryable?: boolean;
  readonly responseHeaders?: Record<string, string>;
  readonly cause?: Refusal;
}

function delayOf(error: Refusal | undefined): number | undefined {
  const sent = Object.entries(error?.responseHeaders ?? error?.cause?.responseHeaders ?? {});
  const { "retry-after-ms": ms, "retry-after": after = "" } = Object.fromEntries(
    sent.map(([name, value]) => [name.toLowerCase(), value]),
  );
  return [Number(ms || Number.NaN), Number(after || Number.NaN) * 1000, Date.parse(after) - Date.now()].find(
    Number.isFinite,
  );
}

function advised(error: Refusal | undefined): unknown {
  if (error?.isRetryable === false) return doNotRetry(error);
  const delay = delayOf(error);
  return delay === undefined ? error : retryAfter(delay, error);
}

interface CallOptions {
  readonly abortSignal: AbortSignal;
  readonly maxRetries: 0;
  onError(event: { error: unknown }): void;
}

/** `streamText` reports an error in place of throwing it. `check` throws it, once the stream has been read. */
export async function guarded<Result>(
  ctx: NodeContext,
  call: (options: CallOptions, check: () => void) => Promise<Result>,
): Promise<Result> {
  const errors: unknown[] = [];
  function check(): void {
    ctx.signal.throwIfAborted();
    if (errors.length > 0) throw errors[0];
  }
  try {
    return await call(
      { abortSignal: ctx.signal, maxRetries: 0, onError: ({ error }) => void errors.push(error) },
      check,
    );
  } catch (error) {
    throw advised((errors[0] ?? error) as Refusal);
  }
}

export const tokensOf = ({ totalTokens, inputTokens = 0, outputTokens = 0 }: LanguageModelUsage): number =>
  [totalTokens, inputTokens + outputTokens].find(Number.isFinite) ?? 0;
