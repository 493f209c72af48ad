import { own } from "../../base/json.ts";
import KINDS from "../kinds/index.ts";
import type { Shape } from "../model/graph.ts";
import { END, type NodeSpec, START } from "../model/spec.ts";
import { branchNames, childRefs, nodesInside, transitionsOf } from "../model/transitions.ts";
import { graphIn, type StoredGraph } from "./shape.ts";

/** A label in which Mermaid finds no syntax, markup or directive. */
const text = (label: string): string =>
  `"${label.replace(/[^\p{L}\p{M}\p{N} _.,/()-]/gu, (character) => `#${character.codePointAt(0)};`) || " "}"`;

const BRACKETS = { work: ["[", "]"], group: ["[[", "]]"], wait: ["{{", "}}"], end: ["([", "])"] } as const;

function box(node: NodeSpec): string {
  const { name, kind, need, quorum }: NodeSpec & { need?: number; quorum?: number } = node;
  const rule = need ? `, need ${need}` : quorum ? `, quorum ${quorum}` : "graph" in node ? ` ${node.graph}` : "";
  return BRACKETS[KINDS[kind].role].join(text(kind === "action" ? name : `${name} (${kind}${rule})`));
}

/** Ids are made up, so that no name of a user's is ever read as syntax. */
function draw(
  graph: StoredGraph,
  prefix: string,
  prefixOf: (hash: string) => string,
): { own: string[]; calls: string[] } {
  const { spec } = graph;
  const names = [START, END, ...spec.nodes.map(({ name }) => name)];
  const ids = new Map(names.map((name, index) => [name, `${prefix}n${index}`]));
  const transitions = transitionsOf(spec);
  const ends = transitions.some(({ to }) => to === END) ? [START, END] : [START];
  const lines = [
    ...ends.map((name) => `${ids.get(name)}((${text(name)}))`),
    ...spec.nodes.map((node) => `${ids.get(node.name)}${box(node)}`),
    ...transitions.map(({ from, to, kind, label }) => {
      const arrow = kind === "fixed" || kind === "route" ? "-->" : "-.->";
      return `${ids.get(from)} ${arrow}${label === undefined ? "" : `|${text(label)}|`} ${ids.get(to)}`;
    }),
  ];
  const calls = new Set<string>();
  function drawBranches(node: NodeSpec, id: string): void {
    const names = branchNames(node);
    for (const [index, ref] of childRefs(node).entries()) {
      const hash = own(graph.subgraphs, ref);
      if (hash) calls.add(`${id} -.-${names ? `|${text(names[index] as string)}|` : ""} ${prefixOf(hash)}`);
    }
    for (const [index, inner] of nodesInside(node).entries()) {
      lines.push(`${id} -.- ${id}b${index}${box(inner)}`);
      drawBranches(inner, `${id}b${index}`);
    }
  }
  for (const node of spec.nodes) drawBranches(node, ids.get(node.name) as string);
  return { own: lines, calls: [...calls] };
}

/** A Mermaid flowchart. Each subgraph is drawn once, joined to the nodes that run it. */
export function toMermaid(shape: Shape): string {
  const prefixes = new Map([[shape.root, "g0"]]);
  const prefixOf = (hash: string): string => {
    if (!prefixes.has(hash)) prefixes.set(hash, `g${prefixes.size}`);
    return prefixes.get(hash) as string;
  };
  const lines: string[][] = [];
  const joins: string[][] = [];
  for (const [hash, prefix] of prefixes) {
    const graph = graphIn(shape, hash);
    const { own: boxes, calls } = draw(graph, prefix, prefixOf);
    const title = `subgraph ${prefix} [${text(graph.spec.id)}]`;
    lines.push(hash === shape.root ? boxes : [title, ...boxes.map((line) => `  ${line}`), "end"]);
    joins.push(calls);
  }
  return ["flowchart TD", ...lines.flat(), ...joins.flat()].join("\n  ");
}
