import type { Parent } from "../run/model/across-runs.ts";
import { isFinished, type RunView } from "../run/model/public-types.ts";

/** A test's unfinished runs, and which run started which. */
export class Families {
  readonly #unfinished = new Map<string, RunView>();
  readonly #children = new Map<string, Set<string>>();
  readonly #parents = new Map<string, Parent>();

  /** A run that has been deleted has no view. */
  note(runId: string, view?: RunView, parent?: Parent): void {
    if (view && !isFinished(view.status)) this.#unfinished.set(runId, view);
    else this.#unfinished.delete(runId);
    if (!parent) return;
    this.#parents.set(runId, parent);
    this.#children.set(parent.runId, (this.#children.get(parent.runId) ?? new Set<string>()).add(runId));
  }

  unfinished(): RunView[] {
    return [...this.#unfinished.values()];
  }

  /** A run with all that it has started, and for a child that has ended also the runs above, which it has set going. */
  movedBy(runId: string): string[] {
    const parent = this.#parents.get(runId);
    return parent?.waits && !this.#unfinished.has(runId) ? this.movedBy(parent.runId) : this.#below(runId, () => true);
  }

  /** A run that has not ended, and the runs that it waits for, at any depth. */
  holdingUp(runId: string): RunView[] {
    if (!this.#unfinished.has(runId)) return [];
    const isAwaited = (id: string): boolean => this.#unfinished.has(id) && this.#parents.get(id)?.waits === true;
    return this.#below(runId, isAwaited).flatMap((id) => this.#unfinished.get(id) ?? []);
  }

  #below(runId: string, follows: (child: string) => boolean): string[] {
    const family = [runId];
    for (const id of family) for (const child of this.#children.get(id) ?? []) if (follows(child)) family.push(child);
    return family;
  }
}
