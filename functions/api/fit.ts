/** Keeps every answer within one Lambda reply. The local host does the same, so that users meet it early. */
import type { Abridged, RunReply } from "../../shared/api/replies.ts";
import { byteSize } from "../../shared/graph/json.ts";
import type { RunView } from "../../shared/run/views.ts";
import { type Call, jsonText, type Reply } from "./call.ts";

/** Lambda allows 6 MiB. The rest is left for headers and addresses. */
export const REPLY_BYTES = 6_000_000;
/** A part of an answer this small is never worth leaving out. */
const SMALL_BYTES = 64 * 1024;

/** A body travels as a string in Lambda's JSON, so each quote and backslash is escaped again. */
export const escapedSize = (text: string): number => byteSize(text);
export const base64Size = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3) * 4;

export const fits = (text: string, room = REPLY_BYTES): boolean => text.length <= room && escapedSize(text) <= room;

/** An item that needs a reply to itself. If not even base64 can carry it, it is replaced by its small members. */
export async function abridge<Item extends object>(
  { operations }: Call,
  runId: string,
  item: Item,
  beside = "",
): Promise<Abridged<Item>> {
  const text = JSON.stringify(item);
  if (base64Size(text + beside) <= REPLY_BYTES || fits(text + beside)) return item;
  const fullUrl = await operations.offload(runId, text);
  if (!fullUrl) return item;
  const small = Object.entries(item).filter(([, member]) => byteSize(member) <= SMALL_BYTES);
  return { ...(Object.fromEntries(small) as Item), fullUrl };
}

/** The engine cuts pages by bytes, so only a page of one item can be too large. */
export async function fitPage<Item extends object>(
  call: Call,
  items: Item[],
  runIdOf: (item: Item) => string,
): Promise<Item[]> {
  const [only] = items;
  return only && items.length === 1 ? [await abridge(call, runIdOf(only), only)] : items;
}

async function fitInterrupts(call: Call, run: RunReply): Promise<RunReply> {
  const [first] = run.interrupts;
  const rest = JSON.stringify({ ...run, interrupts: [] });
  let room = REPLY_BYTES - escapedSize(rest);
  const end = run.interrupts.findIndex((interrupt) => {
    room -= escapedSize(JSON.stringify(interrupt));
    return room < 0;
  });
  if (!first || end < 0) return run;
  // One always stays, so that the run can be resumed.
  const interrupts = end > 0 ? run.interrupts.slice(0, end) : [await abridge(call, run.id, first, rest)];
  return { ...run, interrupts, interruptsOmitted: run.interrupts.length - interrupts.length || undefined };
}

export async function runReply(call: Call, status: number, run: RunView): Promise<Reply> {
  const text = JSON.stringify(run);
  if (fits(text)) return jsonText(status, text);
  const { state, ...rest } = run;
  const stateText = JSON.stringify(state);
  const stateUrl =
    stateText.length > SMALL_BYTES &&
    ((await call.operations.offload(run.id, stateText)) ?? `${call.origin}/runs/${run.id}/state`);
  return jsonText(status, JSON.stringify(await fitInterrupts(call, stateUrl ? { ...rest, stateUrl } : run)));
}

/** The document itself, or a redirect to a copy of it. */
export async function documentReply(call: Call, runId: string, value: unknown, redirect = true): Promise<Reply> {
  const text = JSON.stringify(value);
  const url = fits(text) ? undefined : await call.operations.offload(runId, text);
  return url ? jsonText(redirect ? 303 : 300, JSON.stringify({ url }), { location: url }) : jsonText(200, text);
}
