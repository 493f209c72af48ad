/** Child runs: each side's journal, against the other's. */
import { isDeepStrictEqual } from "node:util";
import type { ChildWait } from "../../../shared/run/model/across-runs.ts";
import { expectedState } from "../expected.ts";
import type { Life, Of, Stored } from "../life.ts";
import type { Checker, Scene } from "../scene.ts";
import { isPrompt, PROMPT_MS } from "./calls.ts";
import { kept } from "./reading.ts";

type Awaited = Of<"wait"> & { readonly wait: ChildWait };

const isAwaited = (fact: Stored | undefined): fact is Awaited => fact?.t === "wait" && fact.wait.kind === "child";

/** A run that has ended keeps its children only if a redrive may follow. */
function awaitedBy(life: Life): Awaited[] {
  const isOver = life.ending && (!life.isRedrivable || life.all("end").at(-1)?.undoError?.code === "cancelled");
  return isOver
    ? []
    : life.positions
        .within("")
        .map(({ wait }) => wait)
        .filter(isAwaited);
}

/** The endings that a run has had at some moment since a time. */
function endingsSince(life: Life, time: number): Of<"end">[] {
  const redrives = life.all("redrive");
  return life.all("end").filter((_, index) => (redrives[index]?.time ?? Infinity) >= time);
}

export const childStarts: Checker = ({ world, ledger }) => {
  const guarantee = "a child starts exactly once";
  world.on("begin", (life: Life) => {
    const { runId, origin } = life;
    if (!origin.parent) return;
    world.count(origin.parent.depth > 1 ? "grandchild started" : "child started");
    world.require(ledger.livesOf(runId).length === 1, guarantee, () => `${runId} begins again`);
    const asks = ledger.keyed(origin.parent.key)?.facts.filter(isAwaited) ?? [];
    const isAsked = asks.some(({ wait }) => wait.child === runId);
    world.require(isAsked, guarantee, () => `${runId} begins, and its parent has not stored that`);
  });
  world.on("wait", (life: Life, fact: Stored) => {
    if (!isAwaited(fact)) return;
    const { step } = life.positions.at(fact.c);
    const isOwn = fact.wait.child === `${life.origin.key}-${step}`;
    world.require(isOwn, guarantee, () => `${life.runId} asks for ${fact.wait.child} at step ${step}`);
    const child = ledger.latest(fact.wait.child);
    if (child) world.count(`${child.erased ? "erased " : ""}child asked for again`);
  });
};

/** Whether something other than the child's own run can have kept it from starting. */
const mayBeRefused = ({ world, program }: Scene): boolean => world.counts.deployed > 0 || program.keyed;

