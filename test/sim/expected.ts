/**
 * A second, plain reading of a program. The journal tells it only what chance decided: which answer came, and which
 * nodes timed out, failed or were cut off. It works out by itself what each step saw and what the state must be.
 */
import type { Life } from "./ledger.ts";
import { type Block, type Group, type Program, type Step, UNDO } from "./program.ts";
import { lineOf } from "./user-code.ts";
import { baseName } from "./versions.ts";

interface Outcome {
  readonly done: boolean;
  readonly value?: unknown;
}

/** By path and node, in order. */
function outcomesOf(life: Life): Map<string, Outcome[]> {
  const outcomes = new Map<string, Outcome[]>();
  const add = (key: string, outcome: Outcome) => outcomes.set(key, [...(outcomes.get(key) ?? []), outcome]);
  const answers = new Map<string, unknown>();
  const expired = new Set<string>();
  for (const fact of [...life.inherited, ...life.facts]) {
    if (!("c" in fact && "node" in fact)) continue;
    const key = baseName(`${fact.c} ${fact.node}`);
    if (fact.t === "answer" && typeof fact.value === "string") {
      answers.set(key, fact.value);
      add(`${key} answer`, { done: true, value: fact.value });
    } else if (fact.t === "expire") expired.add(key);
    else if (fact.t === "done") {
      expired.delete(key);
      add(key, { done: true, value: answers.get(key) ?? fact.delta?.[0]?.[2] });
    } else if (fact.t === "go" && (expired.delete(key) || fact.error)) add(key, { done: false });
  }
  return outcomes;
}

interface Scope {
  readonly path: string;
  readonly item?: number;
  /** The length of the log at the split. */
  readonly inherited: number;
  log: string[];
  cost: number;
  /** For the next step. */
  given?: unknown;
}

export function expectedState(program: Program, life: Life) {
  const outcomes = outcomesOf(life);
  const take = (scope: Scope, name: string): Outcome | undefined => outcomes.get(`${scope.path} ${name}`)?.shift();
  const problems: string[] = [];

  function step(scope: Scope, block: Step): boolean {
    const outcome = take(scope, block.name);
    if (outcome?.done) {
      const line = lineOf(block, scope.item, scope.inherited + scope.log.length, scope.given);
      scope.log = block.resets ? [line] : [...scope.log, line];
      scope.cost += 1;
    }
    scope.given = block.asks ? take(scope, `${block.name} answer`)?.value : undefined;
    return outcome !== undefined;
  }

  function group(scope: Scope, { kind, name, bodies }: Group): boolean {
    const outcome = take(scope, name);
    const inherited = scope.inherited + scope.log.length;
    const lanes =
      kind === "map" ? program.items.map((item) => [bodies[0], item]) : bodies.map((body) => [body, scope.item]);
    for (const [index, [body, item]] of (lanes as [Block[], number][]).entries()) {
      const path = `${scope.path && `${scope.path}/`}${name}${kind === "subgraph" ? "" : `[${index}]`}`;
      const branch: Scope = { path, item, inherited, log: [], cost: 0 };
      if (!walk(branch, body) && outcome?.done) problems.push(`${name} joined before ${path} had ended.`);
      // What a run's open branches have done reaches its state only on the way to an undo path.
      if (!outcome && !scope.path && !life.undoing) continue;
      scope.log = [...scope.log, ...branch.log];
      scope.cost += branch.cost;
    }
    return outcome !== undefined;
  }

  /** Says whether it got to the end. */
  function walk(scope: Scope, blocks: readonly Block[]): boolean {
    return blocks.every((block) => {
      if (block.kind === "step") return step(scope, block);
      if ("bodies" in block) return group(scope, block);
      if (block.kind === "loop") {
        const round = [...block.body, program.nodes.get(block.name) as Step];
        return walk(scope, Array(block.times).fill(round).flat());
      }
      const outcome = take(scope, block.name);
      scope.given = outcome?.value;
      return outcome !== undefined;
    });
  }

  const root: Scope = { path: "", inherited: 0, log: [], cost: 0 };
  if (!walk(root, program.blocks) && life.ending?.status === "completed") problems.push("It completed before its end.");
  root.given = undefined;
  if (life.undoing) step(root, UNDO);
  for (const [key, left] of outcomes)
    if (left.length > 0 && !key.endsWith("answer")) problems.push(`The program has no place for a result of ${key}.`);
  return { log: root.log, cost: root.cost, problems };
}
