/** A run as a person reads it, and what they may want to type next. */

import { isObject, type Json, type JsonObject } from "../../shared/base/json.ts";
import type { ClientRun } from "../../shared/client/index.ts";
import type { RunError } from "../../shared/graph/model/handler.ts";
import { yetToVote } from "../../shared/run/model/names.ts";
import type { InterruptView, RunStatus, RunView } from "../../shared/run/model/public-types.ts";
import { count } from "../amounts.ts";
import { type Awaited, awaitedIn, listed } from "../awaited.ts";
import { type ChildStanding, failedChildOf, mayRedrive, remedyFor } from "../children.ts";
import { cutOffText, thrownText } from "../error-text.ts";
import type { Past } from "../past.ts";
import type { RemoteOptions } from "../remote.ts";
import { sampleAnswer } from "../sample.ts";
import { isLoopback } from "../signing.ts";
import { commandLine } from "./shell.ts";
import { table } from "./table.ts";
import { bold, brief, dim, indent, jsonLines, type Style, shorten, styled, type Text } from "./text.ts";

const COLOURS: Record<RunStatus, Style> = {
  running: "cyan",
  paused: "yellow",
  sleeping: "yellow",
  completed: "green",
  failed: "red",
  cancelled: "dim",
  blocked: "magenta",
};

export const statusText = (status: RunStatus): Text => styled(COLOURS[status] ?? "bold", status);

export const placeOf = ({ node, path }: { node: string; path?: string }): string => (path ? `${path}/${node}` : node);

export const whereOf = ({ node, path }: Partial<RunError> = {}): string | undefined =>
  node === undefined ? undefined : `at ${placeOf({ node, path })}`;

export function questionIn(reason: Json): string {
  const question = isObject(reason) ? reason.question : reason;
  return typeof question === "string" ? shorten(question, 100) : brief(reason);
}

const MOST = { stateLines: 200, lineLength: 1000, questions: 10, choices: 8 };

export function stateLines(title: string, state: JsonObject): Text[] {
  const lines = jsonLines(state).slice(1, -1);
  const shown = lines.slice(0, MOST.stateLines).map((line) => shorten(line, MOST.lineLength));
  const isCut = lines.some((line, index) => line !== shown[index]);
  return ["", bold(title), ...shown, ...(isCut ? [dim("  Shortened. --json prints all of it.")] : [])];
}

function answersTo({ answer }: InterruptView): string[][] {
  const choices = answer?.type === "boolean" ? [true, false] : answer?.enum;
  if (!Array.isArray(choices)) return [answer?.type === "string" ? ["--text", "ANSWER"] : ["--value", "JSON"]];
  return choices
    .slice(0, MOST.choices)
    .map((choice) =>
      typeof choice === "string" && /^[\w .-]+$/.test(choice)
        ? ["--text", choice]
        : ["--value", JSON.stringify(choice)],
    );
}

export function answerCommands(options: RemoteOptions, runId: string, asked: InterruptView): Text[] {
  const approver = yetToVote(asked)?.[0];
  // The id is always named, so that a command copied late cannot settle a later question.
  const target = [runId, "--interrupt", asked.id];
  const identity = approver && isLoopback(new URL(options.url)) ? ["--as", approver] : [];
  return [
    ...answersTo(asked).map((value) => commandLine(options, "resume", ...target, ...value, ...identity)),
    commandLine(options, "link", ...target, ...(approver ? ["--approver", approver] : [])),
  ];
}

const facts = (rows: Record<string, string | undefined>): Text[] =>
  indent(table(Object.entries(rows).flatMap(([name, value]) => (value ? [[dim(name), value]] : []))));

const json = (value: unknown): string => shorten(JSON.stringify(value), MOST.lineLength);

/** Choices need none, since each has a command of its own. */
function answerHint({ answer }: InterruptView): string | undefined {
  if (!answer || answer.type === "boolean" || answer.enum) return undefined;
  const sample = sampleAnswer(answer);
  return sample === undefined ? json(answer) : `such as ${json(sample)} (--json has the schema)`;
}

function questionLines(options: RemoteOptions, run: RunView, asked: InterruptView, noticeError?: string): Text[] {
  const { reason, approvers, quorum, votes, prefill, expiresAt } = asked;
  const { question: _, ...rest } = isObject(reason) ? reason : {};
  const details = asked.kind === "interrupt" ? rest : (rest.details ?? {});
  return [
    "",
    [bold(placeOf(asked)), " asks: ", questionIn(reason)],
    ...facts({
      details: Object.keys(details as object).length > 0 ? json(details) : undefined,
      approvers: approvers?.join(", "),
      quorum: quorum ? `${quorum} must vote yes` : undefined,
      votes: votes?.map(({ by, value }) => `${by}: ${value ? "yes" : "no"}`).join(", "),
      proposed: prefill === undefined ? undefined : json(prefill),
      expires: expiresAt,
      answer: answerHint(asked),
      "notify error": noticeError && shorten(noticeError, MOST.lineLength),
    }),
    "Answer it, or make a link for the browser:",
    ...indent(answerCommands(options, run.id, asked)),
  ];
}

