/** `milepost/client`: the HTTP API on `fetch`, for Node and browsers. It imports only types from the engine. */

import { type Abridged, MAX_WAIT_SECONDS, RESUME_INTERRUPTS, type RunReply, type WithheldRun } from "../api/replies.ts";
import { hasCode, MilepostError } from "../base/errors.ts";
import type { App } from "../engine/app/define-app.ts";
import type { InboxItem, SignalOptions, StartOptions } from "../engine/ports/operations.ts";
import type { RunEvent } from "../run/model/public-types.ts";
import { mayPass, unless, withRunId } from "./refusals.ts";
import { path, randomId } from "./request.ts";
import { follow, unabridged } from "./stream.ts";
import { Transport } from "./transport.ts";
import type { Abortable, Client, ClientOptions, ClientRun, Waiting } from "./types.ts";

export { type ErrorCode, type Issue, MilepostError } from "../base/errors.ts";
export type { InboxItem, LinkView, StateAtStep, StreamOptions } from "../engine/ports/operations.ts";
export type { ChunkEvent, InterruptView, RunEvent, RunStatus, RunSummary, RunView } from "../run/model/public-types.ts";
export type { Client, ClientOptions, ClientRun, InboxOptions, ListOptions } from "./types.ts";

/** Asks for the address of a large copy. A browser would hide a redirect's, and send our headers after it. */
const NO_REDIRECT = { redirect: false };

interface RunQuery {
  readonly wait?: number;
  readonly interrupts?: number;
}

