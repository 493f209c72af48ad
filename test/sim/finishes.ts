/** When each branch of a race reached its end, which may be long before a dispatcher sees that. */
import { isWithin, lanesOf, type Program, type Step, type Wait } from "./blocks.ts";
import type { Life, Stored } from "./life.ts";
import type { Position, Positions } from "./positions.ts";
import type { Scene } from "./scene.ts";
import { SKEW_MS } from "./world.ts";

const WAITS = ["approval", "signal", "sleep"];

export interface Moment {
  readonly at: number;
  /** Its place in the journal. A timer has none. */
  readonly order?: number;
}

export class Finishes {
  /** When each position last became free to go on. */
  readonly freed = new Map<Position, Moment>();
  /** Branches with nothing left to do or wait for but, at most, a timer. */
  readonly home = new Map<Position, Moment>();
  #order = 0;

  constructor(private readonly program: Program) {}

  #isLast({ group, index, node }: Position, byTimer: boolean): boolean {
    const last = group?.need && (lanesOf(this.program, group)[index].body.at(-1) as Step | Wait);
    if (!last || last.name !== node) return false;
    // A child node gets here only where it is a sleep.
    return last.kind === "step" ? !last.fails : [...WAITS, "child"].includes(last.kind) && !(byTimer && last.strict);
  }

  #free(at: Position, moment: Moment): void {
    this.freed.set(at, moment);
    if (this.#isLast(at, !moment.order)) this.home.set(at, moment);
  }

  readonly follow = (fact: Stored, positions: Positions): void => {
    const { freed, home } = this;
    const at = positions.of(fact);
    const [began, own] = [at.wait, freed.get(at)];
    const now = { at: fact.at, order: ++this.#order };
    if (fact.t === "begin") home.clear();
    // A child's ending counts from when its letter is read.
    else if (fact.t === "heard") freed.delete(at);
    else if (fact.t === "start" || fact.t === "drop" || fact.t === "close") home.delete(at);
    else if (fact.t === "done" && at.running && !at.branches) this.#free(at, now);
    else if (fact.t === "wait" && fact.wait.until && WAITS.includes(fact.wait.kind)) {
      if (this.#isLast(at, true)) home.set(at, { at: Math.max(fact.at, fact.wait.until) });
    } else if (began && began.seq < fact.seq && WAITS.includes(began.wait.kind)) {
      if (fact.t === "expire" || (fact.t === "wake" && began.wait.kind === "sleep"))
        this.#free(at, { at: began.wait.until as number });
      else if (fact.t === "answer" || fact.t === "wake") this.#free(at, now);
    }
    if (fact.t === "close" && own) freed.set(at.parent as Position, own);
  };
}

/** Whether enough rivals of a branch around a path have reached their end. */
export function isOutrun({ world, program }: Scene, life: Life, path: string): boolean {
  const { follow, home } = new Finishes(program);
  const isHome = (rival: Position): boolean =>
    !isWithin(path, rival.path) && (home.get(rival)?.at ?? Infinity) <= world.now + SKEW_MS;
  return life
    .replay(follow)
    .within("")
    .some(({ branches = [], finished = [] }) => {
      const need = branches.find((branch) => isWithin(path, branch.path))?.group?.need;
      return need && finished.length + branches.filter(isHome).length >= need;
    });
}
