/** How far back a list goes, as a person writes it in an option or the console's address. */

const UNIT_MS = { s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const DURATION = /^(\d+(?:\.\d+)?) ?(s|m|min|h|d|w)$/;
const ISO = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?$/;

export const SINCE_RULE = "Give a duration such as 30m, 2h or 7d, or an ISO 8601 time such as 2027-01-31T09:00:00Z.";

/** The ISO 8601 time that the text means, if any. A date or time with no offset is the reader's local one. */
export function sinceIn(text: string, now: number): string | undefined {
  const [, amount, unit] = DURATION.exec(text) ?? [];
  if (amount) return new Date(Math.max(0, now - Number(amount) * UNIT_MS[unit as "s"])).toISOString();
  const [, day, time = "T00:00"] = ISO.exec(text) ?? [];
  // `Date` would read 30 February as a day in March.
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return undefined;
  return new Date(day + time).toJSON() ?? undefined;
}
