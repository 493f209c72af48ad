/**
 * A waiting run meets a new graph only when it wakes. One might never wake if a deploy has taken its approver off the
 * list, or has renamed a signal that it keeps to the one that it waits for. Nor could anyone find it by a new `lookup`.
 * So after a deploy that changes approvers, signals, races, `key` or `lookup`, the sweeper looks at each waiting run.
 */

import pMap from "p-map";
import { isPassing } from "../../base/errors.ts";
import { fingerprint, isSame } from "../../base/json.ts";
import type { Racing } from "../../graph/kinds/parts.ts";
import { type Graph, graphsWithin } from "../../graph/model/graph.ts";
import { branchNames } from "../../graph/model/transitions.ts";
import type { PendingEntry } from "../../run/fold/pending-entry.ts";
import { findByOf } from "../../run/model/finding.ts";
import { exists, statusOf } from "../../run/model/status.ts";
import { graphsFor } from "../journal/adoption.ts";
import type { CachedRun } from "../journal/cached-run.ts";
import type { Context } from "../journal/context.ts";
import { write } from "../journal/write.ts";
import { observeFault } from "../ports/observer.ts";

const PAGE = 100;
/** For a sweep with no deadline. The next goes on where this one stopped. */
const REVIEW_MS = 1000;
/** A dispatcher of the old version lives for up to 15 minutes, and may leave a run waiting behind the first review. */
const SECOND_LOOK_MS = 20 * 60_000;

/** How far the review of one set of approvers and signals has come. With no cursor it is done. */
interface Progress {
  readonly waits: string;
  readonly cursor?: string;
  /** When the second review is due, until it has begun. */
  readonly againAt?: number;
}

/** When each graph next needs a look. */
const dueTimes = new WeakMap<Context, Map<Graph, number>>();

/** Nothing if the graph waits for no approval, signal or race, and has no key or lookup. */
function waitsIn(graph: Graph): string | undefined {
  const waits = [...graphsWithin(graph)].flatMap(({ id, spec }) =>
    spec.nodes.flatMap((node) => {
      if (node.kind === "approval") return [[id, node.name, node.approvers, ...(node.quorum ? [node.quorum] : [])]];
      if ("need" in node || branchNames(node)) return [[id, node.name, (node as Racing).need, branchNames(node)]];
      return "signal" in node ? [[id, node.name, node.signal]] : [];
    }),
  );
  const renames = graph.migrations.flatMap(({ renameSignals = {} }) => Object.entries(renameSignals));
  const findBy = findByOf(graph);
  if (findBy) return fingerprint([waits, renames, findBy]);
  return waits.length > 0 ? fingerprint([waits, renames]) : undefined;
}

async function reviewRun(context: Context, graph: Graph, cached: CachedRun): Promise<void> {
  const { run } = cached;
  if (!exists(run) || run.ended || run.origin.submitted || run.shape === graph.hash) return;
  const isFoundOtherwise = !isSame(run.findBy ?? {}, findByOf(graph) ?? {});
  if (!isFoundOtherwise && run.openInterrupts.size === 0 && run.ledgers.signals.size === 0 && !run.root.group) return;
  const adopt = async (entry: PendingEntry): Promise<void> =>
    void (exists(entry.run) && (await graphsFor(context, entry)));
  async function matters(entry: PendingEntry): Promise<boolean> {
    await adopt(entry);
    if (isFoundOtherwise) return true;
    return statusOf(entry.run) === "running" || entry.facts.some(({ t }) => t === "readdress" || t === "wake");
  }
  if ((await cached.transact(matters, { isTrial: true })).result) await write(context, cached, adopt);
}

/** Returns when the graph next needs a look. */
async function reviewGraph(context: Context, graph: Graph, deadline: number): Promise<number> {
  const { store, clock } = context;
  const key = `reviewed/${graph.id}`;
  const stored: Partial<Progress> = JSON.parse((await store.records.get(key)) ?? "{}");
  // A graph that has dropped its last `lookup` needs one more review.
  const waits = waitsIn(graph) ?? (stored.waits && "none");
  if (waits === undefined) return Infinity;
  const isBegun = stored.waits === waits;
  let { cursor, againAt } = isBegun ? stored : { cursor: undefined, againAt: clock.now() + SECOND_LOOK_MS };
  if (isBegun && cursor === undefined) {
    if (againAt === undefined || againAt > clock.now()) return againAt ?? Infinity;
    againAt = undefined;
  }
  const review = ({ runId }: { runId: string }): Promise<void> =>
    context.cache
      .fresh(runId, (cached) => reviewRun(context, graph, cached))
      .catch((error) =>
        isPassing(error) ? Promise.reject(error) : observeFault(context.observer, "Run not swept", runId, error),
      );
  do {
    const page = await store.heads.list({ graph: graph.id, statuses: ["paused", "sleeping"], cursor, limit: PAGE });
    await pMap(page.items, review, { concurrency: 6 });
    // A graph that has never had a run waiting needs no record.
    if (page.items.length === 0 && !stored.waits) return againAt as number;
    cursor = page.cursor;
    await store.records.put(key, JSON.stringify({ waits, cursor, againAt } satisfies Progress));
  } while (cursor !== undefined && clock.now() < deadline);
  return cursor === undefined ? (againAt ?? Infinity) : 0;
}

export async function reviewWaiting(
  context: Context,
  deadline: number = context.clock.now() + REVIEW_MS,
): Promise<void> {
  const due = dueTimes.get(context) ?? new Map<Graph, number>();
  dueTimes.set(context, due);
  for (const graph of context.app.graphs) {
    const now = context.clock.now();
    if (now < (due.get(graph) ?? 0) || now >= deadline) continue;
    due.set(graph, await reviewGraph(context, graph, deadline));
  }
}
