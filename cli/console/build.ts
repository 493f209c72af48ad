/** Bundles the browser code. It needs a source checkout: the package ships the result, and no browser library. */
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type BuildOptions, build, type OutputFile, type Plugin } from "esbuild";

/** shared/graph/json.ts imports it for hashes, which the page never asks for. */
const DROP_CRYPTO: Plugin = {
  name: "drop-crypto",
  setup: ({ onResolve }) => onResolve({ filter: /^node:crypto$/ }, () => ({ external: true, sideEffects: false })),
};

const OPTIONS = {
  entryPoints: ["app/main.tsx", "app/main.css"].map((path) => fileURLToPath(new URL(path, import.meta.url))),
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  logLevel: "silent",
  plugins: [DROP_CRYPTO],
} satisfies BuildOptions;

/** Writes the assets under `outDir`, the folder of the compiled console. With none, it returns them. */
export async function buildConsole(outDir?: string): Promise<OutputFile[]> {
  const { outputFiles } = await build({ ...OPTIONS, outdir: join(outDir ?? "", "assets"), write: Boolean(outDir) });
  return outputFiles ?? [];
}
