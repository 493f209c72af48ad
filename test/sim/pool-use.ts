/** Who has waited for a pool and who has held its slots, worked out from the journals. */
import { stepOf } from "./blocks.ts";
import type { Life, Of } from "./life.ts";
import type { Position } from "./positions.ts";
import type { Scene } from "./scene.ts";

/** How long an attempt keeps its slot if nobody sees it stop. */
const CUT_OFF_MS = 10_000;
const LOST_MS = 3000;

export interface Stay<Type extends "wait" | "start" = "wait" | "start"> {
  readonly life: Life;
  readonly fact: Of<Type>;
  /** The tenant, where each has a pool. */
  readonly pool: string;
  until: number;
  /** How much longer its slot may stay taken. */
  graceMs: number;
  /** The grace counts from when its last entry was made, which was this long before it was stored. */
  lateMs: number;
  isGranted?: true;
}

export class PoolUse {
  readonly waits: Stay<"wait">[] = [];
  readonly holds: Stay<"start">[] = [];

  constructor({ world, program }: Scene) {
    const stay = <Type extends "wait" | "start">(life: Life, fact: Of<Type>): Stay<Type> => ({
      life,
      fact,
      pool: program.pool?.by ? life.tenant : "",
      until: Infinity,
      graceMs: 0,
      lateMs: 0,
    });
    const openAt = (stays: Stay[], life: Life, c?: string): Stay[] =>
      stays.filter((each) => each.life === life && each.until === Infinity && each.fact.c === (c ?? each.fact.c));
    const end = (stays: Stay[], how: Partial<Stay>): void => {
      for (const each of stays) Object.assign(each, { until: world.now }, how);
    };

    world.on(
      "wait",
      (life: Life, fact: Of<"wait">) => fact.wait.kind === "pool" && this.waits.push(stay<"wait">(life, fact)),
    );
    world.on("grant", (life: Life, { c }: Of<"grant">) => end(openAt(this.waits, life, c), { isGranted: true }));
    world.on("start", (life: Life, fact: Of<"start">) => {
      // A map over a handler has a start of its own, under the same name.
      const isMap = program.nodes.has(`${fact.node}[]`) && life.positions.at(fact.c).group?.name !== fact.node;
      if (stepOf(program, fact.node)?.pooled && !isMap) this.holds.push(stay<"start">(life, fact));
    });
    for (const type of ["done", "fault", "defer"])
      world.on(type, (life: Life, { c, lost, runsOn, at }: Of<"fault">) =>
        end(openAt(this.holds, life, c), { graceMs: lost ? LOST_MS : runsOn ? CUT_OFF_MS : 0, lateMs: world.now - at }),
      );
    world.on("entry", (life: Life, at: number) => {
      const isStopped = life.ending || life.facts.findLast(({ t }) => t === "block" || t === "adopt")?.t === "block";
      const isOver = (key: keyof Position) => (each: Stay) =>
        isStopped || life.positions.at(each.fact.c)?.[key] !== each.fact;
      end(openAt(this.waits, life).filter(isOver("wait")), {});
      end(openAt(this.holds, life).filter(isOver("running")), { graceMs: CUT_OFF_MS, lateMs: world.now - at });
    });
  }
}
