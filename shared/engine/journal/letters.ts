/**
 * A run's mailbox. Others leave letters there in place of writing to its journal, so a thousand children that end
 * together do not compete for its slots. A letter stays due until the run's dispatcher has stored what it says.
 */
import type { Boxes } from "../ports/boxes.ts";

const PREFIX = "!mail-";
const PAGE = 1000;

export const mailboxOf = (runId: string): string => PREFIX + runId;

export async function emptyMailbox(boxes: Boxes, runId: string): Promise<void> {
  const box = mailboxOf(runId);
  for (let rows = await boxes.first(box, "", PAGE); rows.length > 0; rows = await boxes.first(box, "", PAGE))
    await boxes.delete(
      box,
      rows.map(({ key }) => key),
    );
}
