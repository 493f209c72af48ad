/** The API accepts a repeated start or signal as it does a new one. This tells them apart, for a person who asks. */
import { type Client, type ClientOptions, type ClientRun, createClient } from "../shared/client/index.ts";
import type { StartOptions } from "../shared/engine/ports/operations.ts";
import type { RunEvent } from "../shared/run/model/public-types.ts";

export interface Started {
  readonly run: ClientRun;
  /** `unsure`: the client had to repeat the request, and the try whose reply was lost may have started the run. */
  readonly age: "new" | "old" | "unsure";
}

export async function startRun(server: ClientOptions, graph: string, request: StartOptions): Promise<Started> {
  const { fetch: send = fetch } = server;
  const tries: { status?: number }[] = [];
  async function noting(url: string, init: RequestInit): Promise<Response> {
    const sent: { status?: number } = {};
    if (init.method === "POST") tries.push(sent);
    const response = await send(url, init);
    sent.status = response.status;
    return response;
  }
  const run = await createClient({ ...server, fetch: noting }).start(graph, request as never);
  if (tries.some(({ status }) => status === 201)) return { run, age: "new" };
  return { run, age: tries.every(({ status }) => status === 200 || status === 429) ? "old" : "unsure" };
}

export type EventOf<Type> = Extract<RunEvent, { type: Type }>;

export async function eventsOfType<Type extends RunEvent["type"]>(
  client: Client,
  runId: string,
  type: Type,
): Promise<EventOf<Type>[]> {
  const found: EventOf<Type>[] = [];
  for await (const event of client.allEvents(runId)) if (event.type === type) found.push(event as EventOf<Type>);
  return found;
}

/** An id counts once for each name and path, so there may be several. */
export const signalsWithId = async (client: Client, runId: string, id: string): Promise<EventOf<"signal_received">[]> =>
  (await eventsOfType(client, runId, "signal_received")).filter((event) => event.id === id);

/** How many events a run had at one of its positions. */
export const eventsBefore = (position = "0"): number => Number.parseInt(position, 10);

export async function firstSignal(
  client: Client,
  runId: string,
  after: number,
  fits: (event: EventOf<"signal_received">) => boolean,
): Promise<EventOf<"signal_received"> | undefined> {
  for await (const event of client.allEvents(runId, after))
    if (event.type === "signal_received" && fits(event)) return event;
  return undefined;
}
