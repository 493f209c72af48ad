import { quote } from "../../base/errors.ts";
import { isObject, own } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { memoize } from "../../base/memoize.ts";
import type { Field, Graph } from "../model/graph.ts";
import { isRequired } from "../model/patch.ts";
import type { FieldType } from "../model/spec.ts";
import { type CompileContext, nodesOf } from "./context.ts";

type Section = "handlers" | "routers" | "subgraphs" | "migrations";

// By its parts, because an app's bundle may hold its own copy of this module.
export const isGraph = (value: unknown): value is Graph =>
  isObject(value) &&
  typeof value.hash === "string" &&
  isObject(value.spec) &&
  isObject(value.nodes) &&
  isObject(value.fields);

/** Reports an id that is in none of `sections`, and returns those that it is in. A subgraph is noted as in use. */
export function checkRef(
  { registry, issues, children }: CompileContext,
  id: string | undefined,
  path: string,
  ...sections: Section[]
): Section[] {
  if (id === undefined) return [];
  const entry = (section: Section): unknown => own<unknown>(registry[section], id);
  const found = sections.filter((section) =>
    section === "subgraphs" ? isGraph(entry(section)) : typeof entry(section) === "function",
  );
  if (found.join() === "subgraphs" && !children.has(id)) children.set(id, { graph: entry("subgraphs") as Graph, path });
  if (found.length > 0) return found;
  const wrong = sections.find((section) => entry(section) !== undefined);
  const known = (): string[] => sections.flatMap((section) => Object.keys(registry[section] ?? {}));
  const message = wrong
    ? `${quote(id)} in the registry's ${wrong} is not a ${wrong === "subgraphs" ? "compiled graph" : "function"}.`
    : `The registry's ${sections.join(" and ")} have no ${quote(id)}.${issues.suggest(id, known)}`;
  issues.add("missing_registry_entry", path, message);
  return [];
}

/** How many levels of subgraphs a graph holds. */
const depthOf = memoize(({ nodes }: Graph): number => {
  const children = [...nodes.values()].flatMap((node) => node.children);
  return children.reduce((depth, child) => Math.max(depth, depthOf(child) + (child.isMapBody ? 0 : 1)), 0);
});

const WIDER: Partial<Record<FieldType, FieldType>> = { atom: "string", integer: "number" };

const overlap = ({ type: a }: Field, { type: b }: Field): boolean =>
  a === "any" || b === "any" || (WIDER[a] ?? a) === (WIDER[b] ?? b);

/** Whether each node that runs the child is a map which puts its item in that field. */
function isItemField({ spec, children }: CompileContext, child: Graph, key: string): boolean {
  const runsChild = (ref: unknown): boolean => children.get(ref as string)?.graph === child;
  return [...nodesOf(spec)].every(([node]) => {
    if (node.kind === "parallel") return !Object.values(node.branches ?? {}).some(runsChild);
    if (node.kind === "map") return !runsChild(node.ref) || node.itemInto === key;
    return node.kind !== "subgraph" || !runsChild(node.ref);
  });
}

const isMapped = ({ spec, children }: CompileContext, child: Graph): boolean =>
  [...nodesOf(spec)].some(([node]) => node.kind === "map" && children.get(node.ref as string)?.graph === child);

/** Checks that a graph can run inside the one being compiled. */
export function checkChild(context: CompileContext, child: Graph, path: string): void {
  const { fields, issues } = context;
  const report = (code: string, fault: string): void => issues.add(code, path, `Subgraph ${quote(child.id)} ${fault}`);
  if (depthOf(child) >= LIMITS.subgraphDepth) {
    report("subgraph_too_deep", `would nest subgraphs deeper than the limit of ${LIMITS.subgraphDepth}. Flatten it.`);
  }
  if (child.spec.onFailure !== undefined || child.spec.onCancel !== undefined) {
    report("incompatible_subgraph", "has onFailure or onCancel, which only a top-level graph may. Use onError here.");
  }
  for (const [key, theirs] of child.fields) {
    const ours = fields.get(key);
    if (!fields.has(key) && isRequired(theirs) && !issues.at("schema") && !isItemField(context, child, key)) {
      const forItem = isMapped(context, child) ? ` If it is for the map's item, set itemInto: ${quote(key)}.` : "";
      report(
        "incompatible_subgraph",
        `requires the field ${quote(key)}. Add it to this graph, or give it a default.${forItem}`,
      );
    } else if (ours && (ours.reducer !== theirs.reducer || !overlap(ours, theirs))) {
      const [there, here] = [theirs, ours].map(({ type, reducer }) => `${type} with ${reducer}`);
      report("incompatible_subgraph", `has ${quote(key)} as ${there}, but here it is ${here}. Make them agree.`);
    }
  }
}
