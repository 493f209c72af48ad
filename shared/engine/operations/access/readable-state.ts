/** The fields that an end user may read. A run that is blocked, finished or idle may be on an older shape than the list. */
import { MilepostError } from "../../../base/errors.ts";
import { type Json, type JsonObject, own } from "../../../base/json.ts";
import type { Field, Graph, Migration } from "../../../graph/model/graph.ts";
import { formerName, renamed, versionOf } from "../../../graph/model/migrations.ts";
import { fitValue, migrateValues, pendingMigrations } from "../../../run/upgrade/migrate.ts";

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

/** A list has each run's fields under the names of that run's own shape. So a name that once meant another field is left out. */
export const listableFields = (graph: Graph): string[] =>
  readOf(graph).filter((key) =>
    graph.migrations.every(({ renameFields, dropFields }) => !own(renameFields, key) && !dropFields?.includes(key)),
  );
