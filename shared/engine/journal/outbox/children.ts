/** What a run owes to its children, and to its parent. */
import pMap from "p-map";
import { ERROR_STATUS, type ErrorCode, MilepostError, quote } from "../../../base/errors.ts";
import { printOf } from "../../../graph/model/values.ts";
import { cancel } from "../../../run/commands/cancel.ts";
import { begin } from "../../../run/commands/start.ts";
import type { PendingEntry } from "../../../run/fold/pending-entry.ts";
import type { ChildWait, Letter, Parent } from "../../../run/model/across-runs.ts";
import { inOrder } from "../../../run/model/cursors.ts";
import { exists } from "../../../run/model/status.ts";
import { traceparentForChild } from "../../../run/model/trace.ts";
import { graphsFor } from "../adoption.ts";
import { type Context, readRun } from "../context.ts";
import { createRun } from "../create-run.ts";
import { endingOf, GONE, type Note, noteOn, putNote, tellParent } from "../family.ts";
import { trySettle } from "../heads.ts";
import { isDamage } from "../slots.ts";
import { type Command, write } from "../write.ts";
import type { OutboxKind } from "./kind.ts";

const BY = { via: "parent" } as const;
const FENCE_MS = 10 * 60_000;
/** A start could win a slot that the sweeper has just emptied, so it waits if the placeholders are due this soon. */
const CLEARING_MS = 60_000;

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
  readonly traceparent?: string;
}

const beingCleared = (child: string): MilepostError =>
  new MilepostError("unavailable", `Child run ${quote(child)} starts once its last try has been cleared away.`);

/** Throws if the child must not start. */
async function checkNotes({ store }: Context, { run, at }: PendingEntry, { wait, parent }: Start): Promise<void> {
  // An erased parent has no notes, and then the placeholders in the child's journal say that it is gone.
  const note = (await noteOn(store, parent.runId, run.id)) ?? (run.contestedUntil > 0 ? GONE : undefined);
  if (note && (note.asked ?? wait.seq) >= wait.seq) throw new MilepostError(note.code as ErrorCode, note.message);
  if (note && run.contestedUntil > 0 && run.contestedUntil < at + CLEARING_MS) throw beingCleared(run.id);
}

/**
 * Leaves a note for a child that has not begun. Its start may still be on the way, and then loses this slot and finds the
 * note. `ifBegun` gets a child that has begun after all.
 */
function shutOut(context: Context, parentId: string, child: string, note: Note, ifBegun: Command): Promise<void> {
  return context.cache.fresh(child, async (cached) => {
    const wrote = await write(context, cached, async (entry) => {
      const { run, at } = entry;
      if (exists(run)) return run.origin.parent?.runId === parentId ? ifBegun(entry) : undefined;
      await putNote(context, parentId, child, note);
      if (run.erasingUntil === undefined) entry.add({ t: "blank", until: at + FENCE_MS });
    });
    // That start may have listed it already.
    if (wrote && !exists(cached.run)) await trySettle(context, cached.run);
  });
}

/** Starts a child unless it has been started. Returns what its parent can be told already. */
async function startChild(context: Context, start: Start): Promise<Letter | undefined> {
  const { wait, parent, endUser, traceparent } = start;
  const { child: about, input, seq } = wait;
  const { graph } = await context.catalog.named(wait.graph);
  const identity = { graph: graph.id, endUser, parent, traceparent, fingerprint: printOf([parent.key, about]) };
  try {
    const { created } = await createRun(context, about, graph, identity, async (entry, origin) => {
      await checkNotes(context, entry, start);
      begin(entry, graph, origin, { input, limits: {}, by: BY });
    });
    if (wait.waits) return created ? undefined : await readRun(context, about, endingOf);
  } catch (error) {
    if (!(error instanceof MilepostError && (ERROR_STATUS[error.code] < 500 || isDamage(error)))) throw error;
    const cause = { code: error.code, message: error.message };
    const note = await noteOn(context.store, parent.runId, about);
    const isGone = note !== undefined && note.asked === undefined;
    if (note && !isGone && error.code === "run_exists") throw beingCleared(about);
    // Another delivery of the same start may get through, as when a key has just come free. Only one outcome may count.
    if (!isGone && !isDamage(error)) {
      let hasBegun = false;
      await shutOut(context, parent.runId, about, { ...cause, asked: seq }, () => {
        hasBegun = true;
      });
      if (hasBegun) return startChild(context, start);
    }
    const message = `Child run ${quote(about)} of graph ${quote(graph.id)} could not start. ${error.message}`;
    if (wait.waits || !isGone)
      return {
        kind: "failed",
        about,
        at: context.clock.now(),
        error: { code: "child_failed", message, cause },
        asked: seq,
      };
  }
  return { kind: "done", about, at: context.clock.now(), value: about };
}

export const starts: OutboxKind<Start> = {
  applies: (_, { awaiting }) => awaiting.size > 0,
  owedBy({ id: runId, origin, asked }, seq) {
    const { key, endUser, parent } = origin;
    const depth = (parent?.depth ?? 0) + 1;
    return inOrder(asked.get(seq)?.values() ?? []).flatMap(({ wait }) =>
      wait?.kind === "child"
        ? { wait, endUser, traceparent: traceparentForChild(origin), parent: { runId, key, depth, waits: wait.waits } }
        : [],
    );
  },
  deliver: (context, items) =>
    forEach(items, async (start) => {
      const letter = await startChild(context, start);
      if (letter) await tellParent(context, start.parent.runId, letter);
    }),
  isPrompt: true,
};

const cancelChild = (context: Context, parentId: string, child: string): Promise<void> =>
  shutOut(context, parentId, child, GONE, async (entry) => {
    if (!entry.run.ended) cancel(entry, await graphsFor(context, entry), BY);
  });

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
