/**
 * A run is the fold of its journal. It holds a tree of cursors: the root walks the graph, and a cursor at a subgraph,
 * map or parallel node holds a group of branches, each a cursor in a child graph. A branch keeps only its own changes,
 * over the state of the cursor that holds the group.
 */

import type { Json, JsonSchema } from "../../base/json.ts";
import type { CutOff, RunError, Vote } from "../../graph/model/handler.ts";
import type { Delta } from "../../graph/model/patch.ts";
import type { Bounds } from "../../graph/model/spec.ts";
import type { ChildWait, FreedClaim, HeldClaim, Parent, PoolWait } from "./across-runs.ts";
import type { Buckets } from "./buckets.ts";
import type { FieldValues } from "./field-values.ts";
import type { Actor, RunStatus, RunView } from "./public-types.ts";

/** What a node asks with `interrupt`. */
export interface Question {
  readonly reason: Json;
  readonly answer?: JsonSchema;
}

/** A wait for a person. */
export interface InterruptWait {
  readonly kind: "interrupt" | "approval" | "budget";
  readonly id: string;
  readonly node: string;
  readonly reason: Json;
  readonly createdAt: number;
  readonly until?: number;
  readonly answer?: JsonSchema;
  readonly approvers?: readonly string[];
  readonly prefill?: Json;
  readonly quorum?: number;
  /** With a quorum: the votes that count, which are those of the present approvers. */
  readonly votes?: readonly Vote[];
  /** The field that a budget caps, or that receives an approval's answer. */
  readonly field?: string;
}

/** `of` is the kind of the waiting node, where that is not the kind of its wait. */
export type Wait = { readonly of?: string } & (
  | InterruptWait
  | ((ChildWait | PoolWait) & { readonly until?: undefined })
  | {
      readonly kind: "signal";
      readonly signal: string;
      readonly until?: number;
      readonly field?: string;
      readonly anyBranch?: true;
      readonly keep?: false;
    }
  | { readonly kind: "sleep"; readonly until: number }
  /** A brief one leaves the run `running`. */
  | { readonly kind: "retry" | "deferral"; readonly until: number; readonly brief: boolean }
  /**
   * Holds an error route or the undo path until the nodes that `owner` had in flight under it have stopped. It is empty
   * if they were all detached, since any dispatcher can then see them stop.
   */
  | { readonly kind: "stopping"; readonly until: number; readonly brief: true; readonly owner?: string }
);

export const isInterruptWait = (wait: Wait | undefined): wait is Wait & InterruptWait =>
  wait !== undefined && "id" in wait;

/** How a node's wait ended. */
export interface WaitOutcome {
  /** Of the node. */
  readonly kind: string;
  readonly timedOut?: true;
  readonly value?: Json;
  /** The field that the value was given for. */
  readonly field?: string;
  readonly by?: string;
  readonly votes?: readonly Vote[];
  /** In a race: where a signal was kept and when it came, so that a branch which loses can give it back. */
  readonly kept?: readonly [queue: string, at: number];
}

export interface Heard {
  readonly signal: string;
  /** The run's steps when a wait for it last ended. A callback URL from any of those steps is spent. */
  readonly steps: number;
  /** A callback is kept for the next wait. */
  readonly isCalled?: true;
  /** The node whose URL that came through. */
  readonly calledFor?: string;
  /** The nodes that have made a URL for the next wait, each with the last step at which it did. */
  readonly asks?: readonly (readonly [asker: string, step: number])[];
  /** The next wait in this branch has a URL of its own, and those from further out are for another. */
  readonly isBorder?: true;
  /** If the last wait timed out: its step, and how things stood until then. */
  readonly lapsed?: { readonly step: number } & Pick<Heard, "steps" | "asks" | "isBorder">;
}

export interface Versions {
  readonly version: number;
  /** The last version that rewrote the state. An older graph would misread it. */
  readonly floor: number;
}

