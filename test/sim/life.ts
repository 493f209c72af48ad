/** One run as the store has it: its facts, in the names of the program's first version. */
import type { Bounds } from "../../shared/graph/model/spec.ts";
import type { Fact } from "../../shared/run/model/facts.ts";
import type { Ending, Origin } from "../../shared/run/model/run.ts";
import { type Group, type Program, pathUnder } from "./blocks.ts";
import type { Naming } from "./names.ts";
import { Positions } from "./positions.ts";

/** A fact whose `c`, `node` and `to` are as the first version names them, whichever version wrote it. */
export type Stored = Fact & {
  readonly seq: number;
  /** By the writer's clock. */
  readonly at: number;
  /** By the world's clock. */
  readonly time: number;
  /** The `c` that was written, which is also a node's `ctx.path`. For `open`, that of the new branch. */
  readonly written: string;
  /** For `open`, the path of the new branch. */
  readonly branch: string;
  /** For the fact that takes an error route, or fails a branch of a race or the run: what failed, and where. */
  readonly failure?: { readonly code: string; readonly c: string; readonly node: string };
};

export type Of<Type extends Fact["t"]> = Extract<Stored, { t: Type }>;

/** A run from its start to its erasure. One id may have several. */
export class Life {
  readonly facts: Stored[] = [];
  readonly positions: Positions;
  /** From each path as it was written to the path in the first version's names. */
  readonly paths = new Map([["", ""]]);
  seq = 0;
  naming: Naming;
  ending: Ending | undefined;
  isRedrivable = false;
  undoing = false;
  erased = false;

  constructor(
    private readonly program: Program,
    readonly runId: string,
    readonly origin: Origin,
    /** Those of the start, which for a fork is its source's. */
    readonly limits: Bounds,
    /** For a fork, its source's facts up to the step. */
    readonly inherited: readonly Stored[],
  ) {
    this.positions = new Positions(program);
    for (const fact of inherited) this.#follow(fact);
  }

  /** From its input. It is the key, where the graph has one, and may choose its pool. */
  get tenant(): string {
    const started = [...this.inherited, ...this.facts].find((fact) => fact.t === "started");
    return started?.input.find(([key]) => key === "tenant")?.[2] as string;
  }

  all<Type extends Fact["t"]>(type: Type, where: (fact: Of<Type>) => unknown = () => true): Of<Type>[] {
    return this.facts.filter((fact) => fact.t === type && where(fact as never)) as Of<Type>[];
  }

  /** Goes through the inherited facts and its own, each with where the run stood before it. Returns where it ends. */
  replay(visit: (fact: Stored, positions: Positions) => void): Positions {
    const positions = new Positions(this.program);
    for (const fact of [...this.inherited, ...this.facts]) {
      visit(fact, positions);
      positions.add(fact);
    }
    return positions;
  }

  translate(fact: Fact, when: Pick<Stored, "seq" | "at" | "time">): Stored {
    const { first, named } = this.naming;
    const stored = { ...fact, ...when } as Record<string, unknown>;
    if ("c" in fact) Object.assign(stored, { written: fact.c, c: this.paths.get(fact.c) });
    if ("node" in fact) stored.node = first(fact.node);
    if (fact.t === "go") stored.to = first(fact.to);
    if (fact.t === "open") {
      const { path, node } = this.positions.at(stored.c as string);
      const group = this.program.nodes.get(node as string) as Group;
      stored.branch = pathUnder(path, group, fact.index);
      stored.written = pathUnder(fact.c, { ...group, name: named(group.name) }, fact.index);
    }
    const ending = fact.t === "undo" ? fact.undo : fact.t === "end" && !this.undoing ? fact.ending : undefined;
    const error = fact.t === "go" || fact.t === "drop" ? fact.error : ending?.error;
    if (error)
      stored.failure = { code: error.code, c: this.paths.get(error.path ?? ""), node: first(error.node ?? "") };
    return stored as Stored;
  }

  add(fact: Stored): void {
    this.facts.push(fact);
    this.#follow(fact);
    if (fact.t === "undo") this.undoing = true;
    else if (fact.t === "erase") this.erased = true;
    else if (fact.t === "redrive") this.ending = undefined;
    else if (fact.t === "end") {
      this.ending = fact.ending;
      this.isRedrivable = this.undoing ? fact.undoError !== undefined : fact.ending.status === "failed";
    }
  }

  #follow(fact: Stored): void {
    if (fact.t === "open") this.paths.set(fact.written, fact.branch);
    this.positions.add(fact);
  }
}
