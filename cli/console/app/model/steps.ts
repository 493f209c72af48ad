/** The rows of a run's timeline, and the boxes that they light. */
import type { JsonObject } from "../../../../shared/base/json.ts";
import type { NodeSpec } from "../../../../shared/graph/model/spec.ts";
import { isFinished, type RunEvent, type RunStatus } from "../../../../shared/run/model/public-types.ts";
import type { Asking } from "./asking.ts";
import type { Site } from "./places.ts";

export type StepStatus = "running" | "waiting" | "done" | "failed" | "stopped";

/** A visit to a node. */
export interface Step {
  readonly kind: "step";
  /** Of the event that first told of it, which may tell of other rows too. */
  readonly sequence: number;
  readonly at: string;
  /** None until the node starts. A bound may refuse it, or a pool hold it back. */
  step?: number;
  readonly node: string;
  readonly path?: string;
  readonly depth: number;
  readonly place: Place;
  /** The subgraph, map or parallel step that this one is inside. */
  readonly parent?: Step;
  readonly events: RunEvent[];
  /** None if the diagram has no box of its own for it. */
  readonly spec?: NodeSpec;
  readonly isUndo: boolean;
  /** It began in the run that this one is a fork of. */
  isCarried?: boolean;
  /** How many branches it has in all. */
  size?: number;
  /** Those that have begun, by path. */
  readonly branches: Map<string, Branch>;
  /** Those that have finished, in that order. */
  readonly finished: Set<Branch>;
  /** Of a race that has been won. */
  winners?: readonly (string | number)[];
  asking?: Asking;
  status: StepStatus;
  /** Its node has completed, though its router may still fail. */
  hasResult?: boolean;
  /** The sequence of the event that said so. A fork has none for a result that it took over. */
  resultAt?: number;
  /** The run has gone on from it. */
  isLeft?: boolean;
  attempts: number;
  durationMs?: number;
  patch?: JsonObject;
  /** The id of the run that it started. */
  child?: string;
  /** `since` is set while it waits for a slot. `waitedMs` adds up the waits that got one. */
  pool?: { readonly name: string; readonly since?: string; readonly waitedMs: number };
}

export interface Branch extends Pick<Site, "scope" | "label"> {
  /** None if it ended before a fork. */
  latest?: Step;
  /** It has not finished while its last node's question is open. */
  isAtEnd?: boolean;
  /** Of its race. */
  isOut?: boolean;
  hasWon?: boolean;
}

/** Something that happened to the whole run, or a vote. */
export interface Milestone {
  readonly kind: "milestone";
  readonly sequence: number;
  readonly at: string;
  readonly events: [RunEvent];
}

export type Row = Step | Milestone;

export const isStep = (row: Row | undefined): row is Step => row?.kind === "step";

/** A box of the diagram. */
export interface Place {
  readonly id: string;
  /** How many of its steps have started. */
  visits: number;
  /** The latest visit in each branch that shares the box. */
  readonly latest: Map<string, Step>;
}

const isCurrent = (step: Step | undefined): boolean =>
  !step || (step.place.latest.get(step.path ?? "") === step && isCurrent(step.parent));

/** The visits that a box shows: those of the present round of the nodes around it, if that has come so far. */
export function shownAt(place: Place | undefined): Step[] {
  const all = [...(place?.latest.values() ?? [])];
  const current = all.filter(isCurrent);
  return current.length > 0 ? current : all;
}

/** A step that the events leave open has stopped, or waits, if its run does. */
export function statusIn(run: RunStatus, step: StepStatus): StepStatus {
  if (step !== "running" && step !== "waiting") return step;
  return isFinished(run) ? "stopped" : run === "running" ? step : "waiting";
}

/** The children of a failed run go on, and a redrive still waits for them. */
export const statusOfStep = (run: RunStatus, { status, child }: Step): StepStatus =>
  run === "failed" && child !== undefined && status === "waiting" ? status : statusIn(run, status);

/** What most needs the reader's eye comes first. */
const URGENCY: readonly StepStatus[] = ["running", "waiting", "failed", "stopped", "done"];

export function statusOfAll(run: RunStatus, steps: readonly Step[]): StepStatus | undefined {
  const statuses = new Set(steps.map(({ status }) => statusIn(run, status)));
  return URGENCY.find((each) => statuses.has(each));
}