export interface CursorData {
  readonly id: string;
  readonly index: number;
  readonly versions: Versions;
  node: string;
  /**
   * arrived: the visit is not yet counted. entered: counted, and between attempts. running: an attempt is in flight.
   * open: the node waits, or holds a group. finished: its result is stored and its edge is not yet resolved.
   */
  phase: "arrived" | "entered" | "running" | "open" | "finished";
  step: number;
  attempt: number;
  /** Attempts at this step since the last redrive, and how many of them were lost with their host. */
  tries: number;
  lost: number;
  startedAt: number;
  /** Steps that count against this cursor's bound. */
  steps: number;
  /** Running time, counted only in a branch whose graph has a time limit of its own. */
  runningMs: number | undefined;
  /** Budgets that a person raised. */
  caps: readonly (readonly [field: string, max: number])[];
  resume: Json | undefined;
  error: RunError | undefined;
  cutOff: readonly CutOff[] | undefined;
  /** Until its first node has ended, a branch sees those three of its parent. */
  isFirst: true | undefined;
  /** An interrupt that is raised once the edge is resolved. */
  question: (Question & { readonly node: string }) | undefined;
  wait: Wait | undefined;
  outcome: WaitOutcome | undefined;
  /** In a race: when its last attempt or wait ended, and in which turn among those of that moment. */
  freed: readonly [at: number, turn: number] | undefined;
  /** On a branch of a race: why it has dropped out. It stays where it stood, for a redrive. */
  failed: RunError | undefined;
  /** For callbacks: what has become of each signal here and in the branches under it. */
  heard: readonly Heard[] | undefined;
}

export interface Cursor extends CursorData {
  readonly parent: Cursor | undefined;
  readonly changes: FieldValues;
  visits: Map<string, number>;
  group: Group | undefined;
}

export type Interrupted = Cursor & { readonly wait: InterruptWait };

/** What a branch of one child graph starts from. */
export interface Lane {
  /** Of a named branch, which may be a single node. */
  readonly name?: string;
  readonly isNode?: true;
  readonly graph: string;
  readonly first: string;
  readonly versions: Versions;
  readonly shared: readonly string[];
  readonly defaults: Delta;
}

export interface Split {
  readonly kind: "subgraph" | "map" | "parallel";
  readonly count: number;
  /** One for each branch of a `parallel`, otherwise one for all. */
  readonly lanes: readonly Lane[];
  readonly over?: string;
  /** The field in which its branches have been given their items. */
  readonly itemInto?: string;
  /** Makes the group a *race*, which joins once this many branches have finished. */
  readonly need?: number;
  /** The race is lost as soon as one branch has failed. */
  readonly failFast?: boolean;
}

export interface BranchResult {
  readonly changes: FieldValues;
  /** The answer to an interrupt in the branch's last node. */
  readonly resume: Json | undefined;
  /** What a race in the branch's last node stopped. */
  readonly cutOff?: readonly CutOff[];
}

export interface Group {
  readonly split: Split;
  /** The values at the split, of fields that the group's cursor has been given others for since. */
  readonly pinned: FieldValues;
  /** For each lane: the fields that it shares, those of them that its own types converted, and its own defaults. */
  readonly lanes: readonly {
    readonly shared: ReadonlySet<string>;
    readonly converted: FieldValues;
    readonly defaults: FieldValues;
  }[];
  readonly branches: Map<number, Cursor>;
  /** In the order in which they finished. */
  readonly results: Map<number, BranchResult>;
  /** The branches that have dropped out of a race. */
  readonly failed: Map<number, Cursor>;
  /** Branches with a node in flight or in a pool's queue, and branches with none that can move. They keep a decision's cost flat. */
  readonly busy: Map<number, Cursor>;
  readonly ready: Map<number, Cursor>;
  /** In a race or under one: the branches in which an attempt or a wait has ended, and that have not moved since. */
  readonly freed: Map<number, Cursor>;
  /** What the branches have added to each `sum` field, for budgets. */
  readonly spent: Map<string, number>;
  opened: number;
}

