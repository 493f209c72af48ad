/** A random workflow. */
import type { GraphLimits } from "../../shared/graph/model/spec.ts";
import type { Block, Group, Program, Step, Wait } from "./blocks.ts";
import { Dice } from "./dice.ts";

interface Place {
  readonly depth: number;
  /** In a loop of this graph, or of one around it. */
  readonly looping: boolean;
}

const KINDS = ["step", "step", "step", "ask", "approval", "approval", "signal", "sleep", "loop"] as const;
const GROUPS = ["subgraph", "map", "map", "parallel"] as const;
const RACING = ["parallel", "parallel", "parallel", "loop"] as const;

/** Some faults need several rare things to meet, so most programs have a theme, and more of its kinds. */
const THEMES = {
  failures: Array(12).fill("step"),
  signals: Array(8).fill("signal"),
  approvals: Array(6).fill("approval"),
  bounds: ["loop", "loop", "loop", "loop", "ask", "ask"],
  races: ["step", "step", "step", "signal", "signal", "sleep"],
  quorums: Array(8).fill("approval"),
  callbacks: Array(10).fill("signal"),
} satisfies Record<string, (typeof KINDS)[number][]>;
const THEMED = [...Object.keys(THEMES), "failures", "races"] as (keyof typeof THEMES)[];

/** What makes runs meet. A schedule then has many runs and takes longer, so most programs have none of it. */
export function meetingsOf(seed: number): { children: boolean; pools: boolean; keys: boolean } {
  const { chance } = new Dice(seed ^ 0xfa111e5);
  const meets = chance(0.25);
  const [children, pools] = [meets && chance(0.5), meets && chance(0.5)];
  return { children, pools, keys: meets && (!(children || pools) || chance(0.15)) };
}

