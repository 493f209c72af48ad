/** Joins what handlers saw to what was stored. */
import type { Life, Of } from "../life.ts";
import type { Scene } from "../scene.ts";
import type { Call } from "../user-code.ts";
import type { World } from "../world.ts";

export const nameOf = ({ ctx }: Call): string => `${ctx.runId} ${ctx.node} step ${ctx.step} attempt ${ctx.attempt}`;

export const isOf =
  ({ ctx }: Call) =>
  (fact: { step: number; attempt: number }): boolean =>
    fact.step === ctx.step && fact.attempt === ctx.attempt;

export const startOf = (life: Life, call: Call): Of<"start"> | undefined => life.all("start", isOf(call)).at(-1);

/** Hears of each call whose start is stored, with the run's earlier calls. Returns what gives a run's calls so far. */
export function onCall(
  { world, ledger }: Scene,
  check?: (call: Call, life: Life, start: Of<"start">, earlier: Call[]) => void,
): (life: Life) => Call[] {
  const calls = new Map<Life, Call[]>();
  const callsOf = (life: Life): Call[] => calls.get(life) ?? [];
  world.on("call", (call: Call) => {
    const life = ledger.keyed(call.ctx.idempotencyKey);
    const start = life && startOf(life, call);
    if (!life || !start) return;
    check?.(call, life, start, callsOf(life));
    calls.set(life, [...callsOf(life), call]);
  });
  return callsOf;
}

/** What may cost an attempt, or hold back a cancel. */
const HARMFUL = [
  ...["crashBefore", "crashAfter", "error", "lostReply", "lateWrite", "slow", "stall"],
  ...["nodeDies", "dispatcherDies", "forgery", "killed by a node", "deployed"],
];

/** Whether nothing of that kind has happened, nor any of `others`. */
export const isCalm = (world: World, ...others: string[]): boolean => isFreeOf(world, ...HARMFUL, ...others);

/** For a letter, its wake and a cold start, and well under the time between sweeps. */
export const PROMPT_MS = 5000;

/** Whether, besides, every wake has come at once. Nothing then has a reason to wait for a sweep. */
export const isPrompt = (world: World): boolean => isCalm(world, "lostWake", "lateWake", "throttled", "outage");

export const isFreeOf = ({ counts }: World, ...causes: string[]): boolean => !causes.some((cause) => counts[cause]);