export interface Origin {
  readonly graph: string;
  /** Random, so that a fork or a reused id shares no idempotency key or interrupt id. */
  readonly key: string;
  /** Recognises the same start again. */
  readonly fingerprint: string;
  readonly createdAt: number;
  readonly submitted?: true;
  readonly forkedFrom?: RunView["forkedFrom"];
  /** Whom callers and nodes see as the run's `owner`. */
  readonly endUser?: string;
  /** The run whose `child` node started this one. */
  readonly parent?: Parent;
  /** The trace that it continues. `traceparentOf` gives one to a run without. */
  readonly traceparent?: string;
  /** The run began in format 1. */
  readonly isFormat1?: true;
}

/** The names of the fields by which a run can be found. */
export interface FindBy {
  readonly key?: string;
  readonly lookup?: readonly string[];
}

/** The values of those fields, and the entries that gave them. */
export interface Found {
  readonly fields: Readonly<Record<string, string | number>>;
  /** For each field that has ever had a value, the last entry that changed it. */
  readonly changes: readonly (readonly [field: string, seq: number])[];
  /** The entry that began the run, if that is when this was first noted. */
  readonly began?: number;
  /** Each key that the run has had. Only a deploy gives it another, or takes it away. */
  readonly keys: readonly { readonly value?: string; readonly seq: number }[];
}

export interface Owner {
  /** Stays the same when a dispatcher tries again after a fault, or a local host restarts. */
  readonly name: string;
  readonly token: string;
  readonly until: number;
}

/** An attempt that is *detached*: its node function stores the result, so it needs no dispatcher while it runs. */
export interface Ticket {
  readonly cursor: string;
  readonly step: number;
  readonly attempt: number;
  readonly startedAt: number;
  /** Names the attempt's item, and is the public key for what the node function signs there. */
  readonly key: string;
}

export interface Ending {
  readonly status: "completed" | "failed" | "cancelled";
  readonly error?: RunError;
  readonly by?: Actor;
}

export interface Undo extends Ending {
  readonly status: "failed" | "cancelled";
  readonly cutOff: readonly CutOff[];
}

export interface RunData {
  seq: number;
  events: number;
  updatedAt: number;
  /** Absent until the run has begun. */
  origin: Origin | undefined;
  /** Its status at the last entry, and when it got that. */
  since: { readonly status: RunStatus; readonly at: number } | undefined;
  findBy: FindBy | undefined;
  found: Found | undefined;
  /** The name of whoever gave the input. A fork has none, since its state is another run's. */
  starter: string | undefined;
  /** Signs the run's callback URLs, so nothing that a caller can read may hold it. */
  secret: string | undefined;
  shape: string;
  limits: Bounds;
  steps: number;
  runningMs: number;
  /** When running time was last counted. */
  countedAt: number;
  interruptCount: number;
  /** `interruptCount` at the last pause that became a milestone. */
  announced: number;
  signalBytes: number;
  /** Counts the attempts and waits that have ended in races. */
  turns: number;
  /** The latest time at which one did. */
  turnAt: number;
  owner: Owner | undefined;
  /** The entry that left the run to its detached attempts and pools. Until that time, or a later entry, only they can move it. */
  left: { readonly seq: number; readonly until?: number } | undefined;
  /** Until then, someone who has not yet learnt that the run is over may try to write. */
  contestedUntil: number;
  undo: Undo | undefined;
  ended: (Ending & { readonly at: number; readonly undoError?: RunError }) | undefined;
  blocked: RunError | undefined;
  /** The run is gone, and whoever began erasing it has until then. */
  erasingUntil: number | undefined;
}

