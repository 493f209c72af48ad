import type { Graph } from "../../graph/model/graph.ts";
import { decide, type Plan } from "../../run/decide/decide.ts";
import type { PendingEntry } from "../../run/fold/pending-entry.ts";
import type { Letter } from "../../run/model/across-runs.ts";
import { activityOf } from "../../run/model/cursors.ts";
import { type BegunRun, isWorking } from "../../run/model/status.ts";
import { isDeployed } from "../../run/upgrade/adopt.ts";
import { adopt, heldGraph } from "../journal/adoption.ts";
import type { Context } from "../journal/context.ts";
import { placesOf } from "../journal/pools/queue.ts";
import type { DispatchRequest } from "./request.ts";
import type { Waiting } from "./waiting.ts";

export interface Decided {
  readonly graph: Graph;
  readonly plan: Plan;
  /** How many of the reports it was given. */
  readonly reported: number;
}

const LEASE_MS = 30_000;
/** Between a node's timeout and the deadline: time for a late reply and the last entry. */
const MARGIN_MS = 40_000;

/** Makes one dispatcher's entries, from what has come in while it waited and the time that the run has been running. */
export class Decider {
  /** Names this dispatcher in its lease. */
  readonly token: string;
  /** Still true after `decide` has thrown, which is no fault of the store. */
  isDeciding = false;
  readonly #context: Context;
  readonly #request: DispatchRequest;
  readonly #waiting: Waiting;
  #runningSince: number | undefined;

  constructor(context: Context, request: DispatchRequest, waiting: Waiting) {
    this.#context = context;
    this.#request = request;
    this.#waiting = waiting;
    this.token = context.clock.randomId().slice(0, 12);
  }

  stored({ run, at }: PendingEntry): void {
    this.#runningSince = activityOf(run.root) === "ready" || isWorking(run) ? at : undefined;
  }

  /** The time since the last entry does not count as the run's. */
  forgetTime(): void {
    this.#runningSince &&= this.#context.clock.now();
  }

  /** Nothing if the run is blocked. */
  async decide(entry: PendingEntry, letters: readonly Letter[]): Promise<Decided | undefined> {
    const run = entry.run as BegunRun;
    const held = run.ledgers.tickets.size > 0 ? await heldGraph(this.#context, run) : undefined;
    const graph = held ?? (await adopt(this.#context, entry));
    this.isDeciding = true;
    const decided = isDeployed(graph) ? this.#decideOn(entry, graph, graph === held, letters) : undefined;
    this.isDeciding = false;
    this.#waiting.seen = entry.run.seq + (entry.isEmpty ? 0 : 1);
    return decided;
  }

  #decideOn(entry: PendingEntry, graph: Graph, isHeld: boolean, letters: readonly Letter[]): Decided {
    const { owner: name, deadline } = this.#request;
    const { at } = entry;
    const { tasks, detached, isStopping, stopAt } = this.#waiting;
    const { reports } = tasks;
    const nothingRan = reports.length > 0 && reports.every(({ result }) => result.kind === "not_started");
    const plan = decide(entry, {
      graph,
      notifies: this.#context.app.notify !== undefined,
      owner: { name, token: this.token, until: at + LEASE_MS },
      renewBeforeMs: (LEASE_MS * 2) / 3,
      timeLeftMs: isStopping ? -1 : (deadline ?? Infinity) - MARGIN_MS - at,
      spentMs: nothingRan ? 0 : at - (this.#runningSince ?? at),
      reports: detached.size > 0 ? [...reports, ...detached.reports] : reports,
      letters,
      nextPlace: placesOf(this.#context.clock),
      inFlight: tasks.attempts,
      newLinkHash: tasks.newLinkHash,
      toDetach:
        this.#context.runner?.canDetach &&
        ((started) => detached.plan(entry.run as BegunRun, graph, started, tasks.nodes)),
      ranMs: detached.ranMs,
      isHeld,
    });
    if (entry.run.owner && at >= stopAt && plan.unread.length === 0) entry.add({ t: "release" });
    return { graph, plan, reported: reports.length };
  }
}
