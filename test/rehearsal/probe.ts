/** How the rehearsal's nodes tell the scenes what they do, and wait for them. */
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

/** Only node code has the variable. */
const probe = (name: string) => join(process.env.PROBE as string, name);
export const note = (runId: string, what: object) => appendFileSync(probe(runId), `${JSON.stringify(what)}\n`);

/** Its first attempt holds, ignoring its signal, until the test lets it go. */
export async function hold(_: unknown, { runId, attempt, idempotencyKey, signal }) {
  note(runId, { attempt, idempotencyKey });
  signal.addEventListener("abort", () => note(runId, { aborted: attempt }));
  while (attempt === 1 && !existsSync(probe(`${runId}.go`))) await pause(10);
  return { attempts: [attempt] };
}
