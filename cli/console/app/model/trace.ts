/** Folds a run's events into what the page shows. An event costs the same however long the run is. */

import type { Shape } from "../../../../shared/graph/model/graph.ts";
import type { RunError } from "../../../../shared/graph/model/handler.ts";
import { END, START } from "../../../../shared/graph/model/spec.ts";
import { childRefs } from "../../../../shared/graph/model/transitions.ts";
import type { CarriedStep, RunEvent } from "../../../../shared/run/model/public-types.ts";
import type { EventOf } from "../../../receipts.ts";
import { linkId, placeId, rootScope } from "./places.ts";
import { advance, failUpTo, revive, stop } from "./progress.ts";
import { type Drawn, drawnNames } from "./renames.ts";
import type { Branch, Step } from "./steps.ts";
import { Visits } from "./visits.ts";

export class Trace extends Visits {
  /** The shape that the next event was stored under. */
  storedUnder: Shape = this.shape;
  longestMs = 1;
  readonly #asking = new Map<string, Step>();
  /** Where the run failed, and where its undo path did. */
  readonly culprits: { run?: Step; undo?: Step } = {};

  add(stored: RunEvent): void {
    const step = this.#stepOf(stored);
    const event = step?.isCarried ? sinceFork(stored, step) : stored;
    if (step) {
      step.events.push(event);
      advance(step, event);
      this.longestMs = Math.max(this.longestMs, step.durationMs ?? 0);
    }
    const { sequence, at, type } = event;
    if (type === "run_failed" || type === "run_cancelled" || type === "undo_started") this.#end(event);
    if (type === "branch_failed") this.#dropOut(event);
    if (!step || type === "voted") this.rows.push({ kind: "milestone", sequence, at, events: [event] });
    if (type === "run_started") this.#carry(event, event.carried ?? []);
    if (type === "node_failed" && step) this.#blame(event, event.error, step);
    if (type === "edge_selected") this.#follow(event, step);
    if (type === "interrupted" || type === "resumed") this.#ask(event, step);
    if (type === "graph_adopted") this.#resize();
    if (type === "run_redriven") this.#redrive();
  }

  #drawn(path?: string): Drawn {
    return drawnNames(path, this.storedUnder, this.shape, (outer) => this.latestIn(outer)?.node);
  }

  #visit(event: RunEvent, at: { node: string; path?: string }): Step {
    const { path, rename } = this.#drawn(at.path);
    return this.visit(event, path, rename(at.node));
  }

  #stepOf(event: RunEvent): Step | undefined {
    if ("attempt" in event) return this.steps.get(event.step) ?? this.number(this.#visit(event, event), event.step);
    if (event.type === "slot_awaited") return this.#visit(event, event);
    if (event.type === "interrupted" && event.kind === "budget") return undefined;
    if (event.type !== "interrupted" && "interruptId" in event && event.interruptId) {
      return this.#asking.get(event.interruptId);
    }
    return "node" in event || event.type === "edge_selected" ? this.latestIn(this.#drawn(event.path).path) : undefined;
  }

  #carry(event: RunEvent, carried: readonly CarriedStep[]): void {
    const branchAt = (path: string): Branch => this.branchAt(this.#drawn(path).path) as Branch;
    const out: Branch[] = [];
    for (const each of carried) {
      const { isDone: hasResult, branches: size, finished = [], failed = [] } = each;
      const step = this.number(this.#visit(event, each), each.step);
      Object.assign(step, { isCarried: true, hasResult, size });
      revive(step);
      for (const path of finished) step.finished.add(Object.assign(branchAt(path), { isAtEnd: true }));
      out.push(...failed.map(branchAt));
    }
    out.forEach(putOut);
  }

  /** An error names the place where it arose. No step need have failed there, if it is a router's or a bound's. */
  #blame(event: RunEvent, { node, path }: Partial<RunError> = {}, taker?: Step): Step | undefined {
    if (node === undefined) return undefined;
    const step = this.#visit(event, { node, path });
    if (step.status !== "failed") step.events.push(event);
    failUpTo(step, taker);
    return step;
  }

  #dropOut(event: EventOf<"branch_failed">): void {
    const { path } = this.#drawn(event.path);
    this.#blame(event, event.error, this.holderOf(path));
    putOut(this.branchAt(path));
  }

  #end(event: EventOf<"run_failed" | "run_cancelled" | "undo_started">): void {
    if (this.isUndoing) this.culprits.undo = this.#blame(event, "undoError" in event ? event.undoError : undefined);
    else if ("error" in event) this.culprits.run = this.#blame(event, event.error);
    if (event.type !== "undo_started") return;
    const kind = event.outcome === "failed" ? "onFailure" : "onCancel";
    const root = rootScope(this.shape);
    this.taken.add(placeId(root, START)).add(linkId(root, { from: START, to: this.#drawn().rename(event.to), kind }));
    const last = this.latestIn("");
    if (last) stop(Object.assign(last, { isLeft: true }));
    this.isUndoing = true;
  }

  #redrive(): void {
    const part = this.isUndoing ? "undo" : "run";
    if (this.culprits[part]) revive(this.culprits[part]);
    this.culprits[part] = undefined;
  }

  #follow(event: EventOf<"edge_selected">, step?: Step): void {
    const { path, rename } = this.#drawn(event.path);
    const { scope } = this.siteOf(path);
    const edge = event.route === undefined ? "fixed" : "route";
    const kind = event.isErrorRoute ? "onError" : step?.hasResult ? edge : "onTimeout";
    if (scope)
      this.taken.add(linkId(scope, { from: rename(event.from), to: rename(event.to), kind, label: event.route }));
    if (event.to !== END) return;
    if (scope) this.taken.add(placeId(scope, END));
    const branch = this.branchAt(path);
    if (branch) this.holderOf(path)?.finished.add(Object.assign(branch, { isAtEnd: true }));
  }

  #ask(event: EventOf<"interrupted" | "resumed">, step?: Step): void {
    const isOpen = event.type === "interrupted";
    if (step && isOpen) this.#asking.set(event.interruptId, step);
    const { path } = this.#drawn(event.path);
    const branch = this.branchAt(path);
    if (branch?.isAtEnd) this.holderOf(path)?.finished[isOpen ? "delete" : "add"](branch);
  }

  /** A deploy may add a branch to a parallel that is under way, or take one out. */
  #resize(): void {
    for (const step of this.latestOfAll())
      if (step.spec?.kind === "parallel" && step.size && !step.hasResult && !step.isLeft)
        step.size = childRefs(step.spec).length;
  }
}

function putOut(branch: Branch | undefined): void {
  if (branch) stop(Object.assign(branch, { isOut: true }).latest);
}

/** The event of a step that a fork took over may count from that step's start in the original run. */
function sinceFork(event: RunEvent, step: Step): RunEvent {
  if (event.type !== "node_completed") return event;
  return { ...event, durationMs: Math.min(event.durationMs, Date.parse(event.at) - Date.parse(step.at)) };
}
