/** How the private routes answer. Each handler gets a checked query, and the operations as its caller may use them. */
import type * as z from "zod";
import type { Endpoint, QUERIES } from "../../shared/api/endpoints.ts";
import { openApiDocument } from "../../shared/api/openapi.ts";
import { RESUME_INTERRUPTS } from "../../shared/api/replies.ts";
import type { Performed } from "../../shared/engine/operations/index.ts";
import { startOf } from "../../shared/engine/operations/position.ts";
import type { OperationName } from "../../shared/engine/operations/table.ts";
import type { RunView } from "../../shared/run/model/public-types.ts";
import { accepts, type Call, json, type Reply, reply, within } from "./call.ts";
import { eventStream } from "./event-stream.ts";
import { documentReply, fitPage, runReply } from "./fit.ts";

type Waiting = Call & { query: { wait?: number } };

interface Checked<Name> extends Waiting {
  readonly endpoint: Endpoint;
  readonly id: string;
  readonly query: Waiting["query"] &
    (Name extends keyof typeof QUERIES ? z.output<z.ZodObject<(typeof QUERIES)[Name]>> : unknown);
  /** Performs the route's operation. */
  result(): Name extends keyof Performed ? ReturnType<Performed[Name]> : Promise<unknown>;
}

/** What was asked for is stored by now, so a fault while waiting must not look like a refusal. */
const waitFor = (call: Waiting, runId: string): Promise<RunView | undefined> | undefined =>
  call.query.wait
    ? within(call, call.query.wait * 1000, ({ signal }) => call.operations.wait(runId, signal)).catch(() => undefined)
    : undefined;

/** The answer to a write. */
async function withRun(call: Waiting, status: number, stored: RunView, mostInterrupts?: number): Promise<Reply> {
  const run = (stored.status === "running" ? await waitFor(call, stored.id) : undefined) ?? stored;
  return runReply(call, status, run, mostInterrupts);
}

/** For a route with no handler of its own. */
export async function usualReply(call: Checked<unknown>): Promise<Reply> {
  const [[code, schema]] = Object.entries(call.endpoint.replies) as [[string, string | null]];
  const [status, result] = [Number(code), await call.result()];
  if (schema === "Written") return withRun(call, status, result as RunView);
  if (schema !== "Accepted") return schema ? json(status, result) : reply(status);
  await waitFor(call, call.id);
  return json(status, { accepted: true, ...(result as object) });
}

type Handlers = { [Name in OperationName]: (call: Checked<Name>) => Promise<Reply> };

/** An operation with no function must be here, unless its route is public. */
export const HANDLERS: Partial<Handlers> & Omit<Handlers, keyof Performed | "probeLink" | "probeCallback"> = {
  async start(call) {
    const { run, created } = await call.result();
    return withRun(call, created ? 201 : 200, run);
  },
  async get(call) {
    const { operations, id, query } = call;
    const waited = (stop: AbortController): Promise<RunView> => operations.wait(id, stop.signal);
    const run = await (query.wait ? within(call, query.wait * 1000, waited) : call.result());
    return runReply(call, 200, run, query.interrupts);
  },
  async events(call) {
    const { operations, id, query } = call;
    if (accepts(call, "text/event-stream")) return eventStream(call, id, query);
    const page = await operations.events(id, startOf(query).after);
    return json(200, { ...page, events: await fitPage(call, page.events, () => id) });
  },
  async state(call) {
    const { operations, id, query } = call;
    const state =
      query.step === undefined ? (await operations.get(id)).state : await operations.stateAt(id, query.step);
    return documentReply(call, id, state, query.redirect);
  },
  export: async (call) => documentReply(call, call.id, await call.result(), call.query.redirect),
  async inbox(call) {
    const page = await call.result();
    return json(200, { ...page, items: await fitPage(call, page.items, ({ runId }) => runId) });
  },
  openApi: async ({ origin }) => json(200, openApiDocument(origin)),
  resume: async (call) => withRun(call, 200, await call.result(), RESUME_INTERRUPTS),
  async createLink({ result, origin }) {
    const link = await result();
    // An engine that has been told no address makes relative links.
    return json(201, { ...link, url: new URL(link.url, origin).href });
  },
};
