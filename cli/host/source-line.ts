import { dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { shortPath } from "../../shared/bundle/failure.ts";
import { ownFile } from "../../shared/bundle/options.ts";

const ROOT = dirname(ownFile("index"));
const OWN_FOLDERS = ["shared", "functions", "cli"].map((folder) => join(ROOT, folder) + sep);
const FRAME = /^\s+at (?:.*? \(|async )?((?:file:\/\/)?(?:\/|[A-Z]:\\).*?):(\d+):(\d+)\)?$/gm;

export const isUsers = (file: string): boolean =>
  !/[\\/]node_modules[\\/]/.test(file) && !OWN_FOLDERS.some((folder) => file.startsWith(folder));

/** ` (app.ts:12:5)` for the innermost frame in the user's own code, or nothing. */
export function sourceLine(stack: unknown): string {
  for (const [, place = "", line, column] of String(stack).matchAll(FRAME)) {
    const file = place.startsWith("file:///") ? fileURLToPath(place) : place;
    if (isUsers(file) && !file.endsWith(`${sep}worker.mjs`)) return ` (${shortPath(file)}:${line}:${column})`;
  }
  return "";
}
