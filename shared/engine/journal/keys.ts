/**
 * Keeps a graph to one unfinished run for each value of its `key`. A writer stores a *claim* before it appends the entry
 * that begins or redrives a run. An ending releases nothing: whoever wants the key next reads the holder's journal.
 */

import { backoffMs } from "../../base/backoff.ts";
import { MilepostError, quote } from "../../base/errors.ts";
import { sha256 } from "../../base/json.ts";
import type { PendingEntry } from "../../run/fold/pending-entry.ts";
import { keyOf } from "../../run/model/finding.ts";
import type { Origin, Run } from "../../run/model/run.ts";
import { exists } from "../../run/model/status.ts";
import { pause } from "../ports/clock.ts";
import { CachedRun } from "./cached-run.ts";
import type { Context } from "./context.ts";
import { isDamage } from "./slots.ts";
import { fillSlot } from "./write.ts";

/** How long a claim's writer has to fill its slot, before someone who wants the key does. */
const APPEND_MS = 2000;
const CONTEST_MS = 10_000;

export interface KeyClaim {
  readonly runId: string;
  /** The slot of the entry from which on the run needs the key. */
  readonly seq: number;
  readonly at: number;
  /** No two claims are equal, so a swap fails for anyone who judged an earlier one. */
  readonly token: string;
  /** The run that had the key before, which may have taken a signal that is delivered again. */
  readonly previous?: string;
}

/** The record that holds the claim. The hash keeps the key's text out of the table's keys. */
export const claimName = ({ graph, endUser }: Pick<Origin, "graph" | "endUser">, key: string): string =>
  `key/${sha256(JSON.stringify([graph, endUser ?? null, key]))}`;

function claimNameOf(run: Run): string | undefined {
  const key = keyOf(run);
  return key === undefined || !exists(run) ? undefined : claimName(run.origin, key);
}

export const holdsKey = (run: Run, name: string): boolean => !run.ended && claimNameOf(run) === name;

export async function readClaim({ store }: Context, name: string): Promise<(KeyClaim & { text: string }) | undefined> {
  const text = await store.records.get(name);
  return text === undefined ? undefined : { ...JSON.parse(text), text };
}

/** `pending` is while the claim's slot is empty, and may yet be filled by the claim's writer. */
async function standingOf(holder: CachedRun, name: string, claim: KeyClaim): Promise<"held" | "pending" | "free"> {
  try {
    await holder.refresh();
  } catch (error) {
    // A run that cannot be read may be unfinished. Deleting it frees the key.
    if (isDamage(error)) return "held";
    throw error;
  }
  const { run } = holder;
  if (holdsKey(run, name)) return "held";
  return run.seq + 1 === claim.seq && run.erasingUntil === undefined ? "pending" : "free";
}

/** Claims a key for a run from slot `seq` on, or returns the id of the other run that holds it. */
export async function claimKey(
  context: Context,
  name: string,
  runId: string,
  seq: number,
): Promise<string | undefined> {
  const { store, clock } = context;
  const [token, began] = [clock.randomId(), clock.now()];
  const replace = (before?: string, previous?: string): Promise<boolean> =>
    store.records.swap(
      name,
      before,
      JSON.stringify({ runId, seq, at: clock.now(), token, previous } satisfies KeyClaim),
    );
  if (await replace()) return undefined;
  for (let looks = 1; clock.now() - began < CONTEST_MS; looks++) {
    const claim = await readClaim(context, name);
    if (claim?.token === token) return undefined;
    const isOwn = claim?.runId === runId;
    if (claim && !(isOwn && claim.seq <= seq)) {
      // A copy of its own, since waiting for the shared one while holding another run could deadlock.
      const holder = new CachedRun(claim.runId, store, clock);
      const standing = await standingOf(holder, name, claim);
      // The run has gone on without this writer, whose append will lose. The later claim has to stay.
      if (isOwn && holder.run.seq >= seq) return undefined;
      if (standing === "held") return claim.runId;
      if (standing === "pending") {
        const isOverdue = clock.now() - Math.min(claim.at, began) >= APPEND_MS;
        if (isOverdue) await fillSlot(context, holder, claim.seq);
        else await pause(clock, backoffMs({ firstMs: 10, maxMs: 250 }, looks));
        continue;
      }
    }
    if (await replace(claim?.text, isOwn ? claim.previous : claim?.runId)) return undefined;
  }
  throw new MilepostError("unavailable", "Too many requests want this key at once. Nothing was stored; try again.");
}

/** Before an entry is stored. It refuses one that would make a second unfinished run with some key. */
export async function claimFor(context: Context, { run, facts }: PendingEntry): Promise<void> {
  const name = facts.some(({ t }) => t === "begin" || t === "redrive") ? claimNameOf(run) : undefined;
  const holder = name && (await claimKey(context, name, run.id, run.seq + 1));
  if (!holder) return;
  const message = `Run ${quote(holder)} has the same ${quote(run.findBy?.key ?? "")}, which is its graph's key, and has not finished. Use that run, or wait for it to end, or cancel it.`;
  throw new MilepostError("key_in_use", message, { runId: holder });
}

/** Removes the claims that still name a run which is being erased. */
export async function removeClaims(context: Context, { id, origin, found, seq }: Run): Promise<void> {
  for (const key of new Set(found?.keys.flatMap(({ value }) => value ?? []))) {
    const name = claimName(origin as Origin, key);
    const claim = await readClaim(context, name);
    if (claim?.runId === id && claim.seq <= seq) await context.store.records.swap(name, claim.text, undefined);
  }
}
