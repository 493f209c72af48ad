import type { JsonObject } from "../../base/json.ts";
import type { RunError } from "../../graph/model/handler.ts";
import type { Bounds } from "../../graph/model/spec.ts";
import type { InterruptView, RunStatus } from "../../run/model/public-types.ts";
import type { DeployWarning } from "../../run/upgrade/warnings.ts";

export interface StartOptions {
  readonly input?: unknown;
  /** Starting again with the same id and input returns the first run. @default a random id */
  readonly runId?: string;
  /** May only lower the graph's bounds. */
  readonly limits?: Bounds;
  /** A W3C trace context, which becomes the run's `ctx.traceparent`. A malformed one is ignored. @default a new trace */
  readonly traceparent?: string;
}

export interface ResumeOptions {
  readonly interruptId: string;
  readonly value?: unknown;
  readonly patch?: unknown;
}

export interface SignalOptions {
  readonly value?: unknown;
  /** A signal with an id that the run has seen counts once. */
  readonly id?: string;
  /** For a node inside a map: the branch that it is for, which is the `ctx.path` of any node in that branch. */
  readonly path?: string;
}

export interface RedriveOptions {
  readonly patch?: unknown;
  /** In place of those that the run was started with. They may only lower the graph's bounds. */
  readonly limits?: Bounds;
}

export interface ForkOptions extends RedriveOptions {
  /** The fork goes on after this step. 0 is the start. */
  readonly step: number;
  /** With an id, a repeated fork returns the first. */
  readonly runId?: string;
}

export interface PageOptions {
  readonly graph?: string;
  readonly cursor?: string;
  /** 1 to 1,000. @default 100 */
  readonly limit?: number;
}

export interface ListOptions extends PageOptions {
  /** Orders the list by when each run got this status. */
  readonly status?: RunStatus;
  /** Only runs that got their `status` at this ISO 8601 time or later. With no `status`, that started then or later. */
  readonly since?: string;
  /** A run's id, or the value of its `key` or of a `lookup` field, in any case. */
  readonly find?: string;
  /** The name of an end user. */
  readonly owner?: string;
}

export interface InboxItem extends InterruptView {
  readonly runId: string;
  readonly graph: string;
}

/** All that a link's holder may know. */
export type LinkView =
  | { readonly status: "open"; readonly approver?: string; readonly interrupt: Omit<InterruptView, "approvers"> }
  | { readonly status: "answered" | "expired" | "cancelled" };

export interface StateAtStep {
  readonly step: number;
  readonly state: JsonObject;
  /** For a step in a subgraph or branch: where, and the state that it saw, with its patch. */
  readonly path?: string;
  readonly scope?: JsonObject;
}

/** Where a stream goes on from: the last event's `sequence` and the last chunk's `number`. */
export interface StreamPosition {
  readonly after?: number;
  readonly afterChunk?: number;
}

export interface StreamOptions extends Omit<StreamPosition, "after"> {
  /** A run's `position`, or the last event's `sequence`. The stream gives what came later. */
  readonly after?: number | string;
  /** @default true */
  readonly chunks?: boolean;
  /** Ends the stream, after what is already stored has been read once. */
  readonly signal?: AbortSignal;
}

/** What a deploy would do to an unfinished run. */
export type DeployOutcome =
  | { readonly outcome: "continue" | "migrate"; readonly warnings?: readonly DeployWarning[] }
  | { readonly outcome: "block"; readonly error: RunError };
