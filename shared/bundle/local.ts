/** A bundle that runs on the machine that made it, so the app's packages and files stay where they are. */
import { readFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import type { BuildOptions, Plugin } from "esbuild";
import { appFile, requireBanner, workerOptions } from "./options.ts";

/** Every worker thread loads these, and one file loads much faster than their hundreds. */
const BUNDLED = /^(milepost|zod|birpc|lru-cache|p-map|@cfworker\/json-schema)(\/|$)/;
const INSTALLED = /[\\/]node_modules[\\/].*\.[cm]?js$|\.node$/;

/** By full path, since the bundle is not in the app's folder. A linked package may be TypeScript, so it is bundled. */
const packagesInPlace: Plugin = {
  name: "packages-in-place",
  setup(build) {
    build.onResolve({ filter: /^[^./]|\.node$/ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
      if (pluginData === packagesInPlace || BUNDLED.test(path) || isBuiltin(path)) return undefined;
      if (importer.endsWith("milepost-worker.js")) return undefined;
      const found = await build.resolve(path, { kind, importer, resolveDir, pluginData: packagesInPlace });
      if (!INSTALLED.test(found.path)) return undefined;
      const isRequired = kind === "require-call" || kind === "require-resolve";
      const target = isRequired ? found.path : pathToFileURL(found.path).href;
      return { path: target, external: true, sideEffects: found.sideEffects };
    });
  },
};

const HERE = "__milepostHere";

const filesInPlace: Plugin = {
  name: "files-in-place",
  setup(build) {
    build.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: "file" }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      if (!/import\.meta|__dirname|__filename/.test(source)) return undefined;
      const here = JSON.stringify({ url: pathToFileURL(path).href, dirname: dirname(path), filename: path });
      // On the first line, so that line numbers hold.
      return { contents: `var ${HERE} = ${here};${source.replace(/^\uFEFF?#!/, "//")}`, loader: "default" };
    });
  },
};

export function localOptions(app: string, outfile: string): BuildOptions {
  return {
    ...workerOptions(app),
    outfile,
    // Node's own rules, since Node is what loads the packages.
    conditions: [],
    mainFields: ["main"],
    banner: { js: requireBanner(JSON.stringify(appFile(app))) },
    define: {
      "import.meta.url": `${HERE}.url`,
      "import.meta.dirname": `${HERE}.dirname`,
      "import.meta.filename": `${HERE}.filename`,
      __dirname: `${HERE}.dirname`,
      __filename: `${HERE}.filename`,
    },
    plugins: [packagesInPlace, filesInPlace],
  };
}
