/** The fold of a run's claims on pools. A claim ends exactly once, and the outbox then frees its slot. */
import type { FreedClaim } from "../model/across-runs.ts";
import type { Fact } from "../model/facts.ts";
import { RevertLog } from "../model/revert-log.ts";
import type { Run } from "../model/run.ts";
import { isCurrent, ORPHANS_MS, STOP_MS } from "../model/status.ts";

/** A freed claim is remembered for at least this long, and this many entries. */
const KEPT = { ms: 10_000, entries: 50 };

export const free = (log: RevertLog, run: Run, freed: FreedClaim): void =>
  log.push(run.ledgers.freed, run.seq + 1, freed);

/** Follows the attempt of a cursor that has a slot. */
export function foldHeld(log: RevertLog, run: Run, fact: Fact, at: number): void {
  const { claims } = run.ledgers;
  if (fact.t === "ticket") {
    const held = claims.get(fact.of);
    if (held) log.set(claims, fact.of, { ...held, ticket: fact.key });
  }
  if (!("attempt" in fact)) return;
  const { c: cursor, step, attempt } = fact;
  const held = claims.get(cursor);
  if (held && !held.attempt && fact.t === "start")
    log.set(claims, cursor, { ...held, attempt: { cursor, step, attempt } });
  if (held?.attempt?.step !== step || fact.t === "start") return;
  log.set(claims, cursor, undefined);
  const graceMs = fact.t === "fault" ? (fact.lost && ORPHANS_MS) || (fact.runsOn && STOP_MS) : undefined;
  free(log, run, { claim: held.claim, at, notBefore: graceMs && at + graceMs });
}

/** At the end of an entry: ends the claims whose attempt did not start, or has been left behind. */
export function endStrayClaims(run: Run, at: number): void {
  const { claims, freed } = run.ledgers;
  for (const [cursor, { claim, attempt, ticket }] of claims) {
    if (attempt && isCurrent(run, attempt)) continue;
    claims.delete(cursor);
    free(new RevertLog(), run, { claim, at, notBefore: attempt && at + STOP_MS, ticket });
  }
  for (const [seq, [first]] of freed) {
    if (run.seq - seq < KEPT.entries || at - (first?.at ?? 0) < KEPT.ms) break;
    freed.delete(seq);
  }
}
