/** Which of a run's waits an end user may end. It is decided with the entry, since a deploy may move the run just then. */
import { MilepostError } from "../../../base/errors.ts";
import { renamed } from "../../../graph/model/migrations.ts";
import type { Graphs } from "../../../run/commands/resume.ts";
import type { Run } from "../../../run/model/run.ts";
import type { Context } from "../../journal/context.ts";
import { entriesFrom } from "../events.ts";
import { migrationsSince } from "./readable-state.ts";
import { tell } from "./refusals.ts";

async function isPlain(context: Context, run: Run, id: string): Promise<boolean> {
  const open = run.openInterrupts.get(id);
  const record = run.ledgers.interrupts.get(id);
  if (open || !record) return !open || open.wait.kind === "interrupt";
  // Only the entry that raised it still knows its kind.
  for await (const [{ facts }] of entriesFrom(context, run.id, record.openedSeq))
    return facts.some((fact) => fact.t === "wait" && fact.wait.kind === "interrupt" && fact.wait.id === id);
  return false;
}

/** One that is over counts too: a repeat would succeed, and so tell what the approver answered. */
export async function checkOwnInterrupt(context: Context, run: Run, interruptId: string): Promise<void> {
  if (!(await isPlain(context, run, interruptId)))
    throw tell("forbidden", "An end user may not answer this interrupt.");
}

/** In a run that is still on an older shape, the name may stand for a signal that is closed to them. */
export function checkOwnSignal({ graph, deployed }: Graphs, name: string): void {
  if (!deployed || graph.spec.endUsers?.signals?.includes(name)) return;
  const [ahead, back] = [migrationsSince(graph, deployed.graph), migrationsSince(deployed.graph, graph)];
  if (back.length > 0 || renamed(ahead, "renameSignals", name) !== name)
    throw new MilepostError("incompatible_graph", "The run has yet to move to the graph that has this signal.");
}
