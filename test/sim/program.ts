/** A random workflow, as nested blocks. `versions.ts` turns it into graphs, and `expected.ts` works out its state. */
import { Dice } from "./dice.ts";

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
  /** The wait before it, whose field it logs. */
  readonly reads?: string;
}

export interface Wait {
  readonly kind: "approval" | "signal" | "sleep";
  readonly name: string;
  /** Its timeout, or how long it sleeps. */
  readonly ms?: number;
  readonly approvers?: readonly string[];
  readonly remindEveryMs?: number;
}

export interface Group {
  readonly kind: "subgraph" | "map" | "parallel";
  readonly name: string;
  /** A map over a handler has one step, of the map's own name. */
  readonly bodies: readonly (readonly Block[])[];
  readonly concurrency?: number;
  readonly rescued: boolean;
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
  readonly undoes: boolean;
  readonly budget?: { readonly max: number; readonly onExceed: "fail" | "pause" };
}

export const APPROVERS = ["finance@example.com", "legal@example.com"];
export const UNDO: Step = { kind: "step", name: "undo", ms: 40 };

interface Place {
  readonly depth: number;
  /** In a loop of this graph, or of one around it. */
  readonly looping: boolean;
}

export function generateProgram(seed: number): Program {
  const { chance, between, pick, span } = new Dice(seed ^ 0x5eed);
  const nodes = new Map<string, Step | Wait | Group>([[UNDO.name, UNDO]]);
  const submitted = chance(0.08);
  let count = 0;
  const newName = (): string => `n${++count}`;
  const known = <Node extends Step | Wait | Group>(node: Node, key = node.name): Node => {
    nodes.set(key, node);
    return node;
  };
  const plain = (name = newName()): Step => ({
    kind: "step",
    name,
    ms: chance(0.5) ? 0 : span(chance(0.2) ? 15_000 : 400),
  });

  function anyStep(name: string): Step {
    const retry = chance(0.3) ? { attempts: between(2, 4), delayMs: pick([0, 200, 3000, 70_000]) } : undefined;
    const doom = chance(0.14) ? pick(["throws", "hangs", "kills", "unmended", "unmended"] as const) : undefined;
    return {
      ...plain(name),
      retry,
      doom,
      flaky: retry && between(0, retry.attempts - 1),
      atMostOnce: chance(0.12),
      inline: !submitted && chance(0.15),
      emits: chance(0.15),
    };
  }

  function wait(kind: Wait["kind"]): Block[] {
    const name = newName();
    const ms = kind === "sleep" || chance(0.5) ? pick([300, 2000, 20_000, 90_000, 400_000]) : undefined;
    if (kind === "sleep") return [known({ kind, name, ms })];
    const approvers = kind === "approval" && chance(0.6) ? APPROVERS : undefined;
    const remindEveryMs = kind === "approval" && chance(0.25) ? 60_000 : undefined;
    return [known({ kind, name, ms, approvers, remindEveryMs }), known({ ...plain(), reads: name })];
  }

  function group(kind: Group["kind"], { depth, looping }: Place): Group {
    const name = newName();
    const body = (): Block[] => blocks({ depth: depth + 1, looping }, between(1, 2));
    const overHandler = kind === "map" && chance(0.5);
    const bodies = overHandler
      ? [[known(anyStep(name), `${name}[]`)]]
      : kind === "parallel"
        ? [body(), body()]
        : [body()];
    const concurrency = kind === "subgraph" ? undefined : pick([1, 2, 16]);
    return known({ kind, name, bodies, concurrency, rescued: !looping && chance(0.25) });
  }

  function block(place: Place): Block[] {
    const groups = place.depth < 2 && count < 8 ? (["subgraph", "map", "map", "parallel"] as const) : [];
    const kind = pick([
      "step",
      "step",
      "step",
      "ask",
      "approval",
      "approval",
      "signal",
      "sleep",
      "loop",
      ...groups,
    ] as const);
    if (kind === "ask") return [known({ ...plain(), asks: true }), known(plain())];
    if (kind === "approval" || kind === "signal" || kind === "sleep") return wait(kind);
    if (kind === "loop" && !place.looping) {
      const large = chance(0.15);
      const body = large ? [known({ ...plain(), large })] : blocks({ ...place, looping: true }, 1);
      return [{ kind, name: known(plain()).name, body, times: large ? 4 : between(2, 3) }];
    }
    if (kind !== "step" && kind !== "loop") return [group(kind, place)];
    const step = anyStep(newName());
    const rescued = chance(step.doom && step.doom !== "unmended" ? 0.7 : 0.1);
    return [known({ ...step, rescued, resets: place.depth === 0 && chance(0.1) })];
  }

  const blocks = (place: Place, length: number): Block[] => Array.from({ length }, () => block(place)).flat();

  return {
    blocks: blocks({ depth: 0, looping: false }, between(1, 3)),
    nodes,
    items: Array.from({ length: pick([0, 1, 2, 2, 3, 3, 4]) }, (_, index) => 10 + index),
    submitted,
    perWait: !submitted && chance(0.15),
    undoes: chance(0.25),
    budget: chance(0.15) ? { max: between(0, 4), onExceed: pick(["pause", "pause", "fail"] as const) } : undefined,
  };
}
