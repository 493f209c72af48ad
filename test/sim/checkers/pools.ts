/** A pool's limit, and what becomes of its waiters and its slots. */
import { HOLDERS, isPool } from "../../../shared/engine/journal/pools/pool.ts";
import type { Life } from "../life.ts";
import { poolSizeIn, type Version } from "../names.ts";
import { PoolUse, type Stay } from "../pool-use.ts";
import type { Checker } from "../scene.ts";
import type { Call } from "../user-code.ts";
import { HANG_TIMEOUT_MS } from "../versions.ts";
import { SKEW_MS } from "../world.ts";
import { isCalm, isPrompt, nameOf, onCall, PROMPT_MS } from "./calls.ts";

/** For a waiter to join the queue, and for one that has been given a slot to take it. */
const [ARRIVAL_MS, TAKING_MS] = [200, 1200];

const placeOf = ({ life, fact }: Stay): string => `${life.runId} "${fact.c}" ${fact.node}`;

export const poolSizes: Checker = (scene) => {
  const { world, program } = scene;
  if (!program.pool) return;
  const guarantee = "a pool is never over its size";
  const { holds } = new PoolUse(scene);
  // Attempts that began under a larger size are not stopped.
  let size = program.pool.size;
  world.on("deploy", (version: Version) => {
    size = Math.max(size, poolSizeIn(version, program.pool.size));
  });

  world.on("entry", (life: Life) => {
    for (const { pool } of holds.filter((each) => each.life === life && each.fact.seq === life.seq)) {
      const open = holds.filter((each) => each.pool === pool && each.until === Infinity);
      world.require(open.length <= size, guarantee, () => `These have started: ${open.map(placeOf)}`);
      if (new Set(open.map((each) => each.life)).size > 1) world.count("pool shared by runs");
      if (open.length > program.pool.size) world.count("raised size used");
    }
  });

  const calls = new Map<Call, Stay>();
  function isAtWork([{ outcome, process, step, time }, { until, graceMs, lateMs }]: [Call, Stay]): boolean {
    const hasTimedOut = step.doom === "hangs" && world.now >= time + HANG_TIMEOUT_MS;
    const slotEnds = until + graceMs - lateMs - (world.counts.skew ? 2 * SKEW_MS : 0);
    return !outcome && !process.dead && !hasTimedOut && world.now < slotEnds;
  }
  onCall(scene, (call, _, start) => {
    const hold = holds.find(({ fact }) => fact === start);
    if (!hold) return;
    calls.set(call, hold);
    const working = [...calls].filter((each) => each[1].pool === hold.pool && isAtWork(each));
    world.require(
      working.length <= size,
      guarantee,
      () => `These are at work: ${working.map(([each]) => nameOf(each))}`,
    );
  });
};

export const poolQueues: Checker = (scene) => {
  const { world, program, ledger } = scene;
  if (!program.pool) return;
  const { waits, holds } = new PoolUse(scene);

  /** The longest that a slot was free while this one waited. */
  function idleMs({ fact: { time: from }, until, pool }: Stay): number {
    const taken = holds.filter((each) => each.pool === pool).map((each) => [each.fact.time, each.until + each.graceMs]);
    const moments = [from, ...taken.flat().filter((time) => time > from && time < until), until].sort((a, b) => a - b);
    // A slot that changes hands has not been idle.
    const isFull = (time: number) => taken.filter(([a, b]) => a <= time && time < b).length >= program.pool.size;
    return Math.max(...moments.slice(0, -1).map((time, index) => (isFull(time) ? 0 : moments[index + 1] - time)));
  }

  function checkPromptly(waiter: Stay): void {
    const idle = idleMs(waiter);
    world.require(
      idle < PROMPT_MS,
      "a freed slot is handed on without a sweep",
      () => `${placeOf(waiter)} waits ${idle} ms beside a free slot, from entry ${waiter.fact.seq}`,
    );
    if (waiter.until - waiter.fact.time > PROMPT_MS) world.count("handover timed");
    const skewMs = world.counts.skew ? 2 * SKEW_MS : 0;
    const ahead = waits.find(
      ({ pool, isGranted, fact, until }) =>
        pool === waiter.pool &&
        isGranted &&
        fact.time > waiter.fact.time + ARRIVAL_MS + skewMs &&
        until < waiter.until - TAKING_MS,
    );
    world.require(!ahead, "no waiter starves", () => `${placeOf(ahead as Stay)} overtakes ${placeOf(waiter)}`);
  }

  return async () => {
    for (const waiter of waits) {
      world.require(waiter.until < Infinity, "no waiter starves", () => `${placeOf(waiter)} still waits`);
      if (!waiter.isGranted) world.count("waiter withdrawn");
      if (isPrompt(world) && waiter.until < Infinity) checkPromptly(waiter);
    }
    for (const { graceMs } of holds) if (graceMs > 0) world.count(`slot held for ${graceMs} ms more`);
    for (const box of [...ledger.boxes].filter(isPool)) {
      // The row of a waiter that has gone may land once the pool is idle. It holds no slot, and the pool's next use drops it.
      const rows = await ledger.store.boxes.first(box, isCalm(world, "outage") ? "" : HOLDERS, 10);
      world.require(rows.length === 0, "no slot leaks", () => `The pool is left with ${rows.map(({ body }) => body)}`);
    }
  };
};
