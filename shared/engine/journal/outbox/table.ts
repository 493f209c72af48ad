import { cancels, endings, starts } from "./children.ts";
import { claims } from "./claims.ts";
import { events } from "./events.ts";
import { inbox } from "./inbox.ts";
import type { OutboxKind } from "./kind.ts";
import { lookups } from "./lookups.ts";

/** Heads store these names. It is a function because some kinds write to journals, and so import the outbox in turn. */
export const outboxKinds = (): Readonly<Record<string, OutboxKind<unknown>>> => ({
  inbox,
  lookups,
  events,
  starts,
  cancels,
  endings,
  claims,
});
