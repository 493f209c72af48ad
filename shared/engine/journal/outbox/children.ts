/** What a run owes to its children, and to its parent. */
import pMap from "p-map";
import { ERROR_STATUS, MilepostError, quote } from "../../../base/errors.ts";
import { printOf } from "../../../graph/model/values.ts";
import { cancel } from "../../../run/commands/cancel.ts";
import { begin } from "../../../run/commands/start.ts";
import type { ChildWait, Letter, Parent } from "../../../run/model/across-runs.ts";
import { inOrder } from "../../../run/model/cursors.ts";
import { exists } from "../../../run/model/status.ts";
import { graphsFor } from "../adoption.ts";
import { type Context, readRun } from "../context.ts";
import { createRun } from "../create-run.ts";
import { endingOf, isGone, noteGone, tellParent } from "../family.ts";
import { trySettle } from "../heads.ts";
import { write } from "../write.ts";
import type { OutboxKind } from "./kind.ts";

const BY = { via: "parent" } as const;
const FENCE_MS = 2 * 60_000;

/** One child's fault holds up no other. */
async function forEach<Item>(items: readonly Item[], work: (item: Item) => Promise<unknown>): Promise<void> {
  await pMap(items, work, { concurrency: 25, stopOnError: false }).catch(({ errors: [first] }) =>
    Promise.reject(first),
  );
}

interface Start {
  readonly wait: ChildWait;
  readonly parent: Parent;
  readonly endUser?: string;
}

/** Starts a child unless it has been started. Returns what its parent can be told already. */
async function startChild(context: Context, { wait, parent, endUser }: Start): Promise<Letter | undefined> {
  const { child: about, input, seq } = wait;
  const { graph } = await context.catalog.named(wait.graph);
  const identity = { graph: graph.id, endUser, parent, fingerprint: printOf([parent.key, about]) };
  try {
    const { created } = await createRun(context, about, graph, identity, async (entry, origin) => {
      const wasStarted = entry.run.contestedUntil > 0 || (await isGone(context.store, parent.runId, about));
      if (wasStarted) throw new MilepostError("unknown_run", "It has been erased, and a child starts only once.");
      begin(entry, graph, origin, { input, limits: {}, by: BY });
    });
    if (wait.waits) return created ? undefined : await readRun(context, about, endingOf);
  } catch (error) {
    if (!(error instanceof MilepostError && (ERROR_STATUS[error.code] < 500 || error.code === "run_damaged")))
      throw error;
    const message = `Child run ${quote(about)} of graph ${quote(graph.id)} could not start. ${error.message}`;
    const refusal = { code: "child_failed", message, cause: { code: error.code, message: error.message } };
    if (wait.waits || !(await isGone(context.store, parent.runId, about)))
      return { kind: "failed", about, at: context.clock.now(), error: refusal, asked: seq };
  }
  return { kind: "done", about, at: context.clock.now(), value: about };
}

export const starts: OutboxKind<Start> = {
  applies: (_, { awaiting }) => awaiting.size > 0,
  owedBy({ id: runId, origin: { key, endUser, parent }, asked }, seq) {
    const depth = (parent?.depth ?? 0) + 1;
    return inOrder(asked.get(seq)?.values() ?? []).flatMap(({ wait }) =>
      wait?.kind === "child" ? { wait, endUser, parent: { runId, key, depth, waits: wait.waits } } : [],
    );
  },
  deliver: (context, items) =>
    forEach(items, async (start) => {
      const letter = await startChild(context, start);
      if (letter) await tellParent(context, start.parent.runId, letter);
    }),
  isPrompt: true,
};

function cancelChild(context: Context, parentId: string, child: string): Promise<void> {
  return context.cache.fresh(child, async (cached) => {
    const wrote = await write(context, cached, async (entry) => {
      const { run, at } = entry;
      if (exists(run)) {
        if (!run.ended && run.origin.parent?.runId === parentId) cancel(entry, await graphsFor(context, entry), BY);
      } else if (run.erasingUntil === undefined && run.contestedUntil === 0) {
        // Its start may still be on the way. That then loses this slot, and finds the note.
        await noteGone(context.store, parentId, child);
        entry.add({ t: "blank", until: at + FENCE_MS });
      }
    });
    // That start may have listed it already.
    if (wrote && !exists(cached.run)) await trySettle(context, cached.run);
  });
}

export const cancels: OutboxKind<{ parentId: string; child: string }> = {
  applies: (_, { ledgers }) => ledgers.disowned.size > 0,
  owedBy: ({ id, ledgers }, seq) => ledgers.disowned.get(seq)?.map((child) => ({ parentId: id, child })) ?? [],
  deliver: (context, items) =>
    forEach(items, ({ parentId, child }) =>
      cancelChild(context, parentId, child).catch((error) => {
        if (!(error instanceof MilepostError)) throw error;
        throw new MilepostError(error.code, `Child run ${quote(child)} has yet to be cancelled. ${error.message}`);
      }),
    ),
  isPrompt: true,
  isBinding: true,
};

export const endings: OutboxKind<{ parentId: string; letter: Letter }> = {
  applies: (_, { origin, ended }) => origin.parent?.waits === true && ended !== undefined,
  owedBy(run, seq) {
    const milestone = run.ledgers.milestones.get(seq);
    const letter =
      milestone && milestone.status !== "paused" && milestone.at === run.ended?.at ? endingOf(run) : undefined;
    return letter ? [{ parentId: run.origin.parent?.runId as string, letter }] : [];
  },
  deliver: (context, items) => forEach(items, ({ parentId, letter }) => tellParent(context, parentId, letter)),
  isBinding: true,
};
