/** Races: who wins, and what is left of the others. `effects.ts`, `conflicts.ts` and `deliveries.ts` know of them too. */
import { isDeepStrictEqual } from "node:util";
import type { Group } from "../blocks.ts";
import { Finishes, type Moment } from "../finishes.ts";
import type { Life, Of, Stored } from "../life.ts";
import { isHopeless, labelAt, outward, type Position, winnersAt } from "../positions.ts";
import type { Checker } from "../scene.ts";
import { SKEW_MS } from "../world.ts";
import { kept, reader } from "./reading.ts";

const FIRST = "the first to finish win";

export const winners: Checker = ({ world, program }) => {
  world.on("done", (life: Life, { c, node, race }: Of<"done">) => {
    const at = life.positions.at(c);
    const { need, kind } = program.nodes.get(node) as Group;
    if (!need || !at?.finished) return;
    const labels = at.finished.map(labelAt);
    const isRight = labels.length === need && isDeepStrictEqual(race?.winners, labels);
    world.require(isRight, FIRST, () => `${life.runId} gives ${node} to ${race?.winners}, after ${labels} finished`);
    world.count(`race won in a ${kind}`);
    if (need > 1) world.count("race won by several");
    if (outward(at).some(({ group }) => group?.need)) world.count("race won inside a race");
    if (at.branches?.some(({ isOut }) => isOut)) world.count("race won after a branch failed");
    for (const { wait, running } of life.positions.within(c).slice(1)) {
      if (wait) world.count(`loser's ${wait.wait.kind} closed`);
      if (running && life.all("ticket", ({ of, seq }) => of === running.written && seq >= running.seq).length > 0)
        world.count("detached loser stopped");
    }
  });
  function check(life: Life, { failure }: Stored): void {
    if (failure?.code !== "need_unreachable") return;
    const isTrue = isHopeless(program, life.positions.at(failure.c));
    world.require(isTrue, "a race fails only once it cannot be won", () => `${life.runId} gives up ${failure.node}`);
  }
  for (const type of ["go", "drop", "undo", "end"]) world.on(type, check);
};

export const losers: Checker = (scene) => {
  const { world } = scene;
  const guarantee = "a race's losers are stopped";
  function check(life: Life, fact: Extract<Stored, { c: string }>): void {
    const at = life.positions.at(fact.c);
    // A join can fail, so a loser may still hear news once the race is won. It may not move.
    const moves = ["start", "open", "close"].includes(fact.t);
    // A child cannot be started again, so its ending is stored for a redrive even in a branch that is out.
    const isChilds = "node" in fact && !moves && life.facts.at(-1)?.t === "heard";
    const hasLost =
      !at || outward(at).some(({ isOut, parent }) => (isOut && !isChilds) || (moves && parent && winnersAt(parent)));
    world.require(!hasLost, guarantee, () => `${life.runId} has a ${fact.t} at "${fact.c}"`);
  }
  for (const type of ["start", "done", "fault", "answer", "vote", "expire", "open", "close"]) world.on(type, check);
  return async () => {
    for (const life of kept(scene).filter(({ facts }) => facts.some((fact) => "race" in fact || fact.t === "drop"))) {
      const shown = (await reader(scene).get(life.runId)).interrupts.map(({ id }) => id);
      const open = life.positions.within("").flatMap(({ wait }) => (wait && "id" in wait.wait ? wait.wait.id : []));
      world.require(isDeepStrictEqual(shown.sort(), open.sort()), guarantee, () => `${life.runId} still asks ${shown}`);
    }
  };
};

export const finishingOrder: Checker = ({ world, program, ledger }) => {
  function isBefore(one: Moment, other: Moment): boolean {
    if (one.order && other.order) return one.order < other.order;
    return one.at + (world.counts.skew && (one.order ?? other.order) ? 2 * SKEW_MS : 0) < other.at;
  }

  function check(life: Life): void {
    const { freed, home, follow } = new Finishes(program);
    function close(at: Position, now: number): void {
      const own = freed.get(at);
      if (!own) return;
      for (const rival of at.parent?.branches ?? []) {
        const other = home.get(rival);
        if (!other || rival === at || rival.isOut || (rival.wait && other.at > now)) continue;
        const isTie = other.at === own.at && !other.order && !own.order;
        if (!rival.wait) world.count(isTie ? "race tied" : "race decided late");
        const isAhead = isTie ? rival.index < at.index : isBefore(other, own);
        world.require(!isAhead, FIRST, () => `${life.runId} puts "${at.path}" before "${rival.path}"`);
      }
    }
    life.replay((fact, positions) => {
      if (fact.t === "close") close(positions.of(fact), fact.at);
      follow(fact, positions);
    });
  }
  if ([...program.nodes.values()].some((node) => "need" in node && node.need)) return () => ledger.lives.forEach(check);
};
