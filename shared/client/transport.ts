/** One request at a time: credentials, silence and retries. */
import { backoffMs } from "../base/backoff.ts";
import { MilepostError, messageOf, quote } from "../base/errors.ts";
import { mayPass, refusalOf, unreachable } from "./refusals.ts";
import { bodyText, queryText } from "./request.ts";
import type { Abortable, ClientOptions } from "./types.ts";

/** Well above the longest `?wait=`, and the time between keep-alives. */
const SILENCE_MS = 60_000;
/** Someone who follows a run would rather sit out a restart of the server. */
const PATIENCE = 10;

export interface Call extends Abortable {
  readonly method?: "POST" | "DELETE";
  readonly query?: object;
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
  /** A repeat could take effect twice. */
  readonly once?: boolean;
  readonly patient?: boolean;
  /** Called when an attempt that may have taken effect is about to be repeated. */
  readonly onRepeat?: () => void;
}

/** Ends early when `signal` aborts. */
export const sleep = (ms: number, signal?: AbortSignal): Promise<void> =>
  new Promise((resolve) => {
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
    signal?.addEventListener("abort", wake);
  });

function baseOf(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed && /^https?:$/.test(parsed.protocol)) return parsed.origin + parsed.pathname.replace(/\/+$/, "");
  throw new MilepostError("invalid_request", `${quote(String(url))} is not a URL. Start it with http:// or https://.`);
}

async function bearer(token: NonNullable<ClientOptions["token"]>): Promise<string> {
  try {
    const text = (typeof token === "function" ? await token() : token).trim();
    // The error that `Headers` throws would print the token.
    if (!/^[!-~]+$/.test(text)) throw new Error("it is empty, or has a space or a line break");
    return `Bearer ${text}`;
  } catch (cause) {
    throw new MilepostError("unauthenticated", `There is no usable token: ${messageOf(cause)}.`, { cause });
  }
}

/** Half a surrogate pair cannot be encoded. */
const isName = (name: unknown): boolean => typeof name === "string" && /^\P{Surrogate}+$/u.test(name);

export class Transport {
  readonly #options: ClientOptions;
  readonly #base: string;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.#base = baseOf(options.url);
    // A backend that lost its user's name must not get every run.
    if ("endUser" in options && !isName(options.endUser))
      throw new MilepostError("invalid_request", "endUser must be a name. To act for nobody, leave the option out.");
  }

  retries(patient?: boolean): number {
    return (this.#options.retries ?? 3) * (patient ? PATIENCE : 1);
  }

  backOff(tries: number, signal?: AbortSignal): Promise<void> {
    return sleep(backoffMs({ firstMs: 200, maxMs: 2000 }, tries + 1, Math.random()), signal);
  }

  /** `target` is a path in the API, or an address that the API gave. */
  async json<Reply>(target: string, call: Call = {}): Promise<Reply> {
    const body = call.body === undefined ? undefined : bodyText(call.body);
    for (let tries = 0; ; tries++) {
      let status = 0;
      let text = "";
      try {
        for await (const part of this.read(target, call, (code) => (status = code), body)) text += part;
      } catch (error) {
        call.signal?.throwIfAborted();
        // The gateway throttles a request before Milepost sees it.
        const isSafe = status === 429 || !call.once;
        if (!isSafe || !mayPass(error) || tries >= this.retries(call.patient)) throw error;
        if (status !== 429) call.onRepeat?.();
        await this.backOff(tries, call.signal);
        continue;
      }
      const reply = status === 204 ? undefined : this.#parse(text);
      return status === 300 ? this.json((reply as { url: string }).url, { signal: call.signal }) : (reply as Reply);
    }
  }

  /** Makes one attempt, and yields the answer's text as it comes. Every failure is a `MilepostError`. */
  async *read(target: string, call: Call, onStatus: (status: number) => void, body?: string): AsyncGenerator<string> {
    const url = new URL(target.startsWith("/") ? this.#base + target + queryText(call.query) : target);
    const attempt = new AbortController();
    const signal = call.signal ? AbortSignal.any([call.signal, attempt.signal]) : attempt.signal;
    function heard<Value>(pending: Promise<Value>): Promise<Value> {
      const timer = setTimeout(() => attempt.abort(new Error("no answer for a minute")), SILENCE_MS);
      return pending.finally(() => clearTimeout(timer));
    }
    let reader: ReadableStreamDefaultReader<string> | undefined;
    try {
      const response = await heard(this.#send(url, call, body, signal));
      onStatus(response.status);
      if (!response.ok && response.status !== 300) throw await heard(refusalOf(response, url.origin));
      reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
      while (reader) {
        const { done, value } = await heard(reader.read());
        if (done) return;
        yield value;
      }
    } catch (error) {
      throw unreachable(error, url.origin);
    } finally {
      reader?.cancel().catch(() => {});
    }
  }

  async #send(url: URL, call: Call, body: string | undefined, signal: AbortSignal): Promise<Response> {
    const { fetch: ownFetch = fetch, token, endUser, headers: given } = this.#options;
    if (url.origin !== new URL(this.#base).origin) return fetch(url.href, { signal, credentials: "omit" });
    const headers = new Headers(given);
    if (token) headers.set("authorization", await bearer(token));
    if (endUser !== undefined) headers.set("x-milepost-end-user", encodeURIComponent(endUser));
    if (body !== undefined) headers.set("content-type", "application/json");
    for (const entry of Object.entries({ accept: "application/json", ...call.headers })) headers.set(...entry);
    // A redirect would carry the headers to wherever it points.
    const init = { method: call.method ?? "GET", body, signal, redirect: "manual" } as const;
    return ownFetch(url.href, { ...init, headers: Object.fromEntries(headers) });
  }

  #parse(text: string): unknown {
    try {
      return JSON.parse(text);
    } catch (cause) {
      const message = `${this.#base} did not answer with JSON. Check that this is Milepost's address.`;
      throw new MilepostError("not_found", message, { cause });
    }
  }
}
