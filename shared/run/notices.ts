/** When the `notify` hook is owed a call, and what its result means. */
import type { Graph } from "../graph/graph.ts";
import { DEFAULTS } from "../graph/limits.ts";
import type { Draft } from "./draft.ts";
import type { Ask, Cursor, Link } from "./model.ts";
import { nodeAt } from "./places.ts";
import { CUT_OFF, jitter, type TaskResult } from "./results.ts";
import { clampTime, type Turn } from "./turn.ts";

export const NOTICE_TIMEOUT_MS = 60_000;
const NOTICES_AT_ONCE = 16;
const LONGEST_BACKOFF_MS = 10 * 60_000;

export interface Sending {
  readonly interruptId: string;
  readonly reminder: number;
  readonly links: readonly Link[];
}

export const newLink = (ask: Ask, hash: string, approver: string | undefined, now: number): Link => ({
  hash,
  interruptId: ask.id,
  approver,
  expiresAt: ask.until ?? now + DEFAULTS.linkLifeMs,
});

/** Returns what to send once the entry is stored, and when to look again. */
export function startNotices(
  turn: Turn,
  newLinkHash: () => string,
): { sendings: Sending[]; nextAt: number; inFlight: number } {
  const { draft } = turn;
  const owed = [...draft.run.ledgers.notices];
  const sendings: Sending[] = [];
  let inFlight = owed.filter(([, notice]) => notice.sending).length;
  let nextAt = Infinity;
  for (const [id, { sending, dueAt, reminder }] of owed) {
    if (sending) continue;
    if (dueAt > draft.at) nextAt = Math.min(nextAt, dueAt);
    else if (NOTICE_TIMEOUT_MS > turn.timeLeftMs) turn.stalled = true;
    else if (inFlight < NOTICES_AT_ONCE) {
      const ask = draft.run.asking.get(id)?.wait as Ask;
      const links = (ask.approvers ?? [undefined]).map((approver) => newLink(ask, newLinkHash(), approver, draft.at));
      draft.add({ t: "notify", id, links });
      sendings.push({ interruptId: id, reminder, links });
      inFlight += 1;
    }
  }
  return { sendings, nextAt, inFlight };
}

function reminderTime(draft: Draft, graph: Graph, cursor: Cursor): number | undefined {
  const spec = cursor.wait?.kind === "approval" ? nodeAt(graph, cursor).spec : undefined;
  const every = spec?.kind === "approval" ? spec.remindEveryMs : undefined;
  return every === undefined ? undefined : clampTime(draft.at + every);
}

export function acceptNotice(draft: Draft, graph: Graph, id: string, result: TaskResult): void {
  const notice = draft.run.ledgers.notices.get(id);
  const cursor = draft.run.asking.get(id);
  if (!notice || !cursor) return;
  const { reminder, attempts } = notice;
  if (result.kind === "done") {
    draft.add({ t: "notified", id, reminder, nextAt: reminderTime(draft, graph, cursor) });
    return;
  }
  const backoff = Math.min(500 * 2 ** attempts, LONGEST_BACKOFF_MS) * (0.5 + jitter(draft, id) / 2);
  const nextAt = clampTime(draft.at + (result === CUT_OFF && attempts === 1 ? 0 : backoff));
  const message = "message" in result ? result.message : `The notify hook did not finish: ${result.kind}.`;
  draft.add({ t: "unnotified", id, reminder, nextAt, message });
}
