/** A workflow as nested blocks. `program.ts` makes one up, and `versions.ts` turns it into graphs. */
import type { GraphLimits } from "../../shared/graph/model/spec.ts";

export interface Step {
  readonly kind: "step";
  readonly name: string;
  readonly ms: number;
  /** It throws on this many attempts first. */
  readonly flaky?: number;
  readonly retry?: { readonly attempts: number; readonly delayMs: number };
  /** It never succeeds, or for `unmended` not until a redrive's patch. */
  readonly doom?: "throws" | "hangs" | "kills" | "unmended";
  /** A failure goes on to the next block. */
  readonly rescued?: boolean;
  readonly atMostOnce?: boolean;
  readonly inline?: boolean;
  readonly emits?: boolean;
  readonly large?: boolean;
  readonly resets?: boolean;
  readonly asks?: boolean;
  /** The wait or race before it, whose field it logs. */
  readonly reads?: string;
  /** The later wait whose callback URL it gives out. */
  readonly gives?: string;
  /** It puts a time this far ahead into a later wait's `until` field. */
  readonly sets?: { readonly field: string; readonly ms: number; readonly asText: boolean };
  /** It writes the shared `replace` field: a value that other steps agree with, or one of its own. */
  readonly picks?: "same" | "own";
  /** The `fail` node that follows it, outside maps and for every second item. */
  readonly fails?: string;
  /** It needs a slot in the program's pool. */
  readonly pooled?: boolean;
}

export interface Wait {
  readonly kind: "approval" | "signal" | "sleep" | "child";
  readonly name: string;
  /** Its timeout, or how long it sleeps. The last generation sleeps in place of starting a child. */
  readonly ms?: number;
  /** The field that holds its deadline. */
  readonly until?: string;
  /** It has no `onTimeout`. */
  readonly strict?: boolean;
  readonly namesApprovers?: boolean;
  readonly remindEveryMs?: number;
  readonly quorum?: number;
  readonly anyBranch?: boolean;
  readonly keep?: false;
  /** It goes on as soon as its child has started. */
  readonly leavesChild?: boolean;
  readonly rescued?: boolean;
}

export interface Group {
  readonly kind: "subgraph" | "map" | "parallel";
  readonly name: string;
  /** A map over a handler has one step, of the map's own name. */
  readonly bodies: readonly (readonly Block[])[];
  /** Those of a parallel's branches. One that has the name of its only node is that node, and no graph. */
  readonly names?: readonly string[];
  /** It is a race, and its winners go into a field of its own name. */
  readonly need?: number;
  readonly concurrency?: number;
  readonly rescued: boolean;
  /** Those of each body's graph. */
  readonly limits?: GraphLimits;
}

/** Its last node, of the same name, counts the rounds. */
export interface Loop {
  readonly kind: "loop";
  readonly name: string;
  readonly body: readonly Block[];
  readonly times: number;
}

export type Block = Step | Wait | Group | Loop;

export interface Program {
  readonly blocks: readonly Block[];
  /** By node name. A map over a handler is there as its group, and its step under `name[]`. */
  readonly nodes: ReadonlyMap<string, Step | Wait | Group>;
  readonly items: readonly number[];
  readonly submitted: boolean;
  readonly perWait: boolean;
  readonly undo?: Step;
  readonly budget?: { readonly max: number; readonly onExceed: "fail" | "pause" };
  /** The graph lists the field `edits` as editable. */
  readonly editable: boolean;
  /** A child runs the same blocks as its parent, in a graph of its own. This is how many graphs there are. */
  readonly generations: number;
  /** Each graph has `tenant` as its key. */
  readonly keyed: boolean;
  /** With `by`, each tenant has one. */
  readonly pool?: { readonly size: number; readonly by?: "tenant" };
}

export const pathUnder = (outer: string, { kind, name, names }: Group, index: number): string =>
  `${outer && `${outer}/`}${name}${kind === "subgraph" ? "" : `[${names?.[index] ?? index}]`}`;

/** What `winnersInto` calls a branch. In a list of graphs, that is the graph's id. */
export const labelOf = ({ kind, name, names }: Group, index: number): string | number =>
  kind === "map" ? index : (names?.[index] ?? `${name}-${index}`);

export const isOneNode = ({ names, bodies }: Group, index: number): boolean => names?.[index] === bodies[index][0].name;

export const isWithin = (path: string, outer: string): boolean =>
  outer === "" || path === outer || path.startsWith(`${outer}/`);

/** Whether a path leads into a node of the graph at `outer`. */
export function isInNode(path: string, outer: string, node: string | undefined): boolean {
  const own = `${outer && `${outer}/`}${node}`;
  return isWithin(path, own) || path.startsWith(`${own}[`);
}

/** The blocks of one graph, with its loops opened. */
export const flatten = (blocks: readonly Block[]): Block[] =>
  blocks.flatMap((block) => (block.kind === "loop" ? [...flatten(block.body), block] : block));

/** The branches of a group: each one's body and, in a map, its item. */
export const lanesOf = ({ items }: Program, { kind, bodies }: Group): { body: readonly Block[]; item?: number }[] =>
  kind === "map" ? items.map((item) => ({ body: bodies[0], item })) : bodies.map((body) => ({ body }));

/** The action of a node, which for a map over a handler is that of its branches. */
export const stepOf = ({ nodes }: Program, node: string): Step => (nodes.get(`${node}[]`) ?? nodes.get(node)) as Step;

export const failsAt = (step: Step, item: unknown): boolean =>
  step.fails !== undefined && ((item as number) ?? 0) % 2 === 0;

/** A place at which a run may wait for a signal. */
export interface Address {
  readonly wait: Wait;
  readonly path: string;
  /** The innermost branch of a map around it. */
  readonly branch?: string;
}

export function addressesIn(program: Program, blocks = program.blocks, path = "", branch?: string): Address[] {
  return flatten(blocks).flatMap((block) => {
    if (block.kind === "signal") return { wait: block, path, branch };
    if (!("bodies" in block)) return [];
    return lanesOf(program, block).flatMap(({ body }, index) => {
      const inner = pathUnder(path, block, index);
      return addressesIn(program, body, inner, block.kind === "map" ? inner : branch);
    });
  });
}

/** The wait that a step at a path gives out a URL for: one beside it, or a branch of the parallel after it. */
export const addressFor = (addresses: readonly Address[], { gives }: Step, path: string): Address =>
  addresses.find((each) => each.wait.name === gives && isWithin(each.path, path)) as Address;