function groupsOf({ awaiting = [] }: RunView, past?: Past): Awaited[] {
  const awaited = new Set(awaiting.map(({ child }) => child));
  const others = [...(past?.children.values() ?? [])].filter(({ child }) => !awaited.has(child)).reverse();
  return [...awaitedIn(awaiting), ...(others.length > 0 ? [listed("Child runs that it started", others)] : [])];
}

/** The children that `runLines` names. They are few, however wide the map. */
export function childrenShown(run: RunView, past?: Past): string[] {
  const named = groupsOf(run, past).flatMap(({ shown }) => shown.map(({ child }) => child));
  return [...new Set([...named, failedChildOf(run)])].filter((child) => child !== undefined);
}

type Standings = ReadonlyMap<string, ChildStanding | undefined>;

function awaitedLines(options: RemoteOptions, run: RunView, past?: Past, standings?: Standings): Text[] {
  function childText(child: string): Text {
    const status = standings?.get(child)?.status;
    const said = status === "not found" ? dim(status) : status && statusText(status);
    return [said ? ["  ", said] : [], "  ", commandLine(options, "show", child)];
  }
  return groupsOf(run, past).flatMap(({ title, shown, more }) => [
    "",
    `${title}:`,
    ...indent([
      ...shown.map((step) => [placeOf(step), step.child ? childText(step.child) : []]),
      ...(more ? [dim(more)] : []),
    ]),
  ]);
}

function recoveryLines(options: RemoteOptions, run: RunView, standings?: Standings): Text[] {
  const child = failedChildOf(run);
  const remedy = child === undefined ? undefined : remedyFor(standings?.get(child));
  const commands =
    remedy?.action === "fork"
      ? [commandLine(options, "fork", run.id, "--step", "STEP")]
      : [...(child && remedy ? [child] : []), run.id].map((id) => commandLine(options, "redrive", id));
  return ["", `${remedy?.advice ?? "Once the cause is fixed"}:`, ...indent(commands)];
}

function nextSteps(options: RemoteOptions, run: ClientRun, standings?: Standings): Text[] {
  const { id, status, signals = [], interrupts, interruptsOmitted = 0 } = run;
  const step = (title: string, command: string, ...words: string[]): Text[] => [
    "",
    title,
    ["  ", commandLine(options, command, ...words)],
  ];
  const unlisted = Math.max(0, interrupts.length - MOST.questions) + interruptsOmitted;
  return [
    ...(unlisted > 0 ? step(`${count(unlisted, "more question")}:`, "inbox") : []),
    ...signals.flatMap((name) => step(`It waits for the signal ${name}:`, "signal", id, name, "--value", "JSON")),
    ...(mayRedrive(run) ? recoveryLines(options, run, standings) : []),
    ...(status === "running" || status === "sleeping" ? step("To watch it:", "events", id, "--follow") : []),
  ];
}

export function runLines(options: RemoteOptions, run: ClientRun, past?: Past, standings?: Standings): Text[] {
  const title = [bold(run.id), "  ", statusText(run.status)];
  if (run.withheld) return [title];
  const { error, undoError, forkedFrom } = run;
  const stoppedBy = undoError ?? error;
  return [
    title,
    ...facts({
      graph: run.graph,
      owner: run.owner,
      parent: run.parent,
      steps: run.steps?.toString(),
      next: shorten([...new Set(run.next)].join(", "), MOST.lineLength),
      started: run.createdAt,
      updated: run.updatedAt,
      wakes: run.wakesAt,
      "forked from": forkedFrom && `${forkedFrom.runId}, step ${forkedFrom.step}`,
      [run.status === "blocked" ? "reason" : "error"]: error && `${error.message} (${error.code})`,
      failed: whereOf(error),
      thrown: error && thrownText(error),
      "undo error": undoError && `${undoError.message} (${undoError.code})`,
      "undo failed": whereOf(undoError),
      "undo threw": undoError && thrownText(undoError),
      "cut off": stoppedBy && cutOffText(stoppedBy),
    }),
    ...stateLines("State", run.state),
    ...awaitedLines(options, run, past, standings),
    ...run.interrupts
      .slice(0, MOST.questions)
      .flatMap((asked) => questionLines(options, run, asked, past?.noticeErrors.get(asked.id))),
    ...nextSteps(options, run, standings),
  ];
}
