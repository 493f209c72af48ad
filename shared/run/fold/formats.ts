/** The one place that knows older formats. Each stored item is brought to the present one as it is read. */
import { MilepostError, quote } from "../../base/errors.ts";
import { isSame } from "../../base/json.ts";
import type { Delta } from "../../graph/model/patch.ts";
import { laneIndex } from "../model/cursors.ts";
import type { Entry, Fact } from "../model/facts.ts";
import { type Values, withChanges } from "../model/field-values.ts";
import type { Wait } from "../model/run.ts";
import type { CursorSnapshot, GroupSnapshot, RunSnapshot } from "../model/snapshot-types.ts";

export const FORMAT = 2;

const unsupported = (problem: string): MilepostError =>
  new MilepostError("unsupported_format", `${problem} Upgrade Milepost.`);

export function checkFormat(format: number): void {
  if (format >= 1 && format <= FORMAT) return;
  throw unsupported(`This data is in format ${format}, and this version of Milepost reads formats 1 to ${FORMAT}.`);
}

/** The first format that has each fact. */
const FACTS: Readonly<Record<Fact["t"], number>> = {
  begin: 1,
  started: 1,
  own: 1,
  release: 1,
  spent: 1,
  undo: 1,
  end: 1,
  redrive: 1,
  adopt: 1,
  block: 1,
  erase: 1,
  blank: 1,
  noop: 1,
  start: 1,
  done: 1,
  fault: 1,
  defer: 1,
  go: 1,
  patch: 1,
  split: 1,
  open: 1,
  close: 1,
  wait: 1,
  answer: 1,
  expire: 1,
  wake: 1,
  renew: 1,
  signal: 1,
  link: 1,
  notify: 1,
  notified: 1,
  unnotified: 1,
  convert: 2,
  fit: 2,
  merge: 2,
  readdress: 2,
  vote: 2,
  drop: 2,
  secret: 2,
  ask: 2,
  ticket: 2,
  void: 2,
  grant: 2,
  heard: 2,
};

function waitFrom1(wait: Wait): Wait {
  if ((wait.kind as string) === "settling") return { ...wait, kind: "stopping" } as Wait;
  // A signal had no path, and went to whichever branch had waited longest.
  return wait.kind === "signal" ? { ...wait, anyBranch: true } : wait;
}

/** In format 1 a group held a copy of the whole state around it, as `base`. */
function treeFrom1(cursor: CursorSnapshot, inherited: Values = new Map()): CursorSnapshot {
  const upgraded = { ...cursor, wait: cursor.wait && waitFrom1(cursor.wait) };
  if (!cursor.group) return upgraded;
  const { base, ...group } = cursor.group as GroupSnapshot & { base: Delta };
  const [now, atSplit] = [withChanges(inherited, cursor.changes), withChanges(new Map(), base)];
  const seenBy = group.split.lanes.map(({ shared }) => new Map([...atSplit].filter(([key]) => shared.includes(key))));
  const branches = group.branches.map((branch) => treeFrom1(branch, seenBy[laneIndex(group.split, branch.index)]));
  const pinned = base.filter(([key]) => !isSame(atSplit.get(key), now.get(key)));
  return { ...upgraded, group: { ...group, branches, pinned: pinned.length > 0 ? pinned : undefined } };
}

function factFrom1(fact: Fact): Fact {
  if ((fact.t as string) === "mail") return { ...fact, t: "signal", anyBranch: true } as Fact;
  switch (fact.t) {
    case "begin":
      return { ...fact, origin: { ...fact.origin, isFormat1: true }, tree: treeFrom1(fact.tree) };
    case "adopt":
      return fact.tree ? { ...fact, tree: treeFrom1(fact.tree) } : fact;
    case "wait":
      return { ...fact, wait: waitFrom1(fact.wait) };
    case "patch":
      return { ...fact, underResets: true };
    case "redrive":
      return { ...fact, limits: {} };
    default:
      return fact;
  }
}

export function upgradeTree(format: number, tree: CursorSnapshot): CursorSnapshot {
  checkFormat(format);
  return format === 1 ? treeFrom1(tree) : tree;
}

type Ledger = readonly (readonly [unknown, unknown])[];

interface Snapshot1 extends RunSnapshot {
  readonly asked: number;
  readonly mailBytes: number;
  readonly ledgers: RunSnapshot["ledgers"] & Record<"askRecords" | "mail" | "mailboxes", Ledger>;
}

export function upgradeSnapshot(format: number, snapshot: RunSnapshot): RunSnapshot {
  const tree = upgradeTree(format, snapshot.tree);
  if (format > 1) return snapshot;
  const { asked: interruptCount, mailBytes: signalBytes, ledgers } = snapshot as Snapshot1;
  const { askRecords: interrupts, mailboxes: queues, mail } = ledgers;
  // A kept signal was its bare value, and when it came is not known.
  const signals = mail.map(([key, value]) => [key, { value, at: 0, anyBranch: true }] as const);
  const origin = snapshot.origin && { ...snapshot.origin, isFormat1: true as const };
  const renamed = { ...ledgers, interrupts, queues, signals };
  return { ...snapshot, origin, interruptCount, signalBytes, tree, ledgers: renamed };
}

export function upgradeEntry(format: number, stored: Entry): Entry {
  checkFormat(format);
  const entry = format === 1 ? { ...stored, facts: stored.facts.map(factFrom1) } : stored;
  // Skipping a fact would give a run that never was.
  const unknown = entry.facts.find(({ t }) => !(FACTS[t] <= format));
  if (unknown) throw unsupported(`This version of Milepost does not know the stored fact ${quote(String(unknown.t))}.`);
  return entry;
}
