import { describe, expect, test } from "vitest";
import { describeFailure, runBatch } from "./batch.ts";
import { meetingsOf } from "./program.ts";
import { programOf, runSchedule } from "./schedule.ts";
import { FAULTS } from "./world.ts";

const facts = (types) => types.split(" ").map((type) => `fact ${type}`);

/** A change that stops the schedules from reaching one of these must not pass unseen. */
const REACHED = [
  ...Object.keys(FAULTS),
  ...facts("answer expire wake signal link notified unnotified renew split close fault defer"),
  ...facts("undo redrive adopt block erase noop readdress ticket void drop vote secret"),
  ...["detached result stored", "detached attempt deferred", "detached attempt lost", "takeover timed", "timers"],
  ...["step_limit", "visit_limit", "time_limit"].flatMap((code) => [`failed by ${code}`, `a subgraph's own ${code}`]),
  ...["failed by stopped", "caught stopped", "failed by conflicting_update", "several outcomes unknown"],
  ...["cut off for an error route", "cut off for the undo path", "undo redriven", "cancel refused"],
  ...["already_settled", "link_spent", "forbidden", "unknown_state_field", "with a patch"].map(
    (how) => `answer ${how}`,
  ),
  ...["signal taken by its branch", "signal taken by any branch", "signal ambiguous_signal", "signal already_settled"],
  ...[
    "signal came too late",
    "signal kept for a redrive",
    "swap rolled back",
    "result kept through an outage",
    "reminder",
  ],
  ...["cloud", "local", "triggered", "submitted", "forked", "id used again", "snapshot", "killed by a node"],
  ...["ended completed", "ended failed", "ended cancelled", "left in the inbox", "warm session compared"],
  ...["in a map", "in a parallel", "by several", "inside a race", "after a branch failed"].map(
    (how) => `race won ${how}`,
  ),
  ...["approval", "signal", "sleep", "retry"].map((kind) => `loser's ${kind} closed`),
  ...["race tied", "race decided late", "detached loser stopped", "loser's replace dropped"],
  ...["cut off for the node after a race", "signal given back by a loser", "signal dropped"],
  ...["failed by", "caught", "out of a race by"].map((how) => `${how} need_unreachable`),
  ...["accepted", "repeated", "already_settled", "link_spent", "forbidden"].map((how) => `vote ${how}`),
  ...["true", "false", "timed out with votes", "decided by a deploy"].map((how) => `quorum ${how}`),
  ...["changed vote refused", "voter left out of a notice"],
  ...["taken", "taken in a map", "came early", "repeated after the end", "URL given again", "looked at"].map(
    (how) => `callback ${how}`,
  ),
  ...["link_spent", "unknown_link", "invalid_signal"].map((code) => `callback ${code}`),
  ...["started", "completed", "completed in a branch", "left to itself", "lost a race", "refused"].map(
    (how) => `child ${how}`,
  ),
  ...["asked for again", "cancelled by its parent", "cancelled before it began"].map((how) => `child ${how}`),
  ...["failed by", "caught", "out of a race by"].map((how) => `${how} child_failed`),
  ...["grandchild started", "heard from an erased child", "parent went on from a redriven child"],
  ...["failed parent left a child", "erased parent left a child"],
  ...["pool shared by runs", "raised size used", "handover timed", "waiter withdrawn", "loser's pool closed"],
  ...[3000, 10_000].map((ms) => `slot held for ${ms} ms more`),
  ...["start", "fork", "redrive"].flatMap((how) => [`key taken over by a ${how}`, `key refused to a ${how}`]),
];

test("every guarantee holds in 2,000 schedules", { timeout: 600_000 }, async () => {
  const { failures, coverage } = await runBatch(0, 2000);
  expect(failures.map(describeFailure), "Replay one with: npm run sim -- --seed N").toEqual([]);
  expect(REACHED.filter((name) => !coverage[name])).toEqual([]);
});

test("a seed replays exactly, whatever ran before it", async () => {
  const traceOf = async (seed) => {
    const lines = [];
    await runSchedule(seed, { trace: (line) => lines.push(line) });
    return lines.join("\n");
  };
  const seeds = Array.from({ length: 20 }, (_, index) => index * 3);
  const traces = new Map();
  for (const seed of seeds) traces.set(seed, await traceOf(seed));
  for (const seed of seeds.toReversed()) expect(await traceOf(seed)).toBe(traces.get(seed));
  expect(new Set(traces.values()).size).toBe(seeds.length);
});

