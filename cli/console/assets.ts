import { readFile } from "node:fs/promises";
import type { OutputFile } from "esbuild";

export const ASSET_TYPES = {
  "main.js": "text/javascript; charset=utf-8",
  "main.css": "text/css; charset=utf-8",
} as const;
export type AssetName = keyof typeof ASSET_TYPES;

let bundled: Promise<OutputFile[]> | undefined;

/** The package has the assets built. A source checkout builds them for the first visitor. */
export async function readAsset(name: AssetName): Promise<string> {
  if (!import.meta.url.endsWith(".ts")) return readFile(new URL(`assets/${name}`, import.meta.url), "utf8");
  bundled ??= import("./build.ts").then(({ buildConsole }) => buildConsole());
  return ((await bundled).find(({ path }) => path.endsWith(name)) as OutputFile).text;
}
