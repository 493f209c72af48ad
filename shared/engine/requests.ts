/** The operations on a run that exists. */
import { MilepostError, quote } from "../graph/errors.ts";
import { toJson } from "../graph/json.ts";
import { LIMITS } from "../graph/limits.ts";
import { type Answer, resume as addAnswer, addLink, signal as addSignal, isRepeat, openAsk } from "../run/answers.ts";
import { cancel as addCancel, redrive as addRedrive, checkRedrivable } from "../run/commands.ts";
import { describe } from "../run/describe.ts";
import { Draft } from "../run/draft.ts";
import { isoTime } from "../run/events.ts";
import { type BegunRun, exists, statusOf } from "../run/status.ts";
import type { Actor, RunView } from "../run/views.ts";
import { Bell, pollDelay } from "./clock.ts";
import { begun, type Context, knownId } from "./context.ts";
import { hashOf, linkIn, linkKey, linkUrl, linkView, newToken, runIdOf } from "./links.ts";
import type { LinkView, ResumeOptions, SignalOptions } from "./operations.ts";
import { optionalJson } from "./starting.ts";
import { adopt, type Change, graphFor, write } from "./write.ts";

function change(context: Context, runId: string, add: Change): Promise<void>;
function change<Result>(context: Context, runId: string, add: Change, read: (run: BegunRun) => Result): Promise<Result>;
function change(context: Context, runId: string, add: Change, read?: (run: BegunRun) => unknown): Promise<unknown> {
  return context.sessions.fresh(knownId(runId), async (session) => {
    await write(context, session, (draft) => {
      begun(draft.run);
      return add(draft);
    });
    return read?.(begun(session.run));
  });
}

function checkText(name: string, value: unknown, most: number = LIMITS.nameLength): void {
  if (typeof value === "string" && value.trim() !== "" && value.length <= most) return;
  throw new MilepostError("invalid_request", `${name} must be a string of 1 to ${most} characters.`);
}

async function answer(context: Context, draft: Draft, given: Answer): Promise<void> {
  // A late answer is refused before any graph is looked at.
  openAsk(draft, given.interruptId);
  addAnswer(draft, await graphFor(context, draft), given);
}

export async function resume(context: Context, runId: string, options: ResumeOptions, by: Actor): Promise<RunView> {
  const { interruptId } = options;
  checkText("interruptId", interruptId);
  const given = {
    interruptId,
    value: optionalJson(options.value, "value", "invalid_answer"),
    patch: optionalJson(options.patch, "patch"),
    by,
  };
  return change(
    context,
    runId,
    (draft) => (isRepeat(draft.run, given) ? undefined : answer(context, draft, given)),
    describe,
  );
}

export async function cancel(
  context: Context,
  runId: string,
  options: { force?: boolean },
  by: Actor,
): Promise<RunView> {
  async function add(draft: Draft): Promise<void> {
    if (draft.run.ended) return;
    const force = options.force === true;
    const graph = force ? undefined : await graphFor(context, draft);
    addCancel(draft, draft.run.blocked ? undefined : graph, force, by);
  }
  return change(context, runId, add, describe);
}

export async function signal(
  context: Context,
  runId: string,
  name: string,
  options: SignalOptions,
  by: Actor,
): Promise<void> {
  const { id } = options;
  checkText("A signal's name", name);
  if (id !== undefined) checkText("id", id);
  const value = toJson(options.value ?? null, "value", "invalid_signal");
  await change(context, runId, async (draft) => {
    const { run } = draft;
    // The first delivery may be what finished the run.
    if (id !== undefined && run.ledgers.signalIds.has(`${name}#${id}`)) return;
    if (run.ended)
      throw new MilepostError("run_finished", `Run ${quote(runId)} is ${run.ended.status}, and takes no more signals.`);
    addSignal(draft, await graphFor(context, draft), { signal: name, value, id, by });
  });
}

export async function redrive(
  context: Context,
  runId: string,
  options: { patch?: unknown },
  by: Actor,
): Promise<RunView> {
  const patch = optionalJson(options.patch, "patch");
  async function add(draft: Draft): Promise<void> {
    checkRedrivable(draft);
    const graph = await adopt(context, draft);
    if (!graph) throw new MilepostError("incompatible_graph", draft.run.blocked?.message ?? "");
    addRedrive(draft, graph, patch, by);
  }
  return change(context, runId, add, describe);
}

export async function createLink(
  context: Context,
  runId: string,
  { interruptId, approver }: { interruptId: string; approver?: string },
  by: Actor,
): Promise<{ url: string; expiresAt: string }> {
  checkText("interruptId", interruptId);
  if (approver !== undefined) checkText("approver", approver, LIMITS.approverLength);
  const token = newToken(context);
  const hash = hashOf(token);
  let expiresAt = 0;
  await change(context, runId, (draft) => {
    expiresAt = addLink(draft, { interruptId, approver, hash, by });
  });
  await context.store.records.put(linkKey(hash), runId);
  return { url: linkUrl(context, token), expiresAt: isoTime(expiresAt) };
}

/** The form must be the one that the answer will be checked against, so a new graph is tried on and taken off again. */
export async function viewLink(context: Context, token: string): Promise<LinkView> {
  return context.sessions.fresh(await runIdOf(context, token), async ({ run }) => {
    const link = linkIn(run, token);
    const draft = new Draft(run, context.clock.now());
    try {
      if (run.asking.has(link.interruptId)) await graphFor(context, draft);
      return linkView(run, link, draft.at);
    } finally {
      draft.discard();
    }
  });
}

export async function answerLink(context: Context, token: string, value: unknown): Promise<void> {
  await context.sessions.fresh(await runIdOf(context, token), (session) =>
    write(context, session, (draft) => {
      const link = linkIn(draft.run, token);
      const { status } = linkView(draft.run, link, draft.at);
      if (status !== "open")
        throw new MilepostError("link_spent", `This link can no longer be used: its request is ${status}.`);
      const by = { id: link.approver, via: "link" } as const;
      return answer(context, draft, {
        interruptId: link.interruptId,
        value: optionalJson(value, "value", "invalid_answer"),
        by,
      });
    }),
  );
}

export async function wait({ sessions, clock }: Context, runId: string, signal?: AbortSignal): Promise<RunView> {
  return sessions.use(knownId(runId), async (session) => {
    const bell = new Bell(clock);
    const hasStopped = (): boolean => !exists(session.run) || statusOf(session.run) !== "running";
    const changed = (): void => void (hasStopped() && bell.ring());
    session.listeners.add(changed);
    signal?.addEventListener("abort", bell.ring);
    try {
      for (let began = clock.now(), delay = hasStopped() ? 0 : pollDelay(0); ; await bell.wait(delay)) {
        const view = await session.exclusive(async () => {
          // A dispatcher in this process keeps the session fresh.
          if (clock.now() - session.heardAt >= delay) await session.refresh();
          return hasStopped() || signal?.aborted ? describe(begun(session.run)) : undefined;
        });
        if (view) return view;
        delay = pollDelay(clock.now() - began);
      }
    } finally {
      signal?.removeEventListener("abort", bell.ring);
      session.listeners.delete(changed);
    }
  });
}