const withLogs = (store, logs) => ({ ...store, logs: { ...store.logs, ...logs } });

/** Stores each entry with every `key` in it changed. */
const rewriting = (key, change) => (store) =>
  withLogs(store, {
    append(log, slot) {
      if (slot.body.startsWith("@")) return store.logs.append(log, slot);
      const body = JSON.stringify(JSON.parse(slot.body), (name, value) => (name === key ? change(value) : value));
      return store.logs.append(log, { ...slot, body });
    },
  });

const without = (type) => rewriting("facts", (facts) => facts.map((fact) => (fact.t === type ? { t: "noop" } : fact)));

const withBoxes = (store, boxes) => ({ ...store, boxes: { ...store.boxes, ...boxes } });
const losing = (prefix) => (store) =>
  withBoxes(store, { put: async (box, row) => row.key.startsWith(prefix) || store.boxes.put(box, row) });

const SABOTAGE = {
  "the letters": losing("letter-"),
  "the rows of waiters": losing("waiter-"),
  "the condition on a pool's row": (store) =>
    withBoxes(store, {
      swap: async (box, key, _, after) => store.boxes.swap(box, key, (await store.boxes.get(box, key))?.body, after),
    }),
  "the claims on keys": (store) => ({ ...store, records: { ...store.records, swap: async () => true } }),
  "the votes": without("vote"),
  "the failures of a race's branches": without("drop"),
  "a run's secret": rewriting("secret", () => "another secret"),
  "the steps that were cut off": rewriting("cutOff", () => []),
  "the renames of a migration": rewriting("facts", (facts) =>
    facts.map((fact) => (fact.t === "adopt" ? { ...fact, tree: undefined } : fact)),
  ),
  "the erasing of attempts": (store) => ({ ...store, attempts: { ...store.attempts, erase: async () => {} } }),
  // A claim lasts until it is read, since a dispatcher that sees none seldom detaches the attempt.
  "the claims of node functions": (store) => ({
    ...store,
    attempts: {
      ...store.attempts,
      async get(runId, key) {
        const item = await store.attempts.get(runId, key);
        if (item && !item.isFinal) await store.attempts.erase(runId);
        return item;
      },
    },
  }),
  "the write condition": (store) =>
    withLogs(store, { append: (log, slot) => store.logs.overwrite(log, slot).then(() => true) }),
  // The head is still made, so lists and settling work. It only no longer makes the run due.
  "the head marking": (store) => ({
    ...store,
    heads: { ...store.heads, mark: (head) => store.heads.mark({ ...head, dueAt: undefined }) },
  }),
  // A writer that finds its slot taken reads that one slot, and can no longer tell that it is its own.
  "the writer id": (store) =>
    withLogs(store, {
      async read(log, from, limit) {
        const page = await store.logs.read(log, from, limit);
        return limit === 1 ? { ...page, slots: page.slots.map((slot) => ({ ...slot, writer: "" })) } : page;
      },
    }),
};

describe("the checkers notice a store without", () => {
  test.each([
    ["the write condition", "one answer wins"],
    ["the write condition", "a stored step never runs again"],
    ["the erasing of attempts", "an erased run leaves nothing"],
    ["the claims of node functions", "a detached attempt outlives its dispatcher"],
    ["the head marking", "no run is stranded"],
    ["the writer id", "no attempt is lost without a cause"],
    ["the steps that were cut off", "every effect is stored or cut off"],
    ["the votes", "each approver counts once"],
    ["the failures of a race's branches", "a race's losers are stopped"],
    ["a run's secret", "a callback counts once, for its own wait"],
    ["the renames of a migration", "a run goes on at the same node"],
    ["the letters", "a child's ending reaches its parent", "children"],
    ["the rows of waiters", "no waiter starves", "pools"],
    ["the condition on a pool's row", "a pool is never over its size", "pools"],
    ["the claims on keys", "a key has one unfinished run", "keys"],
  ])("%s: %s", async (part, guarantee, only) => {
    const isTried = (seed) => !only || meetingsOf(programOf(seed))[only];
    const breaks = async (seed, sabotage) =>
      (await runSchedule(seed, { sabotage })).violations.some((violation) => violation.guarantee === guarantee);
    let seed = 0;
    while (seed < 1000 && !(isTried(seed) && (await breaks(seed, SABOTAGE[part])))) seed++;
    expect(seed).toBeLessThan(1000);
    expect(await breaks(seed)).toBe(false);
  });
});
