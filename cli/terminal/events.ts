import type { ChunkEvent, RunEvent } from "../../shared/run/model/public-types.ts";
import { duration, number } from "../amounts.ts";
import { thrownText } from "../error-text.ts";
import { actor, sentenceOf } from "../event-text.ts";
import { placeOf, questionIn, whereOf } from "./run.ts";
import { brief, dim, styled, type Text } from "./text.ts";

/** Their sentences say no more than a line shows anyway. */
const PLAIN = /^(run_|node_(started|failed)|resumed|notice_)/;

const branchesText = (size: number): string => (size === 1 ? "1 branch" : `${number(size)} branches`);

function wordsOf(event: RunEvent): string {
  const data: Record<string, unknown> = { ...event };
  const given = event.type === "voted" ? [] : ["input", "value", "patch", "limits"].map((key) => data[key]);
  return [
    event.type === "edge_selected" ? placeOf({ ...event, node: event.from }) : "node" in event && placeOf(event),
    event.type === "run_started" && event.graph,
    event.type === "node_started" && `step ${event.step}${event.attempt > 1 ? `  attempt ${event.attempt}` : ""}`,
    event.type === "node_started" && event.branches !== undefined && branchesText(event.branches),
    event.type === "run_started" &&
      event.forkedFrom &&
      `forked from ${event.forkedFrom.runId}, step ${event.forkedFrom.step}`,
    event.type === "interrupted" && questionIn(event.reason),
    !PLAIN.test(event.type) && sentenceOf(event),
    "reminder" in event && `interrupt ${event.interruptId}`,
    "reminder" in event && (event.reminder > 0 ? `reminder ${event.reminder}` : "first notice"),
    event.type === "notice_failed" && event.message,
    ...given.map(brief).filter((text) => text !== "{}" || event.type !== "run_redriven"),
    // These have no node of their own, and a router's or a bound's failure has no other event.
    !("node" in event) && "error" in event && whereOf(event.error),
    "error" in event && event.error?.message,
    "error" in event && event.error && thrownText(event.error),
    "undoError" in event && event.undoError && `undo stopped: ${event.undoError.message}`,
    "by" in event && actor(event.by).trim(),
  ]
    .filter(Boolean)
    .join("  ");
}

export function eventLine(event: RunEvent | ChunkEvent): Text {
  if (event.type === "chunk") {
    return [dim(`${" ".repeat(33)}${"chunk".padEnd(17)}`), `${placeOf(event)}  ${JSON.stringify(event.chunk)}`];
  }
  const { sequence, at, type } = event;
  const words = wordsOf(event);
  const name = styled(/failed|blocked/.test(type) ? "red" : "cyan", words ? type.padEnd(17) : type);
  return [dim(`${String(sequence).padStart(5)}  ${at}  `), name, words];
}

/** For someone who watches a run: only its steps and setbacks. */
export function progressLine(event: RunEvent): Text | undefined {
  switch (event.type) {
    case "node_completed":
      return [
        styled("green", "  ✓ "),
        placeOf(event),
        dim(`  ${duration(event.durationMs)}  ${brief(event.patch)}`.trimEnd()),
      ];
    case "node_failed":
      return [styled("red", "  ✗ "), wordsOf(event)];
    case "retry_scheduled":
    case "child_started":
    case "slot_awaited":
    case "undo_started":
    case "branch_failed":
    case "voted":
    case "timed_out":
      return dim(`  · ${wordsOf(event)}`);
    default:
      return undefined;
  }
}