export const childEndings: Checker = (scene) => {
  const { world, ledger, program } = scene;
  const guarantee = "a child's ending reaches its parent";
  const heard = new Map<string, Awaited>();
  const take = (life: Life, c: string): Awaited | undefined => {
    const asked = heard.get(`${life.origin.key} ${c}`);
    heard.delete(`${life.origin.key} ${c}`);
    return asked;
  };

  world.on("heard", (life: Life, { c, time }: Of<"heard">) => {
    const asked = life.positions.at(c).wait as Awaited;
    heard.set(`${life.origin.key} ${c}`, asked);
    const child = ledger.latest(asked.wait.child);
    if (child?.erased) world.count("heard from an erased child");
    const since = Math.max(asked.time, life.all("redrive").at(-1)?.time ?? 0, child?.all("end").at(-1)?.time ?? 0);
    world.require(
      time - since < PROMPT_MS || !isPrompt(world),
      "a parent hears without a sweep",
      () => `${life.runId} hears from ${asked.wait.child} after ${time - since} ms`,
    );
  });

  world.on("done", (life: Life, { c, delta }: Of<"done">) => {
    const { wait } = take(life, c) ?? {};
    if (!wait) return;
    const [child, value] = [ledger.latest(wait.child), delta?.[0]?.[2]];
    const isTrue = wait.waits
      ? child?.ending?.status === "completed" &&
        isDeepStrictEqual(value?.[child.naming.named("log")], expectedState(program, child).log)
      : child && value === wait.child;
    world.require(isTrue, guarantee, () => `${life.runId} goes on from ${wait.child} with ${JSON.stringify(value)}`);
    world.count(wait.waits ? `child completed${c.includes("[") ? " in a branch" : ""}` : "child left to itself");
    if (child?.all("redrive").length) world.count("parent went on from a redriven child");
  });

  /** By child, the entry in which its parent was told that it could not start. */
  const refused = new Map<string, number>();
  world.on("begin", ({ runId, origin }: Life) => {
    const told = refused.get(runId);
    if (told === undefined) return;
    const asks = ledger.keyed(origin.parent?.key as string)?.facts.filter(isAwaited) ?? [];
    const isAskedAgain = asks.some(({ seq, wait }) => seq >= told && wait.child === runId);
    world.require(isAskedAgain, guarantee, () => `${runId} begins after its parent was told that it could not`);
    world.count("refused child started by a redrive");
  });

  world.on("fault", (life: Life, { c, error }: Of<"fault">) => {
    const asked = take(life, c);
    if (!asked || error.code !== "child_failed") return;
    const child = ledger.latest(asked.wait.child);
    const hasFailed = child && endingsSince(child, asked.time).some(({ ending }) => ending.status !== "completed");
    // A redrive asks for the child again, and by then it may have been erased.
    const isAgain = life.facts.filter(isAwaited).find(({ wait }) => wait.child === asked.wait.child) !== asked;
    const isRefused = child ? child.erased && isAgain : mayBeRefused(scene);
    if (!child) {
      world.count("child refused");
      refused.set(asked.wait.child, life.seq);
    }
    world.require(hasFailed || isRefused, guarantee, () => `${life.runId} is told: ${error.message}`);
  });

  return () => {
    for (const life of kept(scene).filter(({ ending }) => !ending))
      for (const { wait } of awaitedBy(life)) {
        const child = ledger.latest(wait.child);
        const state = child ? child.ending?.status : "not started";
        world.require(
          wait.waits && !state,
          guarantee,
          () => `${life.runId} waits for ${wait.child}, which is ${state}`,
        );
      }
  };
};

export const childCancels: Checker = ({ world, ledger }) => {
  const guarantee = "a parent cancels the children that it stops waiting for, and no others";
  const awaited = new Map<Life, Set<string>>();
  /** When each child's parent stopped waiting for it. */
  const disowned = new Map<string, number>();
  world.on("heard", (life: Life, { c }: Of<"heard">) =>
    awaited.get(life)?.delete((life.positions.at(c).wait as Awaited).wait.child),
  );
  world.on("wait", (life: Life, fact: Stored) => {
    if (isAwaited(fact) && fact.wait.waits) awaited.set(life, (awaited.get(life) ?? new Set()).add(fact.wait.child));
  });
  world.on("entry", (life: Life) => {
    for (const child of awaited.get(life) ?? []) {
      if (awaitedBy(life).some(({ wait }) => wait.child === child)) continue;
      awaited.get(life)?.delete(child);
      disowned.set(child, world.now);
      if (life.all("done", ({ seq, race }) => seq === life.seq && race).length > 0) world.count("child lost a race");
    }
    if (life.ending && awaited.get(life)?.size) world.count(`${life.erased ? "erased" : "failed"} parent left a child`);
  });
  function check({ runId }: Life, { by }: { by?: { via: string } }): void {
    if (by?.via !== "parent") return;
    world.count("child cancelled by its parent");
    world.require(disowned.has(runId), guarantee, () => `${runId} is cancelled by a parent that still wants it`);
  }
  world.on("end", (life, { ending }: Of<"end">) => check(life, ending));
  world.on("undo", (life, { undo }: Of<"undo">) => check(life, undo));
  return () => {
    for (const [runId, time] of disowned) {
      const child = ledger.latest(runId);
      if (!child) world.count("child cancelled before it began");
      // One that was stopped only by its own end must not have gone on for long.
      const stops = child && [...child.all("undo"), ...endingsSince(child, time)];
      const stoppedAt = stops ? Math.min(...stops.map((fact) => fact.time)) : time;
      const isInTime = stoppedAt < (isPrompt(world) ? time + PROMPT_MS : Infinity);
      world.require(isInTime, guarantee, () => `${runId} goes on for ${stoppedAt - time} ms`);
    }
  };
};
