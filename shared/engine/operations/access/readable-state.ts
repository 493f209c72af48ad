/** The fields that an end user may read. A run that is blocked, finished or idle may be on an older shape than the list. */
import { MilepostError } from "../../../base/errors.ts";
import { type Json, type JsonObject, own } from "../../../base/json.ts";
import type { Field, Graph, Migration } from "../../../graph/model/graph.ts";
import { formerName, renamed, versionOf } from "../../../graph/model/migrations.ts";
import { toState } from "../../../run/model/field-values.ts";
import { foundFields } from "../../../run/model/finding.ts";
import { type BegunRun, statusOf } from "../../../run/model/status.ts";
import { fitValue, migrateValues, pendingMigrations } from "../../../run/upgrade/migrate.ts";
import type { Context } from "../../journal/context.ts";
import type { Listing } from "../../ports/store.ts";
import type { Names, Sight } from "../list-matcher.ts";

const readOf = ({ spec }: Graph): readonly string[] => spec.endUsers?.read ?? [];

/** The migrations that `graph` has and `earlier` lacks. */
export const migrationsSince = (earlier: Graph, graph: Graph): Migration[] =>
  graph.migrations.filter(({ version }) => version > versionOf(earlier));

function pick(graph: Graph, valueAt: (key: string) => Json | undefined): JsonObject {
  const values = readOf(graph).map((key) => [key, valueAt(key)]);
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

/** What they would see had the run moved to the deployed graph. Nothing if it could not. */
function onceMigrated(deployed: Graph, stored: Graph, state: JsonObject): JsonObject | undefined {
  const version = versionOf(stored);
  try {
    const pending = pendingMigrations(deployed, { version, floor: version });
    const values = migrateValues(deployed, new Map(Object.entries(state)), pending);
    return pick(deployed, (key) => fitValue(deployed, deployed.fields.get(key) as Field, values.get(key)));
  } catch (error) {
    if (error instanceof MilepostError) return undefined;
    throw error;
  }
}

/** What both graphs let them read. */
function openInBoth(deployed: Graph, stored: Graph, state: JsonObject): JsonObject {
  const [ahead, back] = [migrationsSince(stored, deployed), migrationsSince(deployed, stored)];
  return pick(deployed, (key) => {
    const name = renamed(back, "renameFields", formerName(ahead, key));
    const isSameField = formerName(back, renamed(ahead, "renameFields", name)) === key;
    return isSameField && readOf(stored).includes(name) ? own(state, name) : undefined;
  });
}

export function readableState(deployed: Graph, stored: Graph, state: JsonObject, isBlocked: boolean): JsonObject {
  if (stored === deployed) return pick(deployed, (key) => own(state, key));
  return (isBlocked ? undefined : onceMigrated(deployed, stored, state)) ?? openInBoth(deployed, stored, state);
}

/** A list has what the run holds, on its own shape. It shows only the values that reading the run would show too. */
async function namesIn({ catalog }: Context, deployed: Graph, run: BegunRun): Promise<Names> {
  const stored = run.shape === deployed.hash ? deployed : await catalog.stored(run.shape);
  const state = readableState(deployed, stored, toState(run.root.changes), statusOf(run) === "blocked");
  const [ahead, back] = [migrationsSince(stored, deployed), migrationsSince(deployed, stored)];
  return new Map(
    Object.entries(foundFields(run)).flatMap(([name, value]) => {
      const present = renamed(ahead, "renameFields", formerName(back, name));
      return own(state, present) === value ? [[name, present]] : [];
    }),
  );
}

const changesState = ({ state, renameFields = {}, dropFields = [] }: Migration): boolean =>
  state !== undefined || Object.keys(renameFields).length > 0 || dropFields.length > 0;

/** Whether these fields of a run on the stored shape are the ones that the deployed graph means, and were open then. */
function areAlike(deployed: Graph, stored: Graph, names: readonly string[]): boolean {
  const between = [...migrationsSince(stored, deployed), ...migrationsSince(deployed, stored)];
  const isNewlyOpen = (name: string): boolean => readOf(deployed).includes(name) && !readOf(stored).includes(name);
  return !between.some(changesState) && !names.some(isNewlyOpen);
}

export async function sightOf(context: Context, deployed: Graph, { fields, shape }: Listing): Promise<Sight> {
  const isPlain =
    !fields ||
    shape === deployed.hash ||
    (shape !== undefined && areAlike(deployed, await context.catalog.stored(shape), Object.keys(fields)));
  return isPlain ? new Map(readOf(deployed).map((key) => [key, key])) : (run) => namesIn(context, deployed, run);
}
