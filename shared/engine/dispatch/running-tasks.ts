import { messageOf } from "../../base/errors.ts";
import { defined } from "../../base/json.ts";
import { isoTime } from "../../base/time.ts";
import type { ActionSpec } from "../../graph/kinds/action.ts";
import type { Graph } from "../../graph/model/graph.ts";
import { timeoutOf } from "../../run/decide/attempt-results.ts";
import { type AttemptId, attemptId, type Plan, startedTasks, type TaskReport } from "../../run/decide/decide.ts";
import { NOTICE_TIMEOUT_MS, type Sending } from "../../run/decide/notices.ts";
import { interruptView } from "../../run/fold/events.ts";
import { nodeAt } from "../../run/model/graph-position.ts";
import type { Cursor, Interrupted, Run } from "../../run/model/run.ts";
import { type BegunRun, isCurrent } from "../../run/model/status.ts";
import { CUT_OFF, type TaskResult } from "../../run/model/task-result.ts";
import type { Context } from "../journal/context.ts";
import { hashOf, linkKey, linkUrl, newToken } from "../journal/link-tokens.ts";
import type { Tail } from "../journal/tail.ts";
import { type Execution, prepareNode, prepareNotice } from "../node/call-handler.ts";
import type { Notice, NoticeRequest, Task } from "../ports/runner.ts";
import type { DetachedAttempt, Launch } from "./detached-attempt.ts";
import type { DetachedAttempts } from "./detached-attempts.ts";
import { excerptFor } from "./excerpt.ts";
import { Lingering } from "./lingering.ts";

/** Enough for a worker that has the run's earlier steps. */
const TAIL_BYTES = 16 * 1024;

interface RunningTask {
  readonly task: TaskReport["task"];
  readonly abort: AbortController;
  readonly offered?: DetachedAttempt;
}

/** The nodes and notices that one dispatcher has in flight, and the results that have come in. */
export class RunningTasks {
  readonly reports: TaskReport[] = [];
  readonly #context: Context;
  readonly #detached: DetachedAttempts;
  readonly #onReport: () => void;
  readonly #tasks = new Set<RunningTask>();
  readonly #tokens = new Map<string, string>();
  readonly #slots: Lingering;
  #nodes = 0;

  constructor(context: Context, detached: DetachedAttempts, onReport: () => void) {
    this.#context = context;
    this.#detached = detached;
    this.#onReport = onReport;
    this.#slots = new Lingering(context, onReport);
  }

  get size(): number {
    return this.#tasks.size + this.#slots.size;
  }

  get nodes(): number {
    return this.#nodes;
  }

