import { hasCode, MilepostError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { isoTime } from "../../base/time.ts";
import { take } from "../../graph/model/values.ts";
import { addLink } from "../../run/commands/link.ts";
import { resume as addAnswer, closureOf } from "../../run/commands/resume.ts";
import type { PendingEntry } from "../../run/fold/pending-entry.ts";
import type { Actor } from "../../run/model/public-types.ts";
import type { Interrupted, Link } from "../../run/model/run.ts";
import { deployedFor, graphsFor, isForeign, successorOf } from "../journal/adoption.ts";
import { begun, type Context } from "../journal/context.ts";
import { hashOf, linkIn, linkKey, linkUrl, linkView, newToken, runIdOf } from "../journal/link-tokens.ts";
import { write } from "../journal/write.ts";
import type { LinkView } from "../ports/operations.ts";
import { writeTo } from "./change.ts";
import { lateReceipt, type ReadAnswer, type Receipt, storedFor, type Tally, tallyOf } from "./link-receipt.ts";

export async function createLink(
  context: Context,
  runId: string,
  options: { readonly interruptId: string; readonly approver?: string },
  by: Actor,
): Promise<{ url: string; expiresAt: string }> {
  const token = newToken(context);
  const hash = hashOf(token);
  let expiresAt = 0;
  await writeTo(context, runId, async (entry) => {
    const run = begun(entry.run);
    // Each write puts off the sweeper's next look at a blocked run, so it has to take that look itself.
    if (run.blocked) await graphsFor(context, entry);
    const deployed = await successorOf(context, run, await deployedFor(context, run));
    expiresAt = addLink(entry, deployed, { ...options, hash, by });
  });
  await context.store.records.put(linkKey(hash), runId);
  return { url: linkUrl(context, token), expiresAt: isoTime(expiresAt) };
}

export async function viewLink(context: Context, token: string): Promise<LinkView> {
  // The form must be the one that the answer will be checked against, so a new graph is tried on and taken off again.
  async function look(entry: PendingEntry): Promise<LinkView> {
    const link = linkIn(entry.run, token);
    const needsNoGraph =
      closureOf(entry.run, link.interruptId, entry.at) || (await isForeign(context, begun(entry.run)));
    return linkView(entry, link, needsNoGraph ? undefined : await graphsFor(context, entry));
  }
  return context.cache.fresh(
    await runIdOf(context, token),
    async (cached) => (await cached.transact(look, { isTrial: true })).result,
  );
}

/** Returns how to make the receipt, which runs the user's types once more and which only a page needs. */
async function addThrough(context: Context, entry: PendingEntry, link: Link, read: ReadAnswer): Promise<() => Receipt> {
  const { interruptId, approver, hash } = link;
  const graphs = closureOf(entry.run, interruptId, entry.at) ? undefined : await graphsFor(context, entry);
  const view = linkView(entry, link, graphs);
  if (!graphs || view.status !== "open")
    throw new MilepostError("link_spent", `This link can no longer be used: its request is ${view.status}.`);
  const { interrupt } = view;
  const value = read(interrupt);
  const waiting = { ...(entry.run.openInterrupts.get(interruptId) as Interrupted) };
  addAnswer(entry, graphs, { interruptId, value, by: { id: approver, via: "link" }, link: hash });
  return () => ({ outcome: "stored", interrupt, stored: storedFor(graphs.graph, waiting, value as Json) });
}

export async function answerLink(context: Context, token: string, given: unknown): Promise<void> {
  const value = take(given, "value");
  async function add(entry: PendingEntry): Promise<void> {
    await addThrough(context, entry, linkIn(entry.run, token), () => value);
  }
  await context.cache.fresh(await runIdOf(context, token), (cached) => write(context, cached, add));
}

/** For a link's page, which also tells someone who comes late whose answer was stored. */
export async function answerForm(context: Context, token: string, read: ReadAnswer): Promise<Receipt> {
  const runId = await runIdOf(context, token);
  let link: Link | undefined;
  let receipt: Receipt | undefined;
  let tally: Tally | undefined;
  async function add(entry: PendingEntry): Promise<void> {
    link = linkIn(entry.run, token);
    try {
      receipt = (await addThrough(context, entry, link, (interrupt) => take(read(interrupt), "value")))();
    } finally {
      tally = tallyOf(entry, link);
    }
  }
  try {
    await context.cache.fresh(runId, (cached) => write(context, cached, add));
  } catch (error) {
    receipt = link && hasCode(error, "link_spent") ? await lateReceipt(context, runId, link, read) : undefined;
    if (!receipt) throw error;
  }
  return { ...(receipt as Receipt), tally };
}
