import { rank } from "../../base/sorted.ts";
import { pageOf, placeAt, placeOf, timeAt } from "../../engine/ports/page-token.ts";
import type { Heads, Listed, Page, PageQuery } from "../../engine/ports/store.ts";
import { isFinished, STATUSES } from "../../run/model/public-types.ts";
import { type Item, numberIn, text, textIn } from "./attributes.ts";
import type { Items } from "./items.ts";
import {
  aliasKey,
  DUE,
  EVERY_RUN,
  graphIn,
  inboxOf,
  ownerList,
  runIdIn,
  startIn,
  statusList,
  termList,
} from "./list-keys.ts";
import { merge, type Shards } from "./shards.ts";
import { DUE_INDEX, GRAPH_INDEX, type IndexSchema, LIST_INDEX } from "./table.ts";

type Lists = readonly [index: IndexSchema, names: readonly string[]];

const UNFINISHED = STATUSES.filter((status) => !isFinished(status));
const placeIn = (item: Item): string => textIn(item, "p");

/** The heads of runs that began in format 1 are under the bare names of their statuses. */
function listsOf({ statuses, owner, term, graph }: Parameters<Heads["list"]>[0]): Lists {
  if (owner !== undefined) return [GRAPH_INDEX, statuses.map((status) => ownerList(owner, status))];
  if (statuses) return [LIST_INDEX, [...statuses.map(statusList), ...statuses]];
  if (term !== undefined) return [LIST_INDEX, [termList(term)]];
  return graph === undefined ? [LIST_INDEX, [EVERY_RUN, ...STATUSES]] : [GRAPH_INDEX, [graph]];
}

/** The reads of the three indexes. */
export function dynamoLists(items: Items, shards: Shards): Pick<Heads, "due" | "list" | "withAlias" | "postings"> {
  function newestFirst([index, names]: Lists, limit: number, below?: string): AsyncGenerator<Item> {
    const streams = names.flatMap((name) =>
      shards.keys(name).map((key) =>
        items.each({
          IndexName: index.name,
          KeyConditionExpression: `${index.partitionKey.name} = :key${below ? " AND p < :below" : ""}`,
          ExpressionAttributeValues: { ":key": key, ...(below && { ":below": text(below) }) },
          ScanIndexForward: false,
          // A shard's fair share, with enough to spare that it seldom needs a second request.
          Limit: Math.min(limit + 1, Math.ceil((limit / shards.count) * 1.25) + 10),
        }),
      ),
    );
    return merge(streams, (a, b) => placeIn(a) > placeIn(b));
  }

  /** Filters here: a filter expression costs the same, and would make each shard search on for a match of its own. */
  async function pageFrom<Row>(
    lists: Lists,
    { cursor, limit, since = Number.NEGATIVE_INFINITY }: PageQuery & { since?: number },
    rowOf: (item: Item, at: number) => Row | undefined,
  ): Promise<Page<Row>> {
    const rows: [string, Row][] = [];
    for await (const item of newestFirst(lists, limit, placeAt(cursor))) {
      const place = placeIn(item);
      if (timeAt(place) < since) break;
      // A run may have one value in two fields, or be under two keys while an index lags.
      const row = place === rows.at(-1)?.[0] ? undefined : rowOf(item, timeAt(place));
      if (row && rows.push([place, row]) > limit) break;
    }
    return pageOf(rows, limit);
  }

  /** No run got its status before it started. So the lists by status are read only down to the page's oldest start. */
  async function askingPage({ graph, cursor, limit }: PageQuery): Promise<Page<Listed>> {
    const below = placeAt(cursor);
    const rows: [string, Listed][] = [];
    for await (const item of newestFirst(listsOf({ statuses: UNFINISHED, limit }), limit)) {
      if (placeIn(item) < (rows[limit]?.[0] ?? "")) break;
      const row = { runId: runIdIn(item), at: startIn(item), graph: graphIn(item) };
      const place = placeOf(row.at, row.runId);
      if (!item.a?.BOOL || row.graph !== (graph ?? row.graph) || (below !== undefined && place >= below)) continue;
      const index = rank(rows, ([other]) => other > place);
      if (rows[index]?.[0] !== place) rows.splice(index, 0, [place, row]);
      rows.splice(limit + 1);
    }
    return pageOf(rows, limit);
  }

  return {
    async *due(time) {
      const streams = shards.keys(DUE).map((key) =>
        items.each({
          IndexName: DUE_INDEX.name,
          KeyConditionExpression: "dk = :key AND d <= :time",
          ExpressionAttributeValues: { ":key": key, ":time": { N: String(Math.min(time, Number.MAX_SAFE_INTEGER)) } },
          Limit: 250,
        }),
      );
      // Longest overdue first, so that a sweep which runs out of time starves no shard.
      for await (const item of merge(streams, (a, b) => numberIn(a, "d") < numberIn(b, "d"))) yield runIdIn(item);
    },

    list: (query) =>
      query.asking
        ? askingPage(query)
        : pageFrom<Listed>(listsOf(query), query, (item, at) => {
            if (query.owner !== undefined) return { runId: runIdIn(item), at };
            const graph = graphIn(item);
            return graph === (query.graph ?? graph) ? { runId: runIdIn(item), at, graph } : undefined;
          }),

    async withAlias(alias) {
      const found = await items.all({
        IndexName: DUE_INDEX.name,
        KeyConditionExpression: "dk = :key",
        ExpressionAttributeValues: { ":key": aliasKey(alias) },
      });
      return found.map(runIdIn);
    },

    postings: ({ approver, ...query }) =>
      pageFrom([LIST_INDEX, [inboxOf(approver)]], query, (item, createdAt) => {
        const graph = graphIn(item);
        if (graph !== (query.graph ?? graph)) return undefined;
        return { runId: runIdIn(item), interruptId: textIn(item, "i"), approver, graph, createdAt };
      }),
  };
}
