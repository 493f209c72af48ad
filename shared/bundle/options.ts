import { realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, extname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { BuildOptions } from "esbuild";
import { MilepostError } from "../base/errors.ts";

/** A module of this installation, named from its root with no ending: source, or what was built from it. */
export const ownFile = (name: string): string =>
  fileURLToPath(new URL(`../../${name}${extname(import.meta.url)}`, import.meta.url));

export const isInstalled = (file: string): boolean => /[\\/]node_modules[\\/]/.test(file);

export const WORKER_ENTRY = "milepost-worker.js";

export function appFile(app: string): string {
  if (statSync(app, { throwIfNoEntry: false })?.isFile()) return realpathSync(app);
  throw new MilepostError("invalid_app", `There is no app file at ${resolve(app)}. Check the path.`);
}

/** CommonJS packages inside an ES module need a `require`. `base` is code that gives its starting point. */
export const requireBanner = (base: string): string =>
  `import { createRequire as __milepostRequire } from "node:module"; const require = __milepostRequire(${base});`;

/** What every bundle that holds an app shares. It has no plugins, so `buildSync` takes it. */
export function bundleOptions(app: string): BuildOptions {
  const zod = dirname(createRequire(import.meta.url).resolve("zod/package.json"));
  return {
    absWorkingDir: dirname(appFile(app)),
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20",
    sourcemap: true,
    sourcesContent: false,
    logLevel: "silent",
    banner: { js: requireBanner("import.meta.url") },
    define: {
      __dirname: "import.meta.dirname",
      __filename: "import.meta.filename",
      // For `require.main === module` in a file with imports, which esbuild gives no `module`.
      "require.main": "null",
      module: "undefined",
    },
    alias: {
      milepost: ownFile("shared/index"),
      "milepost/ai": ownFile("shared/ai/index"),
      "milepost/ai/client": ownFile("shared/ai/client/index"),
      "milepost/cdk": ownFile("cdk/index"),
      "milepost/client": ownFile("shared/client/index"),
      "milepost/testing": ownFile("shared/testing/index"),
    },
    // Searched last, so an app's own zod wins.
    nodePaths: [dirname(zod)],
  };
}

/**
 * For Milepost's own functions, where it takes about a quarter off a cold start: the SDK's ES modules can be pruned.
 * The worker goes without, so that node code gets the builds of its packages that Node would choose.
 */
export const LEAN: BuildOptions = { mainFields: ["module", "main"], minifyWhitespace: true, minifySyntax: true };

/** What loads at first use, such as the S3 client, goes in files of its own, which a cold start does not parse. */
export const SPLIT: BuildOptions = { ...LEAN, splitting: true };

/** The bundle serves tasks when a node function starts it as a thread. Imported, it only exports the app. */
export function workerOptions(app: string): BuildOptions {
  const contents = `import app from ${JSON.stringify(appFile(app))};
import { serveTasks } from ${JSON.stringify(ownFile("functions/node/worker"))};
serveTasks(app);
export default app;`;
  return {
    ...bundleOptions(app),
    stdin: { contents, sourcefile: WORKER_ENTRY, resolveDir: dirname(appFile(app)) },
  };
}
