/** What each version of a program calls its nodes and fields, and whom it names as approvers. */
import { type Block, flatten, isOneNode, type Program, type Wait } from "./blocks.ts";

/**
 * `migrating` has a state function, so there is no way back from it. `shifted` and then `swapped` only rename, and a
 * run can go from either to any earlier version. The last two fit no run.
 */
export type Version = "first" | "compatible" | "migrating" | "shifted" | "swapped" | "blocking" | "removed";

type Rename = (name: string, index: number, names: string[]) => string;

const suffix: Rename = (name) => `${name}_2`;
const shift: Rename = (name, index, names) => names[index + 1] ?? `${name}_2`;
const rotate: Rename = (_, index, names) => names[(index + 1) % names.length];

const MIGRATIONS: Partial<Record<Version, Rename[]>> = {
  migrating: [suffix],
  shifted: [shift],
  swapped: [shift, rotate],
};

/** Two fields of one type, each of which holds its first name. A reading under the wrong name shows. */
export const TWINS = ["left", "right"];

export const PEOPLE = ["finance@example.com", "legal@example.com", "audit@example.com", "tax@example.com"];

/** Two people, or for a quorum three. */
export function approversIn(version: Version, quorum?: number): string[] {
  const first = version === "compatible" || version === "shifted" ? 1 : 0;
  return PEOPLE.slice(first, first + (quorum ? 3 : 2));
}

/** Some deploys lower it, so that the votes so far may decide. */
export const quorumIn = (version: Version, { quorum }: Wait): number | undefined =>
  quorum && (version === "compatible" || version === "swapped" ? Math.max(1, quorum - 1) : quorum);

/** One deploy raises it, and another lowers it. */
export const poolSizeIn = (version: Version, size: number): number =>
  version === "compatible" ? size + 1 : version === "shifted" ? Math.max(1, size - 1) : size;

/** For each of a version's migrations, what it does to a list of names. */
export function renamesOf(version: Version, first: string[]): Record<string, string>[] {
  let names = first;
  return (MIGRATIONS[version] ?? []).map((rename) => {
    const before = names;
    names = before.map(rename);
    return Object.fromEntries(before.map((name, index) => [name, names[index]]));
  });
}

export const nodeNamesOf = (blocks: readonly Block[]): string[] =>
  flatten(blocks).flatMap((block) => ("fails" in block && block.fails ? [block.name, block.fails] : block.name));

export const topBlocks = ({ blocks, undo }: Program): readonly Block[] => (undo ? [...blocks, undo] : blocks);

export interface Naming {
  readonly version: Version;
  /** From the first version's name to this one's. */
  named(name: string): string;
  /** And back. */
  first(name: string): string;
}

export function namingOf(program: Program, version: Version): Naming {
  const groups = [...program.nodes.values()].filter(({ name }) => !program.nodes.has(`${name}[]`));
  const bodies = groups.flatMap((node) =>
    "bodies" in node ? node.bodies.filter((_, index) => !isOneNode(node, index)) : [],
  );
  const pairs = [["log"], TWINS, ...[topBlocks(program), ...bodies].map(nodeNamesOf)].flatMap((names) => {
    const renames = renamesOf(version, names);
    return names.map((name) => [name, renames.reduce((current, rename) => rename[current], name)] as const);
  });
  const [forth, back] = [new Map(pairs), new Map(pairs.map(([from, to]) => [to, from]))];
  return { version, named: (name) => forth.get(name) ?? name, first: (name) => back.get(name) ?? name };
}