  readonly attempts = (): AttemptId[] => [...this.#tasks].flatMap(({ task }) => ("cursor" in task ? task : []));

  /** After a write that failed and yet was stored: reports the tasks that it started, which were never launched. */
  reportUnlaunched(run: BegunRun): void {
    const known = new Set(
      [...this.#tasks, ...this.reports, ...this.#detached.sent].map(({ task }) => JSON.stringify(task)),
    );
    for (const task of startedTasks(run).filter((each) => !known.has(JSON.stringify(each)))) {
      this.reports.push({ task, result: "cursor" in task ? { kind: "not_started", reason: "throttled" } : CUT_OFF });
    }
  }

  readonly newLinkHash = (): string => {
    const token = newToken(this.#context);
    this.#tokens.set(hashOf(token), token);
    return hashOf(token);
  };

  /** Call it only once the plan's entry is stored. */
  launch(graph: Graph, run: BegunRun, tail: Tail, { started, sendings, limitAt }: Plan): void {
    for (const cursor of started) {
      const offered = this.#detached.offerFor(cursor);
      offered?.sent(limitAt);
      const execution = this.#node(graph, run, tail, cursor, offered?.launch);
      const task = attemptId(cursor);
      const claim = run.ledgers.claims.get(cursor.id)?.claim;
      this.#start(task, claim ? this.#slots.watch(task, claim, execution) : execution, offered);
    }
    for (const sending of sendings) this.#start({ interruptId: sending.interruptId }, this.#notice(run, sending));
    if (this.#tokens.size > 0) this.#tokens.clear();
  }

  /** Aborts the nodes that the run no longer waits for, or `all` of them. A notice is left to finish. */
  abortUnwanted(run: Run, all = false): void {
    this.#slots.follow(run);
    for (const { task, abort } of this.#tasks) if ("cursor" in task && (all || !isCurrent(run, task))) abort.abort();
  }

  /** Leaves the attempts that have got a ticket to `DetachedAttempts`. */
  follow(run: BegunRun, isCertain: boolean): void {
    if (this.#detached.size + run.ledgers.tickets.size === 0) return;
    this.#detached.follow(run, isCertain);
    for (const running of this.#tasks) {
      if (!running.offered?.hasTicket) continue;
      this.#forget(running);
      if ("cursor" in running.task) this.#slots.forget(running.task);
    }
  }

  #forget(running: RunningTask): void {
    if (this.#tasks.delete(running) && "cursor" in running.task) this.#nodes -= 1;
  }

  #node(graph: Graph, run: BegunRun, tail: Tail, cursor: Cursor, launch?: Launch): Execution {
    const spec = nodeAt(graph, cursor).spec as ActionSpec;
    const { runner } = this.#context;
    if (spec.inline || !runner) return prepareNode(this.#context, graph, run, cursor, this.#context.publicUrl);
    const place = { runId: run.id, runKey: run.origin.key, seq: run.seq, ...attemptId(cursor) };
    const offer = launch && {
      secret: launch.secret,
      claimAfterMs: launch.claimAfterMs,
      alarmAt: launch.alarmAt as number,
    };
    const { carryBytes } = runner;
    const excerpt = carryBytes === undefined ? undefined : excerptFor(run, cursor, carryBytes);
    const carried = { excerpt, tail: excerpt ? [] : tail.newest(carryBytes ?? TAIL_BYTES) };
    const task: Task = {
      publicUrl: run.secret && this.#context.publicUrl?.(),
      kind: "node",
      ...place,
      timeoutMs: timeoutOf(spec),
      function: spec.function,
      offer,
      ...carried,
    };
    return (abort) => runner.run(task, abort.signal, launch?.hangUp.signal);
  }

  #notice(run: BegunRun, { interruptId, reminder, links }: Sending): Execution {
    const context = this.#context;
    const { id: runId, origin } = run;
    const { id, wait } = run.openInterrupts.get(interruptId) as Interrupted;
    const tokens = links.map(({ hash }) => this.#tokens.get(hash) as string);
    const changes = run.ledgers.interrupts.get(interruptId)?.changes;
    const notice = {
      id: `${origin.key}-${interruptId}-${reminder}${changes ? `-${changes}` : ""}`,
      runId,
      graph: origin.graph,
      interrupt: interruptView(id, wait) as Notice["interrupt"],
      reminder,
      links: links.map(({ approver, expiresAt }, index) =>
        defined({ approver, url: linkUrl(context, tokens[index] as string), expiresAt: isoTime(expiresAt) }),
      ),
    };
    const request: NoticeRequest = { kind: "notice", timeoutMs: NOTICE_TIMEOUT_MS, notice };
    return async (abort) => {
      await Promise.all(links.map(({ hash }) => context.store.records.put(linkKey(hash), runId)));
      const result = await (context.runner?.run(request, abort.signal) ?? prepareNotice(context, request)(abort));
      if (!("message" in result)) return result;
      // The hook's error goes into the history, and may quote what it tried to send.
      return { ...result, message: tokens.reduce((text, token) => text.replaceAll(token, "[token]"), result.message) };
    };
  }

  #start(task: TaskReport["task"], execution: Execution, offered?: DetachedAttempt): void {
    const running: RunningTask = { task, abort: new AbortController(), offered };
    this.#tasks.add(running);
    if ("cursor" in task) this.#nodes += 1;
    const finish = (result: TaskResult): void => {
      this.#forget(running);
      if (!(offered && this.#detached.replied(offered, result))) this.reports.push({ task, result });
      this.#onReport();
    };
    const crash = (error: unknown): void => finish({ kind: "crashed", message: messageOf(error) });
    void execution(running.abort).then(finish, crash);
  }
}
