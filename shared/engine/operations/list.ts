import pMap from "p-map";
import { byteSize, defined } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { isoTime } from "../../base/time.ts";
import type { RunSummary } from "../../run/model/public-types.ts";
import type { Context } from "../journal/context.ts";
import type { ListOptions } from "../ports/operations.ts";
import { cursorOf, placeOf } from "../ports/page-token.ts";
import type { Listed } from "../ports/store.ts";
import { type Match, Matcher, newestFirst, type Visible } from "./list-matcher.ts";
import { type Plan, planOf } from "./list-plan.ts";

export const PAGE_SIZE = 100;

export interface RunPage {
  runs: RunSummary[];
  cursor?: string;
}

/**
 * Gives likely matches in order, a batch at a time. No list serves every mix of filters, so it reads the one that has the
 * right order, and as much of the others. If one of those ends first, as a rare graph's does, it sorts that one instead.
 */
async function* likelyMatches(matcher: Matcher, { ordered, others }: Plan): AsyncGenerator<Match[]> {
  let waiting = await matcher.named();
  let reached: string | undefined;
  const read = others.map((reader) => ({ reader, rows: [] as Listed[] }));
  while (!ordered.isDone) {
    for (const { reader, rows } of read) {
      // Most lookups are short, and most other pages fill at once.
      if (reached !== undefined || reader.isLookup) rows.push(...(await reader.next()));
      if (!reader.isDone) continue;
      const untimed = rows.map(({ runId, graph }) => ({ runId, graph }));
      const found = [...waiting, ...(await matcher.likely(untimed, reader.isLookup))].sort(newestFirst);
      return yield found.filter(({ place }) => reached === undefined || place < reached);
    }
    const rows = await ordered.next();
    const last = ordered.isDone ? undefined : rows.at(-1);
    const lowest = last ? placeOf(last.at, last.runId) : "";
    const found = [...waiting, ...(await matcher.likely(rows, ordered.isLookup))].sort(newestFirst);
    [waiting, reached] = [found.filter(({ place }) => place < lowest), lowest];
    yield found.filter(({ place }) => place >= lowest);
  }
}

const summaryOf = ({ runId: id, listing }: Match): RunSummary => {
  const { graph, status, createdAt, updatedAt, owner, fields, error } = listing;
  const times = { createdAt: isoTime(createdAt), updatedAt: isoTime(updatedAt) };
  return defined({ id, graph, status, ...times, owner, fields, error });
};

/** A page of the runs that a caller may see. What is hidden is left out before paging, so no cursor gives it away. */
export async function listVisible(context: Context, options: ListOptions, visible?: Visible): Promise<RunPage> {
  const { limit = PAGE_SIZE } = options;
  const matcher = new Matcher(context, options, visible);
  const seen = new Set<string>();
  const runs: RunSummary[] = [];
  let [bytes, place] = [0, ""];
  for await (const batch of likelyMatches(matcher, planOf(context.store.heads, options, matcher.since, limit + 1))) {
    const unseen = batch.filter(({ runId }) => !seen.has(runId) && seen.add(runId));
    while (unseen.length > 0) {
      const next = unseen.splice(0, limit + 1 - runs.length);
      for (const match of await pMap(next, (likely) => matcher.confirm(likely), { concurrency: 16 })) {
        if (!match) continue;
        const summary = summaryOf(match);
        bytes += byteSize(summary);
        if (runs.length === limit || bytes > LIMITS.payloadBytes) return { runs, cursor: cursorOf(place) };
        runs.push(summary);
        place = match.place;
      }
    }
  }
  return { runs };
}

export const list = (context: Context, options: ListOptions): Promise<RunPage> => listVisible(context, options);
