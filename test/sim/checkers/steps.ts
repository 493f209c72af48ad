/** What handlers saw, against what the store held at that moment. */
import { LIMITS } from "../../../shared/graph/limits.ts";
import type { Life, Stored } from "../ledger.ts";
import type { Group } from "../program.ts";
import type { Checker, Scene } from "../scene.ts";
import type { Call } from "../user-code.ts";
import { baseName } from "../versions.ts";

type Start = Extract<Stored, { t: "start" }>;

const nameOf = ({ ctx }: Call): string => `${ctx.runId} ${ctx.node} step ${ctx.step} attempt ${ctx.attempt}`;
const isOf =
  ({ ctx }: Call) =>
  (fact: { step: number; attempt: number }): boolean =>
    fact.step === ctx.step && fact.attempt === ctx.attempt;
const startOf = (life: Life, call: Call): Start | undefined => life.all("start", isOf(call)).at(-1);

/** Hears of each call whose start is stored, with the run's earlier calls. */
function onCall(
  { world, ledger }: Scene,
  check: (call: Call, life: Life, start: Start, earlier: Call[]) => void,
): void {
  const calls = new Map<Life, Call[]>();
  world.on("call", (call: Call) => {
    const life = ledger.keyed(call.ctx.idempotencyKey);
    const start = life && startOf(life, call);
    if (!life || !start) return;
    const earlier = calls.get(life) ?? [];
    check(call, life, start, earlier);
    calls.set(life, [...earlier, call]);
  });
}

export const storedSteps: Checker = (scene) => {
  const { world, ledger } = scene;
  const guarantee = "a stored step never runs again";
  const notStored = (life: Life, { t, step }: Start): void =>
    world.require(
      life.all("done", (done) => done.step === step).length === 0,
      guarantee,
      () => `${life.runId}: ${t} of stored step ${step}`,
    );
  world.on("start", notStored).on("done", notStored);
  world.on("call", (call: Call) => {
    const life = ledger.keyed(call.ctx.idempotencyKey);
    const isStored = life && startOf(life, call)?.node === call.ctx.node;
    world.require(isStored, guarantee, () => `${nameOf(call)} runs, and its start is not stored`);
  });
  onCall(scene, (call, life, _, earlier) => {
    world.require(!earlier.some(({ ctx }) => isOf(call)(ctx)), guarantee, () => `${nameOf(call)} runs twice`);
    if (life.all("done", ({ step }) => step === call.ctx.step).length === 0) return;
    // An attempt that was given up for lost may still be on its way to a function. Nothing can call that back.
    world.count("lost attempt began late");
    world.require(life.all("fault", isOf(call))[0]?.lost, guarantee, () => `${nameOf(call)} runs after it was stored`);
  });
};

export const idempotencyKeys: Checker = ({ world, ledger }) => {
  const places = new Map<string, string>();
  const keys = new Map<string, string>();
  world.on("call", (call: Call) => {
    const { idempotencyKey: key, runId, step } = call.ctx;
    const life = ledger.keyed(key);
    const place = `${runId} ${life && ledger.lives.indexOf(life)} ${step}`;
    const holds = life?.runId === runId && (places.get(key) ?? place) === place && (keys.get(place) ?? key) === key;
    world.require(holds, "idempotency keys are stable and unique", () => `${nameOf(call)} has the key ${key}`);
    places.set(key, place);
    keys.set(place, key);
  });
};

export const attempts: Checker = (scene) => {
  const { world } = scene;
  onCall(scene, (call, life, start, earlier) => {
    const redriven = life.all("redrive", ({ seq }) => seq < start.seq).at(-1)?.seq ?? 0;
    const before = earlier.filter(
      (other) =>
        other.ctx.step === start.step &&
        other.ctx.attempt < start.attempt &&
        (startOf(life, other)?.seq ?? 0) > redriven,
    );
    const { retry, atMostOnce } = call.step;
    const most = retry?.attempts ?? LIMITS.crashes;
    world.require(before.length < most, "attempts are capped", () => `${nameOf(call)} is past its ${most} attempts`);
    const mayHaveActed = atMostOnce && before.some(({ outcome }) => outcome !== "threw");
    world.require(!mayHaveActed, "atMostOnce", () => `${nameOf(call)} follows an attempt that may have had its effect`);
  });
};

export const concurrency: Checker = (scene) => {
  const { world, program } = scene;
  onCall(scene, (call, life, start, earlier) => {
    const isWanted = ({ c, step, attempt, seq }: Start): boolean =>
      !life.facts.some(
        (fact) =>
          fact.seq > seq &&
          (fact.t === "end" ||
            fact.t === "undo" ||
            ("step" in fact && fact.step === step && fact.attempt === attempt) ||
            (fact.t === "go" && (fact.c === "" || c.startsWith(`${fact.c}/`)))),
      );
    if (!start.c.includes("[")) return;
    const working = [...earlier, call].filter(({ outcome }) => !outcome).map((each) => startOf(life, each) as Start);
    const paths = working.filter(isWanted).map(({ c }) => c);
    for (const { 1: name, index } of start.c.matchAll(/(\w+)\[/g)) {
      const prefix = start.c.slice(0, index + name.length + 1);
      const branches = new Set(
        paths.filter((c) => c.startsWith(prefix)).map((c) => Number.parseInt(c.slice(prefix.length), 10)),
      );
      const most = (program.nodes.get(baseName(name)) as Group).concurrency as number;
      world.require(
        branches.size <= most,
        "concurrency is capped",
        () => `${branches.size} branches of ${prefix}] run at once`,
      );
    }
  });
};

export const shapes: Checker = (scene) => {
  const { world } = scene;
  onCall(scene, (call, life, start) => {
    const shape = life.all("adopt", ({ seq }) => seq <= start.seq).at(-1)?.to ?? life.all("begin")[0].shape;
    const fits = (life.origin.submitted || call.shape === shape) && (call.state.migrated ?? 0) <= 1;
    world.require(fits, "a step runs on the run's graph", () => `${nameOf(call)} runs the ${call.version} version`);
  });
};

/** The faults that may cost an attempt, or hold back a cancel. */
const HARMFUL = ["crashBefore", "crashAfter", "error", "lostReply", "lateWrite", "slow", "stall", "falseRetry"];

export const calm: Checker = (scene) => {
  const { world, ledger } = scene;
  const isCalm = (): boolean => ![...HARMFUL, "killed by a node", "deployed"].some((cause) => world.counts[cause]);
  world.on("fault", (life: Life, { lost, step }: Extract<Stored, { t: "fault" }>) => {
    const isExplained = !lost || !isCalm() || life.all("redrive").length > 0 || life.inherited.length > 0;
    world.require(isExplained, "no attempt is lost without a cause", () => `${life.runId} lost step ${step}`);
  });
  world.on("worked", (call: Call) => {
    const life = ledger.keyed(call.ctx.idempotencyKey) as Life;
    const began = startOf(life, call)?.seq ?? Infinity;
    const stop = life.facts.find(({ t, seq }) => (t === "end" || t === "undo") && seq > began);
    const isLate = stop && isCalm() && !world.counts.throttle && world.now - stop.time > 2000 && call.step.ms > 6000;
    world.require(
      !isLate || call.ctx.signal.aborted,
      "a cancel reaches running nodes",
      () => `${nameOf(call)} was not told`,
    );
  });
};