export function generateProgram(seed: number): Program {
  const { chance, between, pick, span } = new Dice(seed ^ 0x5eed);
  const nodes = new Map<string, Step | Wait | Group>();
  const { children, pools, keys } = meetingsOf(seed);
  const submitted = chance(0.08) && !(children || pools || keys);
  let childNodes = 0;
  const isChildNext = (): boolean => children && childNodes < 2 && chance(childNodes === 0 ? 0.45 : 0.15);
  const theme = chance(0.7) ? pick(THEMED) : undefined;
  const often = (when: typeof theme, usual: number, themed: number): boolean => chance(theme === when ? themed : usual);
  let count = 0;
  const newName = (): string => `n${++count}`;
  const known = <Node extends Step | Wait | Group>(node: Node, key = node.name): Node => {
    nodes.set(key, node);
    return node;
  };
  function plain(name = newName()): Step {
    const ms = chance(0.5) ? 0 : chance(0.06) ? 28_000 : span(often("failures", 0.2, 0.5) ? 25_000 : 600);
    // A queue forms only behind steps that take a while.
    return pools && chance(0.7)
      ? { kind: "step", name, ms: Math.max(ms, pick([0, 200, 1500, 1500, 7000])), pooled: true }
      : { kind: "step", name, ms };
  }

  function anyStep(name: string, depth: number): Step {
    const retry = chance(0.3) ? { attempts: between(2, 4), delayMs: pick([0, 200, 3000, 70_000]) } : undefined;
    const doom = often("failures", 0.14, 0.35)
      ? pick(["throws", "hangs", "kills", "unmended", "unmended"] as const)
      : undefined;
    return {
      ...plain(name),
      retry,
      doom,
      flaky: retry && between(0, retry.attempts - 1),
      atMostOnce: often("failures", depth > 0 ? 0.35 : 0.12, depth > 0 ? 0.5 : 0.3),
      inline: !submitted && chance(0.15),
      emits: chance(0.15),
      picks: often("races", depth > 0 ? 0.25 : 0.05, 0.5) ? pick(["same", "own"] as const) : undefined,
    };
  }

  function waitNode(kind: Wait["kind"], name = newName(), until?: string): Wait {
    const ms = kind === "sleep" || chance(0.5) ? pick([300, 2000, 20_000, 90_000, 400_000]) : undefined;
    if (kind === "sleep") return known({ kind, name, ms: until ? undefined : ms, until });
    const quorum = kind === "approval" && often("quorums", 0.15, 0.9) ? pick([1, 2, 2, 2, 3]) : undefined;
    const own =
      kind === "signal"
        ? { anyBranch: chance(0.3), keep: chance(0.2) ? (false as const) : undefined }
        : {
            quorum,
            namesApprovers: quorum !== undefined || often("approvals", 0.6, 0.9),
            remindEveryMs: often("quorums", 0.25, 0.4) ? 60_000 : undefined,
          };
    return known({ kind, name, ms, until, strict: chance(0.15), ...own });
  }

  function childNode(name = newName()): Wait {
    childNodes += 1;
    return known({
      kind: "child",
      name,
      ms: pick([1, 300, 2000, 20_000]),
      leavesChild: chance(0.2),
      rescued: chance(0.3),
    });
  }

  function wait(kind: Wait["kind"]): Block[] {
    const name = newName();
    const until = chance(kind === "signal" ? 0.4 : 0.15) ? `${name}_until` : undefined;
    const node = waitNode(kind, name, until);
    const before = [...giveUrl(node), ...(until ? setDeadline(until) : [])];
    return kind === "sleep" ? [...before, node] : [...before, node, known({ ...plain(), reads: name })];
  }

  function giveUrl({ kind, name }: Wait): Step[] {
    if (kind !== "signal" || !often("callbacks", 0.2, 0.9)) return [];
    const retries = chance(0.3) && { flaky: 1, retry: { attempts: 3, delayMs: pick([0, 3000]) } };
    return [known({ ...plain(), ...retries, gives: name, picks: "same" })];
  }

  /** With a sleep after it, the deadline may pass before the run reaches its wait. */
  function setDeadline(field: string): Block[] {
    const setter = known({ ...plain(), sets: { field, ms: pick([0, 500, 4000, 90_000]), asText: chance(0.5) } });
    return chance(0.5) ? [setter] : [setter, known({ kind: "sleep", name: newName(), ms: 6000 })];
  }

  function innerLimits(): GraphLimits {
    const bound = pick([
      { maxSteps: between(1, 5) },
      { maxVisitsPerNode: between(1, 2) },
      { maxVisitsPerNode: 1 },
      { timeLimitMs: span(8000) },
      {},
    ]);
    return { ...bound, per: pick([undefined, "run", "wait"] as const) };
  }

  function oneNode(depth: number): Block[] {
    if (isChildNext()) return [childNode()];
    const kind = pick(["step", "step", "signal", "signal", "approval", "sleep"] as const);
    return [kind === "step" ? known({ ...anyStep(newName(), depth), rescued: chance(0.2) }) : waitNode(kind)];
  }

  /** With the nodes that go before it and after it. */
  function group(kind: Group["kind"], { depth, looping }: Place): Block[] {
    const name = newName();
    const isRace = kind !== "subgraph" && chance(theme === "races" ? 0.9 : theme === "callbacks" ? 0.5 : 0.15);
    const body = (): Block[] => blocks({ depth: depth + 1, looping }, isRace ? 1 : between(1, 2));
    const isNamed = kind === "parallel" && chance(isRace ? 0.8 : 0.2);
    const single = Array.from({ length: isRace ? between(2, 3) : 2 }, () => isNamed && chance(0.6));
    const overHandler = kind === "map" && chance(theme ? 0.2 : 0.5);
    const bodies = overHandler
      ? [[known(anyStep(name, depth + 1), `${name}[]`)]]
      : kind === "parallel"
        ? single.map((isSingle) => (isSingle ? oneNode(depth + 1) : body()))
        : [body()];
    const concurrency = kind === "subgraph" ? undefined : pick([1, 2, 16]);
    const limits = !overHandler && !single.includes(true) && often("bounds", 0.15, 0.8) ? innerLimits() : undefined;
    const names = isNamed ? bodies.map(([first], index) => (single[index] ? first.name : `lane ${index}`)) : undefined;
    const need = isRace ? pick([1, 1, 2]) : undefined;
    const rescued = !looping && often("failures", 0.25, 0.6);
    const givers = bodies.flatMap(([first], index) => (single[index] ? giveUrl(first as Wait) : []));
    const isFollowed = (isRace || rescued) && chance(0.7);
    return [
      ...givers,
      known({ kind, name, bodies, names, need, concurrency, limits, rescued }),
      ...(isFollowed ? [known({ ...plain(), reads: isRace ? name : undefined })] : []),
    ];
  }

  function block(place: Place): Block[] {
    if (count > 0 && isChildNext()) return [childNode()];
    const groups = place.depth < 2 && count < 8 ? GROUPS : [];
    const kind =
      theme && count === 0
        ? pick([...GROUPS, "loop", ...(theme === "races" || theme === "callbacks" ? RACING : [])] as const)
        : pick([...KINDS, ...groups, ...(theme ? THEMES[theme] : []), ...(theme === "races" ? groups : [])]);
    if (kind === "ask") return [known({ ...plain(), asks: true }), known(plain())];
    if (kind === "approval" || kind === "signal" || kind === "sleep") return wait(kind);
    if (kind === "loop" && !place.looping) {
      const large = chance(0.15);
      const body = large ? [known({ ...plain(), large })] : blocks({ ...place, looping: true }, 1);
      return [{ kind, name: known(plain()).name, body, times: large ? 4 : between(2, 3) }];
    }
    if (kind !== "step" && kind !== "loop") return group(kind, place);
    if (chance(place.depth > 0 ? 0.12 : 0.04)) return [known({ ...plain(), fails: newName() })];
    const step = anyStep(newName(), place.depth);
    const rescued = chance(step.doom && step.doom !== "unmended" ? 0.6 : 0.1);
    return [known({ ...step, rescued, resets: place.depth === 0 && chance(0.1) })];
  }

  const blocks = (place: Place, length: number): Block[] => Array.from({ length }, () => block(place)).flat();

  const top = blocks({ depth: 0, looping: false }, between(1, theme || children ? 2 : 3));
  if (children && childNodes === 0) top.splice(pick([0, top.length]), 0, childNode());
  if (pools && ![...nodes.values()].some((node) => "pooled" in node)) top.unshift(known({ ...plain(), pooled: true }));
  const hasGrandchildren = childNodes === 1 && top.some(({ kind }) => kind === "child") && chance(0.5);

  return {
    blocks: top,
    nodes,
    items: Array.from({ length: pick([0, 1, 2, 2, 3, 3, 4]) }, (_, index) => 10 + index),
    submitted,
    perWait: !submitted && chance(0.15),
    undo: often("failures", 0.25, 0.5)
      ? known({ kind: "step", name: "undo", ms: 40, doom: chance(0.3) ? "unmended" : undefined, pooled: pools })
      : undefined,
    editable: chance(0.5),
    budget: chance(0.15) ? { max: between(0, 4), onExceed: pick(["pause", "pause", "fail"] as const) } : undefined,
    keyed: keys,
    generations: hasGrandchildren ? 3 : children ? 2 : 1,
    pool: pools ? { size: pick([1, 1, 2, 3]), by: chance(0.25) ? "tenant" : undefined } : undefined,
  };
}
