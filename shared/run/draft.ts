import { MilepostError } from "../graph/errors.ts";
import type { Entry, Fact } from "./facts.ts";
import { foldFact, sealEntry } from "./fold.ts";
import type { Run } from "./model.ts";
import { nextTimer } from "./status.ts";
import { Trail } from "./trail.ts";

/** The next entry of a run. Each fact takes effect as it is added, until the draft is sealed or discarded. */
export class Draft<R extends Run = Run> implements Entry {
  readonly run: R;
  readonly at: number;
  readonly facts: Fact[] = [];
  readonly #trail = new Trail();

  constructor(run: R, at: number) {
    this.run = run;
    this.at = at;
  }

  /** Running time alone is not worth a write. */
  get isEmpty(): boolean {
    return this.facts.every((fact) => fact.t === "spent");
  }

  add(fact: Fact): void {
    foldFact(this.#trail, this.run, fact, this.at);
    this.facts.push(fact);
  }

  /** Adds all of the facts of `change` or, if it is refused, none. Returns the refusal. */
  attempt(change: () => void): MilepostError | undefined {
    const [facts, trail] = [this.facts.length, this.#trail.length];
    try {
      change();
      return undefined;
    } catch (error) {
      if (!(error instanceof MilepostError)) throw error;
      this.facts.length = facts;
      this.#trail.rewind(trail);
      return error;
    }
  }

  /** Walks the waits to make `timerFloor` exact. */
  findNextTimer(): number {
    this.#trail.assign<Run>(this.run, { timerFloor: nextTimer(this.run) });
    return this.run.timerFloor;
  }

  discard(): void {
    this.#trail.rewind();
  }

  seal(): void {
    sealEntry(this.run, this);
  }
}