/** Pass `typeof app`, from a type import, to type each graph's input and state. */
export function createClient<A extends App = App>(options: ClientOptions): Client<A["graphs"][number]> {
  const transport = new Transport(options);

  const read = <Reply>(target: string, { signal }: Abortable = {}, query?: object): Promise<Reply> =>
    transport.json(target, { query, signal });

  const wholeItems = <Item>(items: readonly Abridged<Item>[], signal?: AbortSignal): Promise<Item[]> =>
    Promise.all(items.map((item) => unabridged(transport, item, signal)));

  async function whole({ stateUrl, ...run }: RunReply, { signal }: Abortable = {}): Promise<ClientRun> {
    const state = stateUrl ? await read(stateUrl, { signal }) : run.state;
    return { ...run, state, interrupts: await wholeItems(run.interrupts, signal) } as ClientRun;
  }

  /** Reads a run that is known to be there, so it sits out a restart of the server. */
  const reread = (runId: string, query: RunQuery, { signal }: Abortable): Promise<RunReply> =>
    transport.json(path`/runs/${runId}`, { query, signal, patient: true });

  async function stopped(reply: RunReply, request: Abortable, interrupts?: number): Promise<ClientRun> {
    let run = reply;
    while (run.status === "running") run = await reread(run.id, { wait: MAX_WAIT_SECONDS, interrupts }, request);
    return whole(run, request);
  }

  /** Reads what the answer to a write left out. The write has succeeded, also for a caller who may not read. */
  async function completed(reply: RunReply | WithheldRun, query: RunQuery, request: Abortable): Promise<ClientRun> {
    const isPartial = "withheld" in reply || (query.wait && reply.status === "running");
    const later = isPartial ? await reread(reply.id, query, request).catch(unless("forbidden")) : undefined;
    if (!later) return "withheld" in reply ? (reply as unknown as ClientRun) : whole(reply, request);
    return query.wait ? stopped(later, request, query.interrupts) : whole(later, request);
  }

  async function change<Body extends Waiting & { runId?: string }>(
    target: string,
    request: Body,
    { once, interrupts }: { once?: boolean; interrupts?: number } = {},
  ): Promise<ClientRun> {
    const { wait: waits = true, signal, ...body } = request;
    const wait = waits ? MAX_WAIT_SECONDS : undefined;
    // The longer an answer is held, the likelier it is lost. What cannot be repeated waits in a second request.
    const call = { method: "POST", query: { wait: once ? undefined : wait }, body, signal, once } as const;
    const reply = await transport.json<RunReply | WithheldRun>(target, call).catch((error) => {
      throw mayPass(error) ? withRunId(error, request.runId) : error;
    });
    return completed(reply, { wait, interrupts }, { signal }).catch((error) => {
      throw withRunId(error, reply.id);
    });
  }

  const start = (graph: string, request: StartOptions & Abortable, wait: boolean): Promise<ClientRun> =>
    change(path`/graphs/${graph}/runs`, { ...request, runId: request.runId ?? randomId(), wait });

  async function* pages<Query extends { cursor?: string }, Page extends { cursor?: string }>(
    fetchPage: (query: Query) => Promise<Page>,
    query: Query,
  ): AsyncGenerator<Page> {
    for (let next: Query | undefined = query; next; ) {
      const page: Page = await fetchPage(next);
      next = page.cursor === undefined ? undefined : { ...query, cursor: page.cursor };
      yield page;
    }
  }

  const client: Client = {
    run: async (graph, request = {}) => start(graph, request, true) as never,
    start: async (graph, request = {}) => start(graph, request, false) as never,
    get: async (runId, request) => whole(await read(path`/runs/${runId}`, request), request) as never,
    wait: async (runId, request = {}) =>
      stopped(await read(path`/runs/${runId}`, request, { wait: MAX_WAIT_SECONDS }), request) as never,
    resume: async (runId, request) =>
      change(path`/runs/${runId}/resume`, request, { interrupts: RESUME_INTERRUPTS }) as never,
    cancel: async (runId, request = {}) => change(path`/runs/${runId}/cancel`, request) as never,
    redrive: async (runId, request = {}) => change(path`/runs/${runId}/redrive`, request, { once: true }) as never,
    fork: async (runId, request) =>
      change(path`/runs/${runId}/fork`, { ...request, runId: request.runId ?? randomId() }) as never,
    async signal(runId: string, name: string, { signal, id = randomId(), ...body }: SignalOptions & Abortable = {}) {
      const call = { method: "POST", body: { ...body, id }, signal } as const;
      const { position } = await transport.json<{ position: string }>(path`/runs/${runId}/signals/${name}`, call);
      return { position };
    },
    async delete(runId, { signal } = {}) {
      let repeated = false;
      const onRepeat = (): void => {
        repeated = true;
      };
      await transport.json(path`/runs/${runId}`, { method: "DELETE", signal, onRepeat }).catch((error) => {
        // The attempt whose answer was lost did it.
        if (!(repeated && hasCode(error, "unknown_run"))) throw error;
      });
    },
    state: async (runId, request) => read(path`/runs/${runId}/state`, request, NO_REDIRECT),
    stateAt: async (runId, step, request) => read(path`/runs/${runId}/state`, request, { step, ...NO_REDIRECT }),
    export: async (runId, request) => read(path`/runs/${runId}/export`, request, NO_REDIRECT),

    async events(runId, after, request) {
      const page = await read<{ events: RunEvent[] }>(path`/runs/${runId}/events`, request, { after });
      return { ...page, events: await wholeItems(page.events, request?.signal) };
    },
    async *allEvents(runId, after = 0, request = {}) {
      for (let next: number | undefined = after; next !== undefined; ) {
        const page = await client.events(runId, next, request);
        yield* page.events;
        next = page.next;
      }
    },
    async history(runId, request) {
      const events: RunEvent[] = [];
      for await (const event of client.allEvents(runId, 0, request)) events.push(event);
      return events;
    },
    async *stream(runId, request = {}) {
      yield* follow(transport, path`/runs/${runId}/events`, request);
    },
    async list({ signal, ...query } = {}) {
      // The API takes an empty value as absent, so a caller who lost a name would get everyone's runs.
      const empty = (["find", "owner"] as const).find((name) => query[name] === "");
      if (empty) throw new MilepostError("invalid_request", `${empty} is empty. Give it a value, or leave it out.`);
      return read("/runs", { signal }, query);
    },
    async *allRuns(request = {}) {
      for await (const page of pages(client.list, request)) yield* page.runs;
    },
    async inbox({ signal, ...query } = {}) {
      const page = await read<{ items: InboxItem[] }>("/inbox", { signal }, query);
      return { ...page, items: await wholeItems(page.items, signal) };
    },
    async *allInbox(request = {}) {
      for await (const page of pages(client.inbox, request)) yield* page.items;
    },

    createLink: async (runId, { signal, ...body }) =>
      transport.json(path`/runs/${runId}/links`, { method: "POST", body, signal, once: true }),
    viewLink: async (token, request) => read(path`/approve/${token}`, request),
    async answerLink(token, value, { signal } = {}) {
      await transport.json(path`/approve/${token}`, { method: "POST", body: { value }, signal, once: true });
    },
    viewCallback: async (token, request) => read(path`/callback/${token}`, request),
    async sendCallback(token, value, { signal } = {}) {
      await transport.json(path`/callback/${token}`, { method: "POST", body: value ?? null, signal });
    },

    graphs: async (request) => (await read<{ graphs: { id: string; shape: string }[] }>("/graphs", request)).graphs,
    shape: async (ref, request) =>
      read("hash" in ref ? path`/shapes/${ref.hash}` : path`/graphs/${ref.graph}`, request),
    submitGraph: (body, { signal } = {}) => transport.json("/graphs", { method: "POST", body, signal }),
    specSchema: (request) => read("/spec.schema.json", request),
    openApi: (request) => read("/openapi.json", request),
  };
  return client as Client<A["graphs"][number]>;
}
