/** What the timeline says of a step or an event. */
import { yesesIn } from "../../../../functions/api/approval/votes.ts";
import type { RunEvent, RunStatus } from "../../../../shared/run/model/public-types.ts";
import { actor, eventText } from "../../../event-text.ts";
import { duration } from "../format.ts";
import { isWinner, raceText, wonText } from "./races.ts";
import { isStep, type Row, type Step, statusOfStep } from "./steps.ts";

/** The votes decide a quorum, so it is not said to be answered by whoever voted last. */
export function textOf(event: RunEvent, step?: Step): string {
  if (event.type === "voted")
    return `${event.by.id} voted ${event.value ? "yes" : "no"}${actor({ via: event.by.via })}`;
  if (event.type === "resumed" && step?.asking?.quorum) return `${event.value ? "Approved" : "Declined"} by the votes`;
  // Whoever is named sent it, and did not drop it.
  if (event.type === "signal_received" && event.dropped)
    return `${eventText({ ...event, dropped: undefined })}, and dropped`;
  return eventText(event);
}

function votesText({ asking }: Step): string | undefined {
  if (!asking?.quorum) return undefined;
  const yeses = yesesIn(asking);
  const noes = (asking.votes?.length ?? 0) - yeses;
  return `${yeses} of ${asking.quorum} yes${noes > 0 ? `, ${noes} no` : ""}`;
}

export function poolText({ pool }: Step): string | undefined {
  if (pool?.since) return `needs a slot in the pool ${pool.name}`;
  return pool && `waited ${duration(pool.waitedMs)} for the pool ${pool.name}`;
}

/** Whether an error route has taken its failure. */
export const isHandled = (step: Step | undefined): boolean =>
  step?.status === "failed" && (step.events.at(-1)?.type === "edge_selected" || isHandled(step.parent));

export function tagsOf(step: Step): string[] {
  return [
    step.step === undefined && "not started",
    step.attempts > 1 && `${step.attempts} tries`,
    isHandled(step) && "handled",
    votesText(step),
    raceText(step.spec, step),
    isWinner(step) && "won",
  ].filter((tag) => typeof tag === "string");
}

/** The ids of one run's children differ only at the end. */
const childText = ({ child }: Step): string | undefined => child && `…${child.slice(-8)}`;

export function noteOf(step: Step): string {
  const notes = [step.path, wonText(step), poolText(step), childText(step), step.isCarried && "from before the fork"];
  return notes.filter(Boolean).join(", ") || Object.keys(step.patch ?? {}).join(", ");
}

/** A filter finds a row by what it shows, or by its child's whole id. `search` is in lower case. */
export function matches(row: Row, run: RunStatus, search: string): boolean {
  if (!isStep(row)) return textOf(row.events[0]).toLowerCase().includes(search);
  const words = [
    row.node,
    noteOf(row),
    row.child ?? "",
    statusOfStep(run, row),
    ...tagsOf(row),
    row.attempts > 1 ? "retried" : "",
  ];
  return String(row.step) === search || words.some((text) => text.toLowerCase().includes(search));
}
