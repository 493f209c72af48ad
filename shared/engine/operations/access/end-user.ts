import { hasCode, isPassing } from "../../../base/errors.ts";
import { defined } from "../../../base/json.ts";
import type { Graph } from "../../../graph/model/graph.ts";
import type { EndUsersSpec } from "../../../graph/model/spec.ts";
import type { Actor, Caller, RunView } from "../../../run/model/public-types.ts";
import type { Context } from "../../journal/context.ts";
import { scopedId, unknownRun, unscopedId } from "../../journal/run-ids.ts";
import { originOf } from "../events.ts";
import { starterOf } from "../start.ts";
import { readableState } from "./readable-state.ts";
import { isStarter, ownView, withheld } from "./views.ts";

/** A graph that is open to end users, as it is deployed now. So what a deploy closes is closed in old runs too. */
export interface OpenGraph extends EndUsersSpec {
  readonly graph: Graph;
}

export interface OwnRun extends OpenGraph {
  /** The id that is unique in the deployment. */
  readonly id: string;
}

/** The end user for whom a request is made. */
export class EndUser {
  readonly context: Context;
  readonly name: string;
  /** For the history, which holds no claims. */
  readonly actor: Actor;
  /** Only where they call with a token of their own. */
  readonly claims: Caller["claims"];
  /** Not so for a backend that lacks the read right, since naming an end user must never show it more. */
  readonly #mayRead: boolean;

  constructor(context: Context, { id, via, endUser, claims }: Caller, mayRead: boolean) {
    this.context = context;
    this.name = endUser as string;
    this.actor = defined({ id, via, endUser });
    this.claims = claims;
    this.#mayRead = mayRead || claims !== undefined;
  }

  /** Nothing for a graph that is closed, as for one that is not there. */
  async graph(id: string): Promise<OpenGraph | undefined> {
    const named = await this.context.catalog.named(id).catch((error) => {
      if (!hasCode(error, "unknown_graph", "incompatible_graph")) throw error;
    });
    return named?.graph.spec.endUsers && { ...named.graph.spec.endUsers, graph: named.graph };
  }

  /** An id that they chose has their prefix. One that they did not, such as a fork's, has none. */
  async run(given: string): Promise<OwnRun> {
    const own = (await this.#chosen(given)) ?? (await this.#unchosen(given));
    if (!own) throw unknownRun(given);
    return own;
  }

  /** Whether a new run of theirs under this id would hide one whose id they did not choose. */
  async wouldHide(given: string): Promise<boolean> {
    return (await this.#unchosen(given)) !== undefined && (await this.#chosen(given)) === undefined;
  }

  #chosen(given: string): Promise<OwnRun | undefined> {
    return this.#runAt(scopedId(this.name, given));
  }

  /** Damage to someone else's run must not give away that it is there. */
  #unchosen(given: string): Promise<OwnRun | undefined> {
    return this.#runAt(given).catch((error) => (isPassing(error) ? Promise.reject(error) : undefined));
  }

  async #runAt(id: string): Promise<OwnRun | undefined> {
    const origin = await originOf(this.context, id).catch((error) => {
      if (!hasCode(error, "unknown_run")) throw error;
    });
    const open = origin?.endUser === this.name ? await this.graph(origin.graph) : undefined;
    return open && { ...open, id };
  }

  async view(open: OpenGraph, run: RunView): Promise<object> {
    // During a long wait the run may have been erased, and its id used again.
    if (run.owner !== this.name || run.graph !== open.graph.id) throw unknownRun(run.id);
    if (!this.#mayRead && !(await isStarter(this.actor, () => starterOf(this.context, run.id))))
      return withheld({ ...run, id: unscopedId(this.name, run.id) });
    const stored = run.shape === open.graph.hash ? open.graph : await this.context.catalog.stored(run.shape);
    const state = readableState(open.graph, stored, run.state, run.status === "blocked");
    return ownView(this.name, run, state, open.may?.includes("answer") === true);
  }
}
