import type { BegunRun } from "../../../run/model/status.ts";
import type { Context } from "../context.ts";

/** One sort of thing that entries owe to the outside. It is delivered at least once, so delivery must be idempotent. */
export interface OutboxKind<Item> {
  /** False where the run cannot owe any, which spares a read of its head. */
  applies(context: Context, run: BegunRun): boolean;
  /** What the entry in slot `seq` owes, as JSON. */
  owedBy(run: BegunRun, seq: number): Item[];
  /** The caller may be holding the run, so this must not wait for it, nor for any run but its children. */
  deliver(context: Context, items: readonly Item[]): Promise<unknown>;
  /** A dispatcher delivers it after each entry. Otherwise it waits until the head is settled. */
  readonly isPrompt?: true;
  /** Another run depends on it, so a run that still owes any cannot be erased. */
  readonly isBinding?: true;
  /** For another service: how long a delivery may hold up its caller. Its items are still owed once the run is erased. */
  readonly patienceMs?: number;
}
