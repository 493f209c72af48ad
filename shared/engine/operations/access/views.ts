/** What is left of a run for a caller who may not read it. Each view names what it shows, so a new member is hidden. */
import { defined, type JsonObject } from "../../../base/json.ts";
import type {
  Actor,
  ChunkEvent,
  InterruptView,
  RunEvent,
  RunSummary,
  RunView,
} from "../../../run/model/public-types.ts";
import { unscopedId } from "../../journal/run-ids.ts";

/** The answer to a write, for a caller who did not start the run and is not known to have the read right. */
export interface WithheldRun extends RunSummary, Pick<RunView, "position"> {
  readonly withheld: true;
  readonly interrupts: readonly [];
}

export const summaryOf = ({ id, graph, status, createdAt, updatedAt }: RunSummary): RunSummary => ({
  id,
  graph,
  status,
  createdAt,
  updatedAt,
});

/** The write is stored by now, so a fault here must not look like a refusal. */
export const isStarter = async ({ id }: Actor, starter: () => Promise<string | undefined>): Promise<boolean> =>
  id !== undefined && id === (await starter().catch(() => undefined));

export const withheld = (run: RunView): WithheldRun => ({
  ...summaryOf(run),
  position: run.position,
  interrupts: [],
  withheld: true,
});

/** `fields` must hold only what the end user may read. */
export const ownSummary = (endUser: string, run: RunSummary, fields?: RunSummary["fields"]): RunSummary =>
  defined({ ...summaryOf(run), id: unscopedId(endUser, run.id), fields, error: run.error && { code: run.error.code } });

const ownInterrupt = ({ id, kind, reason, answer, createdAt, expiresAt }: InterruptView): object =>
  defined({ id, kind, reason, answer, createdAt, expiresAt });

export const ownView = (endUser: string, run: RunView, state: JsonObject, mayAnswer: boolean): object => ({
  ...ownSummary(endUser, run),
  position: run.position,
  state,
  interrupts: mayAnswer ? run.interrupts.filter(({ kind }) => kind === "interrupt").map(ownInterrupt) : [],
});

export function ownItem(item: RunEvent | ChunkEvent): object {
  if (item.type !== "chunk") return { sequence: item.sequence, type: item.type, at: item.at };
  const { type, number, node, path, step, attempt, chunk } = item;
  return defined({ type, number, node, path, step, attempt, chunk });
}
