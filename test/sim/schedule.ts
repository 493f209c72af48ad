/** One schedule: a program, a shape, a mix of faults and some deploys, all from one seed. */
import { memoryStore } from "../../shared/adapters/memory/store.ts";
import type { Store } from "../../shared/engine/ports/store.ts";
import type { InterruptWait } from "../../shared/run/model/run.ts";
import { answerInterrupts } from "./answerers.ts";
import { CHECKERS } from "./checkers/index.ts";
import { dueRuns } from "./checkers/settling.ts";
import { Cloud } from "./cloud.ts";
import type { Release } from "./deployment.ts";
import { account } from "./lambda.ts";
import { Ledger } from "./ledger.ts";
import type { Life } from "./life.ts";
import { Local } from "./local.ts";
import type { Version } from "./names.ts";
import { operate } from "./operators.ts";
import { generateProgram } from "./program.ts";
import { callBack } from "./providers.ts";
import type { Scene } from "./scene.ts";
import { sendSignals } from "./senders.ts";
import { install } from "./user-code.ts";
import { type Releases, releasesOf } from "./versions.ts";
import { castVotes } from "./voters.ts";
import { FAULTS, OUTAGE_MS, type Violation, World } from "./world.ts";

export interface ScheduleOptions {
  readonly trace?: (line: string) => void;
  /** Breaks the store under the engine, to show that the checkers notice. */
  readonly sabotage?: (store: Store) => Store;
  /** A batch skips the seeds whose program does not have this. */
  readonly only?: string;
}

export interface Outcome {
  readonly seed: number;
  readonly violations: readonly Violation[];
  readonly counts: Readonly<Record<string, number>>;
}

/** Compiling costs more than a schedule, so neighbouring seeds share a program. */
export const SEEDS_PER_PROGRAM = 8;
/** After the last fault: far beyond every timer, lease and backoff. */
const SETTLE_MS = 4 * 60 * 60_000;
/** For the sweeper's second look at open approvals after a deploy. */
const REVIEW_MS = 24 * 60_000;

let compiled: { number: number; releases: Releases } | undefined;

export const programOf = (seed: number): number => Math.floor(seed / SEEDS_PER_PROGRAM);

function releasesFor(seed: number): Releases {
  const number = programOf(seed);
  if (compiled?.number !== number) compiled = { number, releases: releasesOf(generateProgram(number)) };
  return compiled.releases;
}

/** Each schedule has only some of the faults: with all at once, the common ones would hide the rare. */
function chooseFaults(world: World): void {
  const { chance, pick } = world.dice;
  const share = pick([0.15, 0.4, 0.4, 0.8]);
  const strength = pick([0.3, 1, 1, 2]);
  for (const [fault, rate] of Object.entries(FAULTS))
    if (chance(share)) world.rates[fault] = Math.min(0.8, rate * strength);
  world.on("call", () => {
    if (!world.counts.outage && world.strikes("outage")) world.storeBackAt = world.now + OUTAGE_MS;
  });
}

