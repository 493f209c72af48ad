import type { Json, JsonObject, JsonSchema } from "../../base/json.ts";
import type { CutOff, RunError, Vote } from "../../graph/model/handler.ts";
import type { Bounds } from "../../graph/model/spec.ts";

export const STATUSES = ["running", "paused", "sleeping", "completed", "failed", "cancelled", "blocked"] as const;
export type RunStatus = (typeof STATUSES)[number];

export const isFinished = (status: RunStatus): boolean =>
  status === "completed" || status === "failed" || status === "cancelled";

/** Who did something, as vouched for by an authorizer or a link, and by which way. */
export interface Actor {
  readonly id?: string;
  readonly via: "library" | "api" | "link" | "callback" | "trigger" | "invoke" | "parent";
  /** The end user who acted, or for whom `id` did. */
  readonly endUser?: string;
}

/** An actor as the front door knows them. An end user's `claims` are never stored. */
export interface Caller extends Actor {
  readonly claims?: Readonly<Record<string, unknown>>;
}

export interface InterruptView {
  readonly id: string;
  readonly kind: "interrupt" | "approval" | "budget";
  readonly node: string;
  /** The subgraph or branch, such as `review/check[2]`. Absent at the top level. */
  readonly path?: string;
  /** What the person is shown. For an approval or a budget: `{ question, details }`. */
  readonly reason: Json;
  readonly answer?: JsonSchema;
  /** What the form is filled with. */
  readonly prefill?: Json;
  readonly approvers?: readonly string[];
  /** How many of the approvers must vote yes. */
  readonly quorum?: number;
  /** With a quorum: the votes so far. */
  readonly votes?: readonly Vote[];
  readonly createdAt: string;
  readonly expiresAt?: string;
}

/** A step that waits for the `child` run with this id, or for a slot in the `pool` of this name. */
export interface AwaitedView {
  readonly node: string;
  readonly path?: string;
  readonly child?: string;
  readonly pool?: string;
}

export interface RunSummary {
  readonly id: string;
  readonly graph: string;
  readonly status: RunStatus;
  readonly createdAt: string;
  readonly updatedAt: string;
  /** The end user whose run it is. */
  readonly owner?: string;
  /** In a list: the graph's `key` and `lookup` fields. */
  readonly fields?: Readonly<Record<string, string | number>>;
  readonly error?: Pick<RunError, "code" | "node">;
}

export interface RunView<State = JsonObject> extends Omit<RunSummary, "fields"> {
  /** The hash of the graph that the run is on. */
  readonly shape: string;
  /** A stream id. A stream with this as its `after` gives what came later than this view. */
  readonly position: string;
  readonly next: readonly string[];
  readonly state: State;
  readonly steps: number;
  readonly visits: Readonly<Record<string, number>>;
  readonly interrupts: readonly InterruptView[];
  /** The names of the signals that the run waits for. */
  readonly signals?: readonly string[];
  /** The first 100 steps that wait for a child run, or for a slot in a pool. */
  readonly awaiting?: readonly AwaitedView[];
  /** The earliest timer. */
  readonly wakesAt?: string;
  readonly error?: RunError;
  /** Why the undo path did not reach its end. */
  readonly undoError?: RunError;
  /** The id of the run whose `child` node started this one. */
  readonly parent?: string;
  readonly forkedFrom?: { readonly runId: string; readonly step: number };
}

interface At {
  readonly node: string;
  readonly path?: string;
}

interface Attempt extends At {
  readonly step: number;
  readonly attempt: number;
}

/** A step that began in the original of a fork, and that the fork goes on with. */
export interface CarriedStep extends At {
  readonly step: number;
  /** It has its result, and only its edge is left to follow. */
  readonly isDone?: true;
  /** For a subgraph, map or parallel: how many it has, and the paths of those that have finished or failed. */
  readonly branches?: number;
  readonly finished?: readonly string[];
  readonly failed?: readonly string[];
}

export type EventBody =
  | {
      type: "run_started";
      graph: string;
      shape: string;
      input: JsonObject;
      by: Actor;
      forkedFrom?: RunView["forkedFrom"];
      carried?: readonly CarriedStep[];
    }
  /** With `isAwaited`, the node sleeps until that run has ended. */
  | ({ type: "child_started"; child: string; graph: string; isAwaited?: true } & At)
  /** The step's next `node_started` says that it has got its slot. */
  | ({ type: "slot_awaited"; pool: string } & At)
  /** A subgraph, map or parallel says how many `branches` it has in all. */
  | ({ type: "node_started"; branches?: number } & Attempt)
  /** A node with `need` also has the `winners`, and the attempts that it has cut off. */
  | ({
      type: "node_completed";
      patch?: JsonObject;
      durationMs: number;
      winners?: readonly (string | number)[];
      cutOff?: readonly CutOff[];
    } & Attempt)
  /** The branch is out of a race, which goes on while its `need` can be reached. */
  | { type: "branch_failed"; path: string; error: RunError }
  | ({ type: "node_failed"; error: RunError; stack?: string } & Attempt)
  | ({ type: "node_deferred"; reason: "throttled" | "other_version" } & Attempt)
  | { type: "edge_selected"; from: string; to: string; route?: string; path?: string; isErrorRoute?: true }
  | ({ type: "interrupted"; interruptId: string } & Omit<InterruptView, "id" | "createdAt">)
  | ({ type: "resumed"; interruptId: string; value?: Json; patch?: JsonObject; shown?: Json; by: Actor } & At)
  | ({ type: "voted"; interruptId: string; value: boolean; by: Actor } & At)
  | ({ type: "retry_scheduled" | "sleep_started"; until: string } & At)
  | ({ type: "signal_awaited"; signal: string; until?: string } & At)
  | ({ type: "timed_out"; interruptId?: string } & At)
  /** One that is `dropped` was acknowledged, and no node will take it. */
  | { type: "signal_received"; signal: string; value: Json; id?: string; path?: string; by: Actor; dropped?: true }
  | ({ type: "approvers_changed"; interruptId: string; approvers?: readonly string[]; quorum?: number } & At)
  | { type: "link_created"; interruptId: string; approver?: string; expiresAt: string; by: Actor }
  | { type: "notice_sent"; interruptId: string; reminder: number }
  | { type: "notice_failed"; interruptId: string; reminder: number; message: string }
  /** `to` is the first node of the undo path. */
  | {
      type: "undo_started";
      to: string;
      outcome: "failed" | "cancelled";
      error?: RunError;
      cutOff: readonly CutOff[];
      by?: Actor;
    }
  | { type: "graph_adopted"; from: string; to: string; migrated: boolean }
  | { type: "run_blocked"; error: RunError }
  | { type: "run_redriven"; patch?: JsonObject; limits?: Bounds; by: Actor }
  | { type: "run_completed" }
  | { type: "run_failed"; error?: RunError; undoError?: RunError }
  | { type: "run_cancelled"; by?: Actor; undoError?: RunError };

export type RunEvent = { readonly sequence: number; readonly at: string } & Readonly<EventBody>;

/** A value from `ctx.emit`. Chunks are numbered apart from events. */
export interface ChunkEvent extends Attempt {
  readonly type: "chunk";
  readonly number: number;
  readonly chunk: Json;
}
