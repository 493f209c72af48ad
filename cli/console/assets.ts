/** The console's script and styles. The package ships them built, so its users install no browser library. */
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";

export const ASSET_TYPES = {
  "main.js": "text/javascript; charset=utf-8",
  "main.css": "text/css; charset=utf-8",
} as const;
export type AssetName = keyof typeof ASSET_TYPES;

/** Needs a source checkout. With `outdir` it also writes the files there. */
export async function bundleConsole(outdir?: string): Promise<string[]> {
  const { build } = await import("esbuild");
  const { outputFiles = [] } = await build({
    entryPoints: [fileURLToPath(new URL("app/main.tsx", import.meta.url))],
    outdir: outdir ?? "assets",
    write: outdir !== undefined,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    logLevel: "silent",
  });
  return outputFiles.map((file) => file.text);
}

let bundled: Promise<string[]> | undefined;

export async function readAsset(name: AssetName): Promise<string> {
  if (!import.meta.url.endsWith(".ts")) return readFile(new URL(`assets/${name}`, import.meta.url), "utf8");
  bundled ??= bundleConsole();
  return (await bundled)[Object.keys(ASSET_TYPES).indexOf(name)] as string;
}
