/**
 * Whoever loses a race to free a slot hands it in, so that one write of the holders can free many. These rows are only
 * hints: each loser goes on until it sees its slot freed, so anyone may delete them at any time.
 */
import type { Boxes } from "../../ports/boxes.ts";

const PREFIX = "freed-";
const MOST = 1000;

export const handIn = (boxes: Boxes, box: string, tokens: readonly string[]): Promise<unknown> =>
  Promise.all(tokens.map((token) => boxes.put(box, { key: PREFIX + token, body: token })));

export const handedIn = async (boxes: Boxes, box: string): Promise<string[]> =>
  (await boxes.first(box, PREFIX, MOST)).map(({ body }) => body);

export async function forgetHandedIn(boxes: Boxes, box: string, tokens: readonly string[]): Promise<void> {
  const keys = tokens.map((token) => PREFIX + token);
  if (keys.length > 0) await boxes.delete(box, keys);
}
