/** A request and its answer, as the handlers see them behind either front door. */

import type { Operations } from "../../shared/engine/operations/index.ts";
import type { Observer } from "../../shared/engine/ports/observer.ts";
import type { Caller } from "../../shared/run/model/public-types.ts";

export interface Call {
  readonly operations: Operations;
  readonly observer?: Observer;
  /** Decoded once, by whoever matched the route. */
  readonly params: Readonly<Record<string, string | undefined>>;
  readonly search: URLSearchParams;
  readonly header: (lowerCaseName: string) => string | undefined;
  /** Refuses a body over the limit. */
  readonly bytes: () => Promise<Uint8Array<ArrayBuffer>>;
  /** Refuses a caller who may not use the route. */
  readonly caller: () => Promise<Caller>;
  /** Whether the caller is known to have the read right. Under IAM only the gateway knows. */
  readonly mayRead: boolean;
  /** Where the API is, for addresses in answers. */
  readonly origin: string;
  readonly receivedAt: number;
  /** Whether an answer can be sent while it is still being made. */
  readonly canStream: boolean;
  /** Aborts when the caller has gone. */
  readonly signal?: AbortSignal;
}

export interface Reply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | ReadableStream<Uint8Array>;
}

export const reply = (status: number, type?: string, body?: Reply["body"], headers?: Reply["headers"]): Reply => ({
  status,
  headers: {
    ...(type && { "content-type": type }),
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    ...headers,
  },
  body,
});

export const jsonText = (status: number, text: string, headers?: Reply["headers"]): Reply =>
  reply(status, "application/json", text, headers);

export const json = (status: number, value: unknown): Reply => jsonText(status, JSON.stringify(value));

export const accepts = (call: Call, type: string): boolean =>
  call.header("accept")?.toLowerCase().includes(type) === true;

/** Calls `work` with a signal that aborts after `ms`, or when the caller has gone. */
export async function within<Result>(
  call: Call,
  ms: number,
  work: (stop: AbortController) => Promise<Result>,
): Promise<Result> {
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const timer = setTimeout(abort, call.signal?.aborted ? 0 : Math.max(0, call.receivedAt + ms - Date.now()));
  call.signal?.addEventListener("abort", abort);
  try {
    return await work(stop);
  } finally {
    clearTimeout(timer);
    call.signal?.removeEventListener("abort", abort);
  }
}
