import { type Client, type ClientOptions, createClient } from "../../../shared/client/index.ts";
import type { Shape } from "../../../shared/graph/model/graph.ts";
import { type Loaded, useLoad } from "./load.ts";

/** The API behind the signing proxy. None on the local host. */
export const deployment: string | undefined = document.body.dataset.deployment || undefined;

export const SERVER: ClientOptions = { url: location.origin, retries: 1 };

export const api: Client = createClient(SERVER);

/** It gives up at once, so that the page can say that it is out of touch while it tries again. */
export const streams: Client = createClient({ url: location.origin, retries: 0 });

/** The local host takes the caller's word for who they are. A header holds only ASCII safely. */
export const apiAs = (user: string | undefined): Client =>
  user === undefined
    ? api
    : createClient({
        url: location.origin,
        headers: { "x-milepost-user": user.replace(/[^ -$&-~]+/g, encodeURIComponent) },
      });

export const REFRESH_MS: number = deployment ? 5000 : 1500;

export type Graphs = Loaded<{ id: string; shape: string }[]>;

export const useGraphs = (): Graphs => useLoad("graphs", () => api.graphs(), 2 * REFRESH_MS);

export const useShape = (hash: string | undefined): Loaded<Shape | undefined> =>
  useLoad(hash ?? "", async () => (hash ? api.shape({ hash }) : undefined));
