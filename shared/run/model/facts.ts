/**
 * The stored format. An entry is a list of facts, and a fact says all that the fold needs, so a run reads the same
 * with no graph at hand. `c` is a cursor's id. A change to a released fact needs an upgrade in `formats.ts`.
 */

import type { Json } from "../../base/json.ts";
import type { CutOff, RunError } from "../../graph/model/handler.ts";
import type { Delta } from "../../graph/model/patch.ts";
import type { Bounds } from "../../graph/model/spec.ts";
import type { SignalMove } from "./kept-signals.ts";
import type { Actor } from "./public-types.ts";
import type { Ending, FindBy, Link, Origin, Owner, Question, Split, Undo, Wait } from "./run.ts";
import type { CursorSnapshot } from "./snapshot-types.ts";

interface AtNode {
  readonly c: string;
  readonly node: string;
}

export interface AtAttempt extends AtNode {
  readonly step: number;
  readonly attempt: number;
}

export interface RaceEnd {
  /** By name, or for a map by index. */
  readonly winners: readonly (string | number)[];
  readonly cutOff: readonly CutOff[];
  /** The signals of the losers, whose callbacks are spent even if their waits never began. */
  readonly signals?: readonly string[];
}

export type CursorFact =
  | ({ t: "start" } & AtAttempt)
  /** The node's group, if it has one, merges first. */
  | ({ t: "done"; ms: number; delta?: Delta; question?: Question; race?: RaceEnd } & AtAttempt)
  /** A branch of a race has failed. Its waits close, and its attempts stop. */
  | { t: "drop"; c: string; error: RunError; cutsOff?: true }
  /** With `runsOn`, the attempt has a slot and has timed out, but its handler may still be at work. */
  | ({ t: "fault"; error: RunError; stack?: string; lost?: true; runsOn?: true } & AtAttempt)
  | ({ t: "defer"; reason: "throttled" | "other_version" } & AtAttempt)
  | ({ t: "go"; to: string; route?: string; error?: RunError; cutOff?: readonly CutOff[] } & AtNode)
  /** With `deep`, open branches see the change too: with `underResets`, only those that have not reset the field. */
  | { t: "patch"; c: string; delta: Delta; deep?: true; underResets?: true }
  | { t: "split"; c: string; split: Split }
  /** For each lane of the cursor's group, shared fields as that lane's own types convert them. */
  | { t: "convert"; c: string; lanes: readonly Delta[] }
  /** Before a branch merges: its changes as its parent's types convert them, and those that they refuse. */
  | { t: "fit"; c: string; delta: Delta; drop: readonly string[] }
  /** The cursor's group ends with its branches where they stand. */
  | { t: "merge"; c: string }
  | { t: "open"; c: string; index: number }
  | { t: "close"; c: string };

export type WaitFact =
  | ({ t: "wait"; wait: Wait; notify?: true } & AtNode)
  /** `link` is the hash of the link that it came through. */
  | ({
      t: "answer";
      id: string;
      fingerprint: string;
      by: Actor;
      link?: string;
      value?: Json;
      delta?: Delta;
      shown?: Json;
    } & AtNode)
  /** `voter` is the name as it is listed. An `answer` follows the vote that decides. */
  | ({ t: "vote"; id: string; voter: string; value: boolean; by: Actor } & AtNode)
  | ({ t: "expire"; id?: string } & AtNode)
  /** A timer has fired, or a signal that was kept for the cursor `from` is taken. */
  | { t: "wake"; c: string; from?: string }
  /** The cursor's claim has got its slot, after `ms`. It keeps it only if its attempt starts in this entry. */
  | { t: "grant"; c: string; ms: number }
  /** The cursor's child ended at that time, or has started if it is not waited for. */
  | { t: "heard"; c: string; at: number }
  /** The bounds restart: all those around the cursor, or `only` these of these cursors. */
  | { t: "renew"; c: string; only?: readonly (readonly [c: string, bounds: readonly (keyof Bounds)[]])[] }
  /** A deploy has changed who may answer, or how many must. */
  | ({ t: "readdress"; id: string; approvers?: readonly string[]; quorum?: number; notify?: true } & AtNode)
  /** `path` is as it was sent, and `to` is the cursor that it is kept for. */
  | {
      t: "signal";
      signal: string;
      value: Json;
      id?: string;
      by: Actor;
      path?: string;
      to?: string;
      anyBranch?: true;
      /** It is not kept, or it goes before those that are, since a wait that takes none of them takes it at once. */
      fate?: "dropped" | "first";
      /** For a callback: the id of the cursor that its URL is for. */
      scope?: string;
      /** And the node that made the URL. */
      asker?: string;
    }
  /** A node has made a callback URL. The wait that it is for takes none that was made outside the cursor `border`. */
  | { t: "ask"; signal: string; scope: string; step: number; asker: string; border?: string }
  | { t: "link"; link: Link; by: Actor }
  | { t: "notify"; id: string; links: readonly Link[] }
  | { t: "notified"; id: string; reminder: number; nextAt?: number }
  | { t: "unnotified"; id: string; reminder: number; nextAt: number; message: string };

export type RunFact =
  | { t: "begin"; origin: Origin; shape: string; limits: Bounds; steps: number; tree: CursorSnapshot; findBy?: FindBy }
  /** Follows `begin`, whose tree holds the defaults. */
  | { t: "started"; graph: string; shape: string; input: Delta; by: Actor; forkedFrom?: Origin["forkedFrom"] }
  | { t: "secret"; secret: string }
  | { t: "own"; owner: Owner }
  /** With `until` or `isBusy`, attempts are still detached or wait for a slot, and nothing else is due before then. */
  | { t: "release"; until?: number; isBusy?: true }
  /** The attempt that is running at the cursor `of` is detached. */
  | { t: "ticket"; of: string; key: string }
  /** The step's detached attempt has ended, or is no longer of interest. */
  | { t: "void"; step: number }
  /** `within` are the branches with a time limit of their own that the time also counts for. */
  | { t: "spent"; ms: number; within?: readonly string[] }
  | { t: "undo"; undo: Undo; node: string }
  | { t: "end"; ending: Ending; undoError?: RunError }
  | { t: "redrive"; delta: Delta; limits: Bounds; by: Actor }
  /** `values` gives kept signals new values, before `signals` moves them. */
  | {
      t: "adopt";
      values?: readonly (readonly [key: string, value: Json])[];
      from: string;
      to: string;
      migrated: boolean;
      findBy?: FindBy;
      tree?: CursorSnapshot;
      signals?: readonly SignalMove[];
    }
  | { t: "block"; error: RunError }
  /** The run is gone, and this writer is removing its data. */
  | { t: "erase"; until: number }
  /** What an erased entry is overwritten with. It keeps the slot filled against a late write, until that time. */
  | { t: "blank"; until: number }
  /** Fills a slot that a writer marked and then left. */
  | { t: "noop" };

export type Fact = Readonly<CursorFact | WaitFact | RunFact>;

export interface Entry {
  readonly at: number;
  readonly facts: readonly Fact[];
}
