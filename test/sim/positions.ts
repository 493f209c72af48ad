/** Where each part of a run stands, worked out from the ledger's facts. */
import { type Group, isWithin, labelOf, lanesOf, type Program, type Wait } from "./blocks.ts";
import type { Of, Stored } from "./life.ts";
import { Poll } from "./poll.ts";

/** The top level, a subgraph or a branch. Each round of a loop opens new ones. */
export interface Position {
  readonly path: string;
  readonly parent?: Position;
  /** What it is a branch of. */
  readonly group?: Group;
  /** Its place in that group. */
  readonly index: number;
  /** The step of that group, which tells one round of a loop from the next. */
  readonly round: number;
  /** Unknown until its first node starts. */
  node?: string;
  /** The step that it last started. */
  step?: number;
  /** While its node holds a group: the branches that have opened, finished or not. */
  branches?: Position[];
  /** Those that have finished, in that order. */
  finished?: Position[];
  /** It is a branch of a race, and has failed. */
  isOut?: boolean;
  /** Of its last wait, if that has a quorum. */
  poll?: Poll;
  /** No node of it has ended yet. */
  isFirst: boolean;
  /** The start of the attempt that it has in flight. */
  running?: Of<"start">;
  wait?: Of<"wait">;
}

/** A position and then those around it. */
export const outward = (at: Position | undefined): Position[] => (at ? [at, ...outward(at.parent)] : []);

/** Whether a fact ends all that is under its position. */
export const collapses = (fact: Stored): boolean =>
  fact.t === "undo" ||
  (fact.t === "done" && (!fact.delta || "race" in fact)) ||
  (fact.t === "go" && fact.error !== undefined);

/** Whether a fact leaves behind an attempt that is at work at a path. */
export const stops = (fact: Stored, path: string): boolean =>
  fact.t === "end" ||
  fact.t === "undo" ||
  ((collapses(fact) || fact.t === "drop") && "c" in fact && isWithin(path, fact.c));

/** The winners of the race that a position holds, once there are enough. */
export function winnersAt({ finished = [] }: Position): Position[] | undefined {
  const need = finished[0]?.group?.need;
  return need && finished.length >= need ? finished.slice(0, need) : undefined;
}

export const labelAt = ({ group, index }: Position): string | number => labelOf(group as Group, index);

/** Whether a position holds a race that too few branches are left to win. */
export function isHopeless(program: Program, { node, branches = [] }: Position): boolean {
  const group = program.nodes.get(node as string) as Group | undefined;
  return !!group?.need && lanesOf(program, group).length - branches.filter(({ isOut }) => isOut).length < group.need;
}

export class Positions {
  readonly #open = new Map<string, Position>([["", { path: "", index: 0, round: 0, isFirst: true }]]);

  constructor(private readonly program: Program) {}

  at = (path: string): Position => this.#open.get(path) as Position;
  /** Where a fact happens. */
  of = (fact: Stored): Position => this.at("c" in fact ? fact.c : "");
  /** The position at a path, and those under it. */
  within = (path: string): Position[] => [...this.#open.values()].filter((each) => isWithin(each.path, path));

  add(fact: Stored): void {
    const at = this.of(fact);
    if (collapses(fact)) for (const { path } of this.within(at.path).slice(1)) this.#open.delete(path);
    const left = { isFirst: false, running: undefined, branches: undefined, finished: undefined, wait: undefined };
    switch (fact.t) {
      case "begin":
        // A fork has no attempt in flight, and begins each wait but a sleep again.
        for (const each of this.within("")) {
          each.running = undefined;
          if (each.wait?.wait.kind !== "sleep") each.wait = undefined;
        }
        break;
      case "split":
        Object.assign(at, { branches: [], finished: [], running: undefined });
        break;
      case "open": {
        const group = this.program.nodes.get(at.node as string) as Group;
        const { branch: path, index } = fact;
        this.#open.set(path, { path, parent: at, group, index, round: at.step as number, isFirst: true });
        at.branches?.push(this.at(fact.branch));
        break;
      }
      case "close":
        this.#open.delete(fact.c);
        at.parent?.finished?.push(at);
        break;
      case "drop":
        // A child cannot be started again, so it goes on until the race is over.
        for (const each of this.within(at.path))
          Object.assign(each, { running: undefined, wait: each.wait?.wait.kind === "child" ? each.wait : undefined });
        at.isOut = true;
        break;
      case "redrive":
        for (const each of this.within("").filter((each) => isHopeless(this.program, each)))
          for (const branch of each.branches ?? []) branch.isOut = false;
        break;
      case "start":
        Object.assign(at, { node: fact.node, step: fact.step, running: fact });
        break;
      case "fault":
      case "defer":
        at.running = undefined;
        break;
      case "done":
        Object.assign(at, left);
        break;
      case "go":
      case "undo":
        Object.assign(at, left, { node: fact.t === "go" ? fact.to : fact.node });
        break;
      case "wait":
        Object.assign(at, { wait: fact, running: undefined });
        if (fact.wait.kind === "approval" && fact.wait.quorum) at.poll = new Poll(fact.wait);
        break;
      case "vote":
      case "readdress":
        if ((this.program.nodes.get(fact.node) as Wait).quorum) at.poll?.add(fact);
        break;
      case "answer":
      case "expire":
      case "wake":
      case "grant":
      case "heard":
        at.wait = undefined;
        break;
      case "end":
        for (const each of this.within(""))
          if (each.wait && ("id" in each.wait.wait || each.wait.wait.kind === "pool")) each.wait = undefined;
    }
  }
}
