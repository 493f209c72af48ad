/** Says which runs a request matches. The lists only say where to look: heads decide, and for `find` the journals. */
import { isPassing } from "../../base/errors.ts";
import { foldCase, foundFields, mayEqual } from "../../run/model/finding.ts";
import type { Run } from "../../run/model/run.ts";
import { type BegunRun, exists } from "../../run/model/status.ts";
import type { Context } from "../journal/context.ts";
import { listingOf } from "../journal/heads.ts";
import { canBeId, scopedId, usualSpellings } from "../journal/run-ids.ts";
import { observeFault } from "../ports/observer.ts";
import type { ListOptions } from "../ports/operations.ts";
import { placeAt, placeOf } from "../ports/page-token.ts";
import type { Head, Listed, Listing } from "../ports/store.ts";

/** The fields of a run that a caller may see and search, each with the name by which they know it. */
export type Names = ReadonlyMap<string, string>;

/** What a caller may see of a listed run. It is a function where only the journal can tell. */
export type Sight = Names | ((run: BegunRun) => Promise<Names>);

/** Gives nothing for a run that is hidden. */
export type Visible = (listing: Listing) => Promise<Sight | undefined>;

const NO_NAMES: Names = new Map();

function seen(fields: Listing["fields"] = {}, names?: Names): [string, string | number][] {
  const shown = Object.entries(fields).filter(([name]) => names?.has(name) ?? true);
  return shown.map(([name, value]) => [names?.get(name) ?? name, value]);
}

type Row = Pick<Listed, "runId"> & Partial<Listed>;

export interface Match {
  readonly runId: string;
  readonly place: string;
  readonly listing: Listing;
}

export const newestFirst = (a: Match, b: Match): number => Number(a.place < b.place) - Number(a.place > b.place);

export class Matcher {
  readonly since: number | undefined;
  readonly #context: Context;
  readonly #options: ListOptions;
  readonly #visible: Visible | undefined;
  readonly #below: string | undefined;
  readonly #text: string | undefined;
  /** The ids that the text can stand for, in small letters. */
  readonly #ids: readonly string[];

  constructor(context: Context, options: ListOptions, visible?: Visible) {
    const { find, owner, since, cursor } = options;
    this.since = since === undefined ? since : Date.parse(since);
    this.#context = context;
    this.#options = options;
    this.#visible = visible;
    this.#below = placeAt(cursor);
    const text = find === undefined ? find : foldCase(find);
    this.#text = text;
    this.#ids =
      text === undefined ? [] : [text, ...(owner === undefined ? [] : [scopedId(owner, text)])].filter(canBeId);
  }

  /** The runs that may have the text to find as their id. */
  async named(): Promise<Match[]> {
    const aliased = await Promise.all(this.#ids.map((id) => this.#context.store.heads.withAlias(id)));
    const { find } = this.#options;
    const runIds = [
      ...this.#ids.flatMap(usualSpellings),
      ...aliased.flat(),
      ...(canBeId(find) ? [find as string] : []),
    ];
    const rows = runIds.map((runId) => ({ runId }));
    return this.likely(rows, true);
  }

  /**
   * Those of the rows whose heads fit, in order. A row with no time goes where its head says. A head's fields may lag, so
   * they never overrule a lookup.
   */
  async likely(rows: readonly Row[], isLookup: boolean): Promise<Match[]> {
    const { graph } = this.#options;
    const text = isLookup ? undefined : this.#text;
    const ofGraph = rows.filter((row) => graph === undefined || graph === (row.graph ?? graph));
    const times = new Map(ofGraph.toReversed().map(({ runId, at }) => [runId, at]));
    const heads = times.size > 0 ? await this.#context.store.heads.getAll([...times.keys()]) : [];
    const mayHold = ({ listing }: Head): boolean =>
      text === undefined || Object.values(listing?.fields ?? {}).some((shown) => mayEqual(shown, text));
    const fitting = heads.filter(mayHold).flatMap((head) => this.#fit(head, times.get(head.runId)) ?? []);
    return fitting.sort(newestFirst);
  }

  /** The match as the caller may see it, unless it is none after all. */
  async confirm(likely: Match): Promise<Match | undefined> {
    const { runId, listing } = likely;
    const sight = await this.#visible?.(listing);
    if (this.#visible && !sight) return undefined;
    const isInDoubt = typeof sight === "function";
    const names = isInDoubt ? NO_NAMES : sight;
    const fromHead = (): Listing | undefined => this.#shown(runId, listing, listing.fields, names);
    const fromJournal = async (run: Run): Promise<Listing | undefined> => {
      // The id may have been erased, and used for another graph.
      if (!exists(run) || run.origin.graph !== listing.graph) return undefined;
      const now = listingOf(run, this.#context.clock.now()) as Listing;
      return this.#shown(runId, now, foundFields(run), isInDoubt ? await sight(run) : names);
    };
    // A head that was settled in format 1 has no error.
    const isEnough = this.#text === undefined && !isInDoubt && (listing.status !== "failed" || listing.error);
    const present = isEnough
      ? fromHead()
      : await this.#context.cache
          .fresh(runId, ({ run }) => fromJournal(run))
          .catch((error) => {
            if (isPassing(error)) throw error;
            // A run that cannot be read must still be found, so that someone can delete it.
            observeFault(this.#context.observer, "Run listed without its journal", runId, error);
            return fromHead();
          });
    // It keeps its place, which is where the next page will look for it.
    return present && this.#isWanted(present) ? { ...likely, listing: present } : undefined;
  }

  /** The listing with only the named fields, if the text to find is its id or the whole value of one of them. */
  #shown(runId: string, listing: Listing, whole: Listing["fields"], names?: Names): Listing | undefined {
    const isMatch =
      this.#text === undefined ||
      this.#ids.includes(runId.toLowerCase()) ||
      seen(whole, names).some(([, value]) => foldCase(value) === this.#text);
    const fields = seen(listing.fields, names);
    return isMatch ? { ...listing, fields: fields.length > 0 ? Object.fromEntries(fields) : undefined } : undefined;
  }

  #isWanted(listing: Listing): boolean {
    const { graph = listing.graph, status = listing.status, owner = listing.owner } = this.#options;
    return graph === listing.graph && status === listing.status && owner === listing.owner;
  }

  #fit({ runId, listing }: Head, listedAt?: number): Match | undefined {
    if (!listing || !this.#isWanted(listing)) return undefined;
    const at = listedAt ?? (this.#options.status && listing.since) ?? listing.createdAt;
    const place = placeOf(at, runId);
    const isInRange = at >= (this.since ?? at) && (this.#below === undefined || place < this.#below);
    return isInRange ? { runId, place, listing } : undefined;
  }
}
