/** A run's visits to its nodes, by number, by box and by branch. All names and paths here are the drawn ones. */
import type { Shape } from "../../../../shared/graph/model/graph.ts";
import { START } from "../../../../shared/graph/model/spec.ts";
import type { RunEvent } from "../../../../shared/run/model/public-types.ts";
import { linkId, placeId, type Site, siteOf } from "./places.ts";
import type { Branch, Place, Row, Step } from "./steps.ts";

export class Visits {
  readonly rows: Row[] = [];
  readonly steps = new Map<number, Step>();
  readonly places = new Map<string, Place>();
  /** The links taken, and the starts and ends reached. */
  readonly taken = new Set<string>();
  readonly shape: Shape;
  isUndoing = false;
  readonly #latest = new Map<string, Step>();
  readonly #sites = new Map<string, Site>();

  constructor(shape: Shape) {
    this.shape = shape;
  }

  protected siteOf(path: string): Site {
    const site = this.#sites.get(path) ?? siteOf(this.shape, path);
    this.#sites.set(path, site);
    return site;
  }

  /** The step that holds a branch. */
  protected holderOf(path: string): Step | undefined {
    const { parentPath } = this.siteOf(path);
    return parentPath === undefined ? undefined : this.#latest.get(parentPath);
  }

  /** An earlier round of a loop had the same paths, and its steps do not count. */
  protected latestIn(path: string): Step | undefined {
    const step = this.#latest.get(path);
    return step?.parent === this.holderOf(path) ? step : undefined;
  }

  protected latestOfAll(): Iterable<Step> {
    return this.#latest.values();
  }

  protected branchAt(path: string): Branch | undefined {
    const branches = this.holderOf(path)?.branches;
    const { scope, label } = this.siteOf(path);
    if (branches?.has(path) === false) branches.set(path, { scope, label });
    return branches?.get(path);
  }

  /** The visit that is under way at a node, or else a new one. */
  protected visit({ sequence, at }: RunEvent, path: string, node: string): Step {
    const before = this.latestIn(path);
    if (before?.node === node && !before.isLeft) return before;
    const { scope, depth } = this.siteOf(path);
    const parent = this.holderOf(path);
    const id = scope ? placeId(scope, node) : `${parent?.place.id}*`;
    const place = this.places.get(id) ?? { id, visits: 0, latest: new Map() };
    const spec = scope?.spec.nodes.find(({ name }) => name === node);
    const where = { sequence, at, node, path: path || undefined, depth, place, parent, spec, isUndo: this.isUndoing };
    const blank = { events: [], branches: new Map(), finished: new Set<Branch>(), attempts: 0 };
    const step: Step = { kind: "step", ...where, ...blank, status: "waiting" };
    this.places.set(id, place);
    place.latest.set(path, step);
    const branch = this.branchAt(path);
    if (branch) branch.latest = step;
    // No event names the link to the first node of a graph.
    const isFirst =
      !before && scope?.spec.edges.some((edge) => edge.from === START && "to" in edge && edge.to === node);
    if (scope && isFirst)
      this.taken.add(placeId(scope, START)).add(linkId(scope, { from: START, to: node, kind: "fixed" }));
    this.#latest.set(path, step);
    this.rows.push(step);
    return step;
  }

  protected number(step: Step, number: number): Step {
    step.step = number;
    step.place.visits++;
    this.steps.set(number, step);
    return step;
  }
}
