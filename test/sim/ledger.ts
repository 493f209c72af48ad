/** What has really reached the store, kept as plain lists. It shares no code with the engine's fold. */

import type { Store } from "../../shared/engine/ports.ts";
import { fingerprint } from "../../shared/graph/json.ts";
import type { Bounds } from "../../shared/graph/spec.ts";
import type { Entry, Fact } from "../../shared/run/facts.ts";
import type { Ending, Origin } from "../../shared/run/model.ts";
import type { World } from "./world.ts";

/** `at` is by the writer's clock, `time` by the world's. */
export type Stored = Fact & { readonly seq: number; readonly at: number; readonly time: number };

/** A run from its start to its erasure. One id may have several. */
export class Life {
  readonly facts: Stored[] = [];
  seq = 0;
  shape = "";
  ending: Ending | undefined;
  undoing = false;
  erased = false;

  constructor(
    readonly runId: string,
    readonly origin: Origin,
    readonly limits: Bounds,
    /** For a fork, its source's facts up to the step. */
    readonly inherited: readonly Stored[],
  ) {}

  all<Type extends Fact["t"]>(type: Type, where: (fact: Extract<Stored, { t: Type }>) => unknown = () => true) {
    return this.facts.filter((fact) => fact.t === type && where(fact as never)) as Extract<Stored, { t: Type }>[];
  }
}

export class Ledger {
  readonly lives: Life[] = [];
  readonly store: Store;
  readonly blobs = new Map<string, string>();
  /** When each was last put. */
  readonly records = new Map<string, number>();
  readonly #world: World;

  constructor(world: World, store: Store) {
    const { logs, blobs, records } = store;
    this.#world = world;
    this.store = {
      ...store,
      logs: {
        ...logs,
        append: async (log, slot) => {
          const stored = await logs.append(log, slot);
          const json = slot.body.startsWith("@") ? this.blobs.get(slot.body.slice(1)) : slot.body;
          if (stored && log.kind === "journal") this.#record(log.runId, slot.seq, JSON.parse(json as string));
          return stored;
        },
        overwrite(log, slot) {
          if (slot.seq === 0) world.count("snapshot");
          return logs.overwrite(log, slot);
        },
      },
      blobs: { ...blobs, put: (key, body) => this.blobs.set(key, body) && blobs.put(key, body) },
      records: { ...records, put: (key, value) => this.records.set(key, world.now) && records.put(key, value) },
    };
  }

  livesOf = (runId: string): Life[] => this.lives.filter((life) => life.runId === runId);
  latest = (runId: string): Life | undefined => this.lives.findLast((life) => life.runId === runId);
  /** By an idempotency key, or the id of a notice or milestone. */
  keyed = (id: string): Life | undefined => this.lives.findLast(({ origin }) => id.startsWith(origin.key));

  #begin(runId: string, { origin, limits }: Extract<Fact, { t: "begin" }>): void {
    const from = origin.forkedFrom;
    // The id may have been erased and used again since the fork read it.
    const isSource = (life: Life) => fingerprint([life.origin.key, from?.step, {}]) === origin.fingerprint;
    const facts = (from && this.livesOf(from.runId).find(isSource)?.facts) ?? [];
    const end = facts.findIndex((fact) => fact.t === "done" && fact.step === from?.step);
    this.lives.push(new Life(runId, origin, limits, facts.slice(0, end + 1)));
  }

  #record(runId: string, seq: number, { at, facts }: Entry): void {
    const world = this.#world;
    if (facts[0]?.t === "begin") this.#begin(runId, facts[0]);
    const life = this.latest(runId);
    // What lands in an erased journal belongs to no run.
    if (!life || life.erased) return;
    life.seq = seq;
    for (const fact of facts) {
      const stored: Stored = Object.assign(fact, { seq, at, time: world.now });
      world.count(`fact ${fact.t}`);
      world.note(runId, `  ${fact.t}`, () => ({
        ...fact,
        t: undefined,
        at: undefined,
        time: undefined,
        tree: undefined,
      }));
      // Listeners see the life as it was before the fact.
      world.emit(fact.t, life, stored);
      life.facts.push(stored);
      if (fact.t === "begin") life.shape = fact.shape;
      else if (fact.t === "adopt") life.shape = fact.to;
      else if (fact.t === "end") life.ending = fact.ending;
      else if (fact.t === "redrive") life.ending = undefined;
      else if (fact.t === "undo") life.undoing = true;
      else if (fact.t === "erase") life.erased = true;
    }
  }
}
