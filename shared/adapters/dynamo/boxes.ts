import type { Boxes, Row } from "../../engine/ports/boxes.ts";
import { checkItemFormat, ITEM_FORMAT, type Item, keyOf, numberIn, numeric, text, textIn } from "./attributes.ts";
import { type Items, startingWith } from "./items.ts";
import { DUE } from "./list-keys.ts";
import type { Shards } from "./shards.ts";
import { RUN_PREFIX } from "./table.ts";

const ROW_PREFIX = "row#";

/** Under the runs' prefix, so that the sweeper finds both in the same reads. */
const rowKey = (box: string, key: string): Item => keyOf(RUN_PREFIX + box, ROW_PREFIX + key);

const rowIn = (item: Item): Row => ({
  key: textIn(item, "sk").slice(ROW_PREFIX.length),
  body: textIn(item, "b"),
  ...(item.d && { dueAt: numberIn(item, "d") }),
});

export function dynamoBoxes(items: Items, shards: Shards): Boxes {
  const attributesOf = (box: string, key: string, { body, dueAt }: Omit<Row, "key">): Item => ({
    v: ITEM_FORMAT,
    b: text(body),
    ...(dueAt !== undefined && { dk: shards.keyFor(DUE, box + key), d: numeric(dueAt) }),
  });
  return {
    async get(box, key) {
      const item = await items.get(rowKey(box, key));
      return item && rowIn(item);
    },
    async first(box, prefix, limit, after) {
      const ExclusiveStartKey = after === undefined ? after : rowKey(box, after);
      const page = await items.page({
        ...startingWith(RUN_PREFIX + box, ROW_PREFIX + prefix),
        Limit: limit,
        ExclusiveStartKey,
      });
      return page.items.map((item) => rowIn(checkItemFormat(item)));
    },
    put: async (box, row) => void (await items.put({ ...rowKey(box, row.key), ...attributesOf(box, row.key, row) })),
    swap: (box, key, before, after) => items.swap(rowKey(box, key), before, after && attributesOf(box, key, after)),
    // DynamoDB refuses a batch that names a key twice.
    delete: (box, keys) => items.deleteAll([...new Set(keys)].map((key) => rowKey(box, key))),
  };
}
