import { type Client, createClient } from "../shared/client/index.ts";
import { type Access, signingFetch } from "./signing.ts";

export interface RemoteOptions extends Access {
  readonly json?: boolean;
  /** The options that a suggested command repeats. */
  readonly carried: readonly string[];
}

export const connect = (options: RemoteOptions, retries?: number): Client =>
  createClient({ url: options.url, fetch: signingFetch(options), retries });

export const LARGEST_PAGE = 1000;
