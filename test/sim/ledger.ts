/** What has really reached the store, kept as plain lists. It shares no code with the engine's fold. */

import { fingerprint } from "../../shared/base/json.ts";
import type { Store } from "../../shared/engine/ports/store.ts";
import type { Entry, Fact } from "../../shared/run/model/facts.ts";
import { Life } from "./life.ts";
import type { Releases } from "./versions.ts";
import type { World } from "./world.ts";

export class Ledger {
  readonly lives: Life[] = [];
  readonly store: Store;
  readonly blobs = new Map<string, string>();
  /** The run and key of each detached attempt's item. */
  readonly attempts: (readonly [runId: string, key: string])[] = [];
  /** When each was last written to. */
  readonly records = new Map<string, number>();
  /** Each mailbox and pool that has been written to. */
  readonly boxes = new Set<string>();

  constructor(
    private readonly world: World,
    private readonly releases: Releases,
    store: Store,
  ) {
    const { logs, attempts, blobs, records, boxes } = store;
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
      attempts: {
        ...attempts,
        put: (runId, key, ...rest) => this.attempts.push([runId, key]) && attempts.put(runId, key, ...rest),
      },
      blobs: { ...blobs, put: (key, body) => this.blobs.set(key, body) && blobs.put(key, body) },
      records: {
        ...records,
        put: (key, value) => this.records.set(key, world.now) && records.put(key, value),
        swap: (key, ...rest) => this.records.set(key, world.now) && records.swap(key, ...rest),
      },
      boxes: {
        ...boxes,
        put: (box, row) => this.boxes.add(box) && boxes.put(box, row),
        swap: (box, ...rest) => this.boxes.add(box) && boxes.swap(box, ...rest),
      },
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
    const source = from && this.livesOf(from.runId).find(isSource);
    const facts = source?.facts ?? [];
    const end = facts.findIndex((fact) => fact.t === "done" && fact.step === from?.step);
    this.lives.push(new Life(this.releases.program, runId, origin, source?.limits ?? limits, facts.slice(0, end + 1)));
  }

  #record(runId: string, seq: number, { at, facts }: Entry): void {
    const { world } = this;
    if (facts[0]?.t === "begin") this.#begin(runId, facts[0]);
    const life = this.latest(runId);
    // What lands in an erased journal belongs to no run.
    if (!life || life.erased) return;
    life.seq = seq;
    for (const fact of facts) {
      if (fact.t === "begin" || fact.t === "adopt")
        life.naming = this.releases.naming(fact.t === "begin" ? fact.shape : fact.to);
      const stored = life.translate(fact, { seq, at, time: world.now });
      world.count(`fact ${fact.t}`);
      world.note(runId, `  ${fact.t}`, () => ({ seq, ...fact, t: undefined, tree: undefined }));
      // Listeners see the life as it was before the fact.
      world.emit(fact.t, life, stored);
      life.add(stored);
    }
    world.emit("entry", life, at);
  }
}
