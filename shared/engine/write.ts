/** How anyone but the owner changes a run. */
import { MilepostError } from "../graph/errors.ts";
import type { Graph } from "../graph/graph.ts";
import { align, isGraph } from "../run/align.ts";
import { Draft } from "../run/draft.ts";
import { exists, liveOwner, nextWork } from "../run/status.ts";
import { pause } from "./clock.ts";
import { begun, type Context } from "./context.ts";
import { mark, trySettle, wake } from "./heads.ts";
import { observeEntry, observeFault } from "./observe.ts";
import type { Session } from "./session.ts";

/** A busy dispatcher wins most slots, as it needs no read first. Give up before API Gateway's 30 s. */
const CONTEST_MS = 20_000;

export type Change = (draft: Draft) => Promise<void> | void;

async function drafted(session: Session, now: number, change: Change): Promise<Draft> {
  const draft = new Draft(session.run, now);
  try {
    await change(draft);
    return draft;
  } catch (error) {
    draft.discard();
    throw error;
  }
}

/** Appends what `change` adds, deciding again after each lost race. Says whether it wrote. */
export async function append(context: Context, session: Session, change: Change): Promise<boolean> {
  const { clock, observer } = context;
  for (const began = clock.now(); clock.now() - began < CONTEST_MS; await session.refresh()) {
    const draft = await drafted(session, clock.now(), change);
    if (draft.isEmpty) return false;
    await mark(context, session.run, draft.at).catch((error) => {
      draft.discard();
      throw error;
    });
    if (await session.commit(draft)) {
      observeEntry(observer, session.run.id, draft);
      return true;
    }
    await pause(clock, 0);
  }
  throw new MilepostError("unavailable", "Too many writers are changing this run. Nothing was stored; try again.");
}

/** Appends, then hands the run to whoever acts next. The session must be fresh and held. */
export async function write(context: Context, session: Session, change: Change): Promise<boolean> {
  const wrote = await append(context, session, change);
  const { run } = session;
  const now = context.clock.now();
  if (!exists(run)) return wrote;
  // A live owner follows the journal, and cannot release the run without reading this entry first.
  if (liveOwner(run, now)) return wrote;
  // Also with nothing written: the caller may be repeating a request that died before its wake.
  if (nextWork(run, now) <= now) {
    await wake(context, run).catch((error) => observeFault(context.observer, "Run not woken", run.id, error));
  } else if (wrote) await trySettle(context, run);
  return wrote;
}

/** Adopts the deployed graph, or blocks the run and returns nothing. */
export async function adopt({ catalog }: Context, draft: Draft): Promise<Graph | undefined> {
  const { origin, shape } = begun(draft.run);
  const deployed = await catalog.deployed(origin, shape);
  if (isGraph(deployed) && deployed.hash !== shape) await catalog.save(deployed);
  return align(draft, deployed);
}

/** The graph to check a request against. A run is never moved to another graph under a live owner. */
export async function graphFor(context: Context, draft: Draft): Promise<Graph> {
  const run = begun(draft.run);
  if (liveOwner(run, draft.at)) {
    const deployed = await context.catalog.deployed(run.origin, run.shape);
    if (isGraph(deployed) && deployed.hash === run.shape) return deployed;
  } else {
    const graph = await adopt(context, draft);
    if (graph) return graph;
  }
  return context.catalog.stored(run.shape);
}
