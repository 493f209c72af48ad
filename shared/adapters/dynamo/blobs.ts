import { padded } from "../../engine/ports/page-token.ts";
import type { Blobs } from "../../engine/ports/store.ts";
import { topFolder, withCheckedKeys } from "../blobs/keys.ts";
import { checkItemFormat, ITEM_FORMAT, keyOf, numberIn, numeric } from "./attributes.ts";
import { type Items, startingWith } from "./items.ts";
import { BLOB_PREFIX } from "./table.ts";

const PART_BYTES = 384 * 1024;

const partitionOf = (path: string): string => BLOB_PREFIX + topFolder(path);

/**
 * Blobs split over items. Each part says how many there are, and a blob exists only while all of them do. A key's
 * content never changes, so writers that overlap write the same parts.
 */
export const tableBlobs = (items: Items): Blobs =>
  withCheckedKeys({
    async put(key, body) {
      const bytes = Buffer.from(body);
      const count = Math.max(1, Math.ceil(bytes.length / PART_BYTES));
      // One at a time: a partition takes only 1 MB of writes a second.
      for (let part = 0; part < count; part++) {
        const b = { B: bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES) };
        await items.put({ ...keyOf(partitionOf(key), `${key} ${padded(part)}`), v: ITEM_FORMAT, n: numeric(count), b });
      }
    },

    async get(key) {
      const parts = (await items.all(startingWith(partitionOf(key), `${key} `))).map(checkItemFormat);
      if (!parts[0] || parts.length !== numberIn(parts[0], "n")) return undefined;
      return Buffer.concat(parts.map((part) => part.b?.B as Uint8Array)).toString();
    },

    async erase(folder) {
      await items.deleteAll(await items.keys(startingWith(partitionOf(folder), `${folder}/`)));
    },
  });