function planDeploys({ world, deployment, app, program }: Scene, faultyMs: number): void {
  const { chance, pick, span, between } = world.dice;
  const retentionMs = chance(program.generations > 1 ? 0.25 : 0.1) ? pick([1000, 100_000]) : undefined;
  const release =
    (version: Version): Release =>
    (process) => ({ ...install(world, process, app(version)), retentionMs });
  deployment.deploy(release("first"), 0);
  const hasApprovers = [...program.nodes.values()].some((node) => "namesApprovers" in node && node.namesApprovers);
  if (!chance(hasApprovers ? 0.5 : 0.25)) return;
  // A graph has one history, so a schedule has either the migration with a state function or those that only rename.
  const newer: Version[] = chance(0.4) ? ["migrating"] : ["shifted", "swapped"];
  const fitting: Version[] = ["first", "compatible", ...newer];
  const versions = Array.from({ length: between(1, 3) }, () =>
    pick<Version>([...fitting, ...newer, "compatible", "blocking", "removed"]),
  );
  const deploy = (version: Version): void => {
    world.count("deployed");
    world.note("deploy", version);
    world.emit("deploy", version);
    if (newer.includes(version)) world.count("renamed");
    deployment.deploy(release(version), pick([200, 20_000]));
  };
  const last = versions.includes("migrating") ? "migrating" : pick(fitting);
  const lastAt = world.now + faultyMs;
  // A deploy is most telling just as a run moves.
  const waiting = versions.splice(between(0, versions.length));
  for (const moment of ["wait", "open", "readdress"])
    world.on(moment, () => {
      if (waiting.length > 0 && world.now + 1000 < lastAt && chance(0.3))
        world.spawn(span(1000), deploy.bind(null, waiting.pop()));
    });
  for (const version of versions) world.spawn(span(faultyMs), () => deploy(version));
  world.spawn(faultyMs, () => deploy(last));
}

const namesApprovers = ({ positions }: Life): boolean =>
  positions.within("").some(({ wait }) => (wait?.wait as InterruptWait | undefined)?.approvers);

export async function runSchedule(
  seed: number,
  { trace, sabotage = (store) => store }: ScheduleOptions = {},
): Promise<Outcome> {
  const world = new World(seed, trace);
  const { chance, pick, between } = world.dice;
  const releases = releasesFor(seed);
  const ledger = new Ledger(world, releases, sabotage(memoryStore()));
  const { pool, generations, keyed } = releases.program;
  const runsMeet = pool !== undefined || generations > 1 || keyed;
  // Only with no faults at all can a checker tell that one run's news has reached another too slowly.
  if (!(runsMeet && chance(0.25))) {
    chooseFaults(world);
    // Runs seldom race for one row unless every call takes a while.
    if (runsMeet && chance(0.5)) {
      world.latencyMs = [1, 200];
      world.count("slow");
    }
  }
  world.note("setup", "faults", () => world.rates);
  for (const block of releases.program.blocks) world.note("setup", "block", () => block);
  const isLocal = chance(0.2);
  world.count(isLocal ? "local" : "cloud");
  const deployment = isLocal
    ? new Local(world, ledger.store, between(1, 2))
    : new Cloud(
        world,
        ledger.store,
        pick([105_000, 900_000]),
        account(pick([4, 100, 100])),
        chance(0.85),
        pick([300, 100_000]),
      );
  const scene: Scene = { ...releases, world, ledger, deployment, ignored: new Set() };
  const finalChecks = CHECKERS.map((checker) => checker(scene));
  const faultyMs = pick([20_000, 120_000, 600_000]);
  planDeploys(scene, faultyMs);
  operate(scene, pick(keyed || (pool && generations === 1) ? [2, 3, 4, 6] : [1, 1, 1, 2]));
  answerInterrupts(scene);
  castVotes(scene);
  sendSignals(scene);
  callBack(scene);

  const healedAt = world.now + faultyMs;
  world.clock.after(faultyMs, () => {
    world.rates = {};
  });
  // Only the sweeper brings a deploy's approvers to a run that waits for the old ones.
  let reviewedAt = 0;
  world.on("deploy", () => {
    reviewedAt = world.now + REVIEW_MS;
  });
  while (world.violations.length === 0 && world.now < healedAt + SETTLE_MS) {
    await world.runUntil(world.now + 30_000);
    const isReviewed = world.now > reviewedAt || !ledger.lives.some(namesApprovers);
    if (isReviewed && world.busy === 0 && (await dueRuns(scene)).length === 0) break;
  }
  for (const check of finalChecks) {
    if (world.violations.length > 0) break;
    await Promise.resolve(check?.()).catch((error) => world.require(false, "a run stays readable", () => error.stack));
  }
  return { seed, violations: world.violations, counts: world.counts };
}
