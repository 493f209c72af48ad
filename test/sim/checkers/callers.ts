/** What callers were told, against what was stored. */
import type { RunView } from "../../../shared/run/model/public-types.ts";
import type { Life, Of } from "../life.ts";
import { FORCER } from "../operators.ts";
import type { Told } from "../requests.ts";
import type { Checker } from "../scene.ts";

export const KEPT = "an acknowledged request is never lost";

/** Whether a run may be blocked, or would be on the version that a request met. */
const mayNotFit = (life: Life, { version }: Told): boolean =>
  ["blocking", "removed"].includes(version) ||
  life.all("block").length > 0 ||
  (life.naming.version === "migrating" && version !== "migrating");

export const starts: Checker = ({ world, ledger }) => {
  world.on("told start", (runId: string, { refusal }: Told) => {
    world.require(!refusal && ledger.latest(runId), KEPT, () => `The start of ${runId} is not stored: ${refusal}`);
  });
  world.on("begin", (life: Life) => {
    const others = ledger.lives.filter((other) => other !== life);
    const isTwin = others.some(
      (other) => other.origin.key === life.origin.key || (other.runId === life.runId && !other.erased),
    );
    world.require(!isTwin, "a run starts once", () => `${life.runId} begins again`);
  });
};

export const views: Checker = ({ world }) => {
  world.on("told run", (life: Life, askedAtSeq: number, run: RunView | undefined) => {
    if (life.erased) return;
    const stepsAt = (seq: number): number =>
      Math.max(life.all("begin")[0].steps, ...life.all("start", (start) => start.seq <= seq).map(({ step }) => step));
    const asked = life.all("wait").map(({ wait }) => "id" in wait && wait.id);
    const isStored = run && run.steps <= stepsAt(life.seq) && run.interrupts.every(({ id }) => asked.includes(id));
    const isFresh = run && run.steps >= stepsAt(askedAtSeq);
    world.require(
      isStored && isFresh,
      "a read shows what is stored",
      () => `${life.runId} reads as ${JSON.stringify(run)}`,
    );
  });
};

export const cancels: Checker = ({ world, ledger, program }) => {
  world.on("told cancel", (life: Life, force: boolean, told: Told<RunView>) => {
    const { value, refusal } = told;
    if (life.erased && (refusal || ledger.latest(life.runId) !== life)) return;
    if (refusal === "incompatible_graph" && program.undo && !force && mayNotFit(life, told))
      return world.count("cancel refused");
    const isStored =
      value?.status === "running" || value?.status === "blocked"
        ? life.undoing
        : life.all("end", ({ ending }) => ending.status === value?.status).length > 0;
    world.require(
      isStored,
      KEPT,
      () => `The cancel of ${life.runId} got ${refusal ?? value?.status}, which is not stored`,
    );
  });
  world.on("start", (life: Life, { node }: Of<"start">) => {
    const mayStart = !life.ending && life.undoing === (node === "undo");
    world.require(mayStart, "nothing starts after the end", () => `${life.runId} starts ${node}`);
  });
  world.on("end", (life: Life, { ending: { status, by } }: Of<"end">) => {
    world.require(!life.ending, "nothing starts after the end", () => `${life.runId} ends twice`);
    const skipsUndo = program.undo && !life.undoing && status !== "completed" && by?.id !== FORCER;
    world.require(!skipsUndo, "only force skips the undo path", () => `${life.runId} is ${status} with no undo`);
  });
  world.on("undo", (life: Life) => {
    const isBlocked = life.facts.findLast(({ t }) => t === "block" || t === "adopt")?.t === "block";
    world.require(!isBlocked, KEPT, () => `${life.runId} takes a cancel whose undo path cannot run`);
  });
  world.on("erase", (life: Life) => world.require(life.ending, KEPT, () => `${life.runId} is erased while it is live`));
};

export const redrives: Checker = ({ world }) => {
  world.on("redrive", (life: Life) => {
    world.require(life.ending && life.isRedrivable, "nothing starts after the end", () => `${life.runId} is redriven`);
    if (life.undoing) world.count("undo redriven");
  });
  world.on("told redrive", (life: Life, end: Of<"end">, told: Told) => {
    const isStored = life.all("redrive", ({ seq }) => seq > end.seq).length > 0;
    // `keys` checks the grounds for the second.
    const isRefused = told.refusal === "incompatible_graph" ? mayNotFit(life, told) : told.refusal === "key_in_use";
    const isTrue = isStored || life.erased || isRefused;
    world.require(isTrue, KEPT, () => `The redrive of ${life.runId} got ${told.refusal}, and is not stored`);
  });
};
