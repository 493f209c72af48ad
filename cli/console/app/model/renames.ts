/** An event keeps the names that its nodes had when it was stored. The diagram has the names after every migration. */
import type { Shape } from "../../../../shared/graph/model/graph.ts";
import { renamed } from "../../../../shared/graph/model/migrations.ts";
import type { RunEvent } from "../../../../shared/run/model/public-types.ts";
import { rootScope, type Scope, scopeInside, segmentsOf, segmentText } from "./places.ts";

/** The hash of the shape that the events from this one on were stored under, if it changes here. */
export function shapeBegunBy(event: RunEvent): string | undefined {
  if (event.type === "run_started") return event.shape;
  return event.type === "graph_adopted" ? event.to : undefined;
}

/** Only later migrations count, since a new node may have taken an old name. */
function renamer(then: Scope, now: Scope): (name: string) => string {
  const version = then.spec.migrations?.at(-1)?.version ?? 1;
  const later = now.spec.migrations?.filter((migration) => migration.version > version) ?? [];
  return (name) => renamed(later, "renameNodes", name);
}

export interface Drawn {
  readonly path: string;
  /** For the nodes in that path. */
  rename(node: string): string;
}

/** A branch keeps the path that it opened with, so `nodeAt` gives the drawn name of the node now at work in a path. */
export function drawnNames(
  path: string | undefined,
  stored: Shape,
  drawn: Shape,
  nodeAt: (path: string) => string | undefined,
): Drawn {
  let then: Scope | undefined = rootScope(stored);
  let now: Scope | undefined = rootScope(drawn);
  let rename = renamer(then, now);
  const segments: string[] = [];
  for (const segment of segmentsOf(path ?? "")) {
    const after = { ...segment, name: nodeAt(segments.join("/")) ?? rename(segment.name) };
    const storedName: string | undefined = then?.spec.nodes.find(({ name }) => rename(name) === after.name)?.name;
    segments.push(segmentText(after));
    then = scopeInside(stored, then, { ...segment, name: storedName ?? segment.name });
    now = scopeInside(drawn, now, after);
    // A map over a handler has no scope, and its steps have the map's name.
    if (then && now) rename = renamer(then, now);
  }
  return { path: segments.join("/"), rename };
}