/** Every interrupt that the run has had. */
export interface InterruptRecord {
  readonly createdAt: number;
  /** The entry that raised it, or that last changed its approvers. */
  readonly openedSeq: number;
  readonly approvers?: readonly string[];
  /** Those whom a deploy took off it, and how many deploys have changed its approvers. */
  readonly former?: readonly string[];
  readonly changes?: number;
  readonly quorum?: number;
  /** Every vote with its entry. That of someone whom a deploy took off counts again if another puts them back. */
  readonly votes?: readonly (Vote & { readonly seq: number })[];
  readonly closedSeq?: number;
  readonly closed?: "answered" | "expired" | "cancelled";
  readonly fingerprint?: string;
}

export interface OwedNotice {
  readonly reminder: number;
  readonly attempts: number;
  readonly owedSince: number;
  readonly dueAt: number;
  readonly sending?: true;
}

export interface Link {
  readonly hash: string;
  readonly interruptId: string;
  readonly approver?: string;
  readonly expiresAt: number;
}

/** A signal that no node has taken yet. */
export interface KeptSignal {
  readonly value: Json;
  readonly at: number;
  readonly anyBranch?: true;
  /** It came through a callback URL, so only the next wait may take it. */
  readonly isCallback?: true;
}

export interface Ledgers {
  readonly interrupts: Map<string, InterruptRecord>;
  readonly notices: Map<string, OwedNotice>;
  readonly links: Map<string, Link>;
  /** Kept signals, under `queue#position`, and each queue's range of positions. */
  readonly signals: Map<string, KeptSignal>;
  readonly queues: Map<string, { readonly taken: number; readonly received: number }>;
  /** The number of each one's event. A snapshot of format 1 has only `true`. */
  readonly signalIds: Map<string, number | true>;
  readonly milestones: Map<number, { readonly status: Ending["status"] | "paused"; readonly at: number }>;
  /** Steps that an error route left behind with no result, by idempotency key. */
  readonly abandoned: Map<string, CutOff>;
  /** By step. One that the run no longer waits for stays only while a `stopping` wait lasts. */
  readonly tickets: Map<number, Ticket>;
  /** Slots in pools, by cursor. */
  readonly claims: Map<string, HeldClaim>;
  /** By entry, the claims that ended there. Only recent ones are kept, since a pool's audit finds the rest. */
  readonly freed: Map<number, FreedClaim[]>;
  /** By entry, the children that the run stopped waiting for there, before they had ended. */
  readonly disowned: Map<number, string[]>;
}

/** Made from the ledgers and never stored. Like those of `Tree`, these spare each step a walk through them. */
export interface LedgerIndexes {
  /** Interrupts that name approvers, by the entry that changed their inbox rows. */
  readonly addressed: Buckets<number, true>;
  /** Notices that are not on their way, by when they are due, and those that are. */
  readonly noticesDue: Buckets<number, OwedNotice>;
  readonly noticesSending: Map<string, OwedNotice>;
}

export interface Tree {
  root: Cursor;
  cursors: Map<string, Cursor>;
  /** Cursors with an open interrupt, by its id. */
  openInterrupts: Map<string, Interrupted>;
  /** Cursors with a brief wait, and those of them that wait for nodes to stop. */
  brief: Map<string, Cursor>;
  stopping: Map<string, Cursor>;
  /** Cursors by the time at which their wait ends, and by the signal that they wait for. */
  timers: Buckets<number, Cursor>;
  listening: Buckets<string, Cursor>;
  /** Cursors that wait for a letter: by what it will be about, and by the entry in which they began to wait. */
  awaiting: Map<string, Cursor>;
  asked: Buckets<number, Cursor>;
  /** The ids of cursors that may have changed since the run was last described. */
  touched: Set<string>;
  /** The branches and interrupts hold no more bytes than this. */
  heldAtMost: number;
}

export interface Run extends RunData, Tree, LedgerIndexes {
  readonly id: string;
  readonly ledgers: Ledgers;
}
