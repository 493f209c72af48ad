import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { AssetHashType, DockerImage } from "aws-cdk-lib";
import { Code } from "aws-cdk-lib/aws-lambda";
import { type BuildOptions, buildSync, type OutputFile } from "esbuild";
import { bundleFailure } from "../shared/bundle/failure.ts";
import { appFile, bundleOptions, LEAN, ownFile, workerOptions } from "../shared/bundle/options.ts";
import { MilepostError } from "../shared/graph/errors.ts";
import type { Kind } from "./access.ts";
import type { Outline, Report } from "./outline.ts";
import type { MilepostProps } from "./props.ts";

type Source = Pick<MilepostProps, "app" | "bundling">;

const LOAD_TIMEOUT_MS = 60_000;
const literal = JSON.stringify;

/** As if into the app's folder, so that source maps name files from there, whoever builds them. */
function build({ app, bundling }: Source, options: BuildOptions): OutputFile[] {
  try {
    return buildSync({
      ...options,
      external: bundling?.externalModules?.slice(),
      outdir: dirname(appFile(app)),
      outExtension: { ".js": ".mjs" },
      write: false,
    }).outputFiles;
  } catch (error) {
    throw bundleFailure(error, app);
  }
}

const entry = (app: string, contents: string): BuildOptions => ({
  ...bundleOptions(app),
  stdin: { contents, sourcefile: "milepost-entry.js", resolveDir: dirname(appFile(app)) },
});

/** Constructs are synchronous and an app is an ES module, so it loads in a child process. */
export function readOutline(source: Source): Outline {
  const { app } = source;
  const program = `import { report } from ${literal(ownFile("cdk/outline"))};
await report(() => import(${literal(appFile(app))}));`;
  const [bundle] = build(source, { ...entry(app, program), ...LEAN, sourcemap: false });
  // The dispatcher has none of the user's variables either, so an app that needs one to load fails here instead.
  const env = Object.entries(process.env).filter(([name]) => /^(AWS_.*|HOME|PATH|SystemRoot)$/i.test(name));
  const child = spawnSync(process.execPath, ["--input-type=module"], {
    cwd: dirname(appFile(app)),
    env: { AWS_REGION: "us-east-1", ...Object.fromEntries(env) },
    input: bundle?.contents,
    stdio: ["pipe", "ignore", "inherit", "pipe"],
    timeout: LOAD_TIMEOUT_MS,
    maxBuffer: Infinity,
  });
  const ending = child.error?.message ?? `Its process ended with ${child.signal ?? `code ${child.status}`}.`;
  const report: Report = child.output?.[3]?.length ? JSON.parse(String(child.output[3])) : { error: ending };
  if (!("error" in report)) return report;
  throw new MilepostError(
    "invalid_app",
    `${app} failed to load: ${report.error}\nEvery function loads the app, without the node function's environment.`,
  );
}

function filesOf(source: Source, kind: Kind): OutputFile[] {
  const { app } = source;
  const [setUp, argument] =
    kind === "node"
      ? [`import { fileURLToPath } from "node:url";`, `fileURLToPath(new URL("worker.mjs", import.meta.url))`]
      : [`import app from ${literal(appFile(app))};`, "app"];
  const program = `${setUp}
import { createHandler } from ${literal(ownFile(`functions/lambda/${kind}`))};
export const handler = await createHandler(${argument});`;
  const options = entry(app, program);
  const define = { ...options.define, MILEPOST_LOADED_AT_SYNTH: "true" };
  // One file: with splitting, a dynamic import of a CommonJS package would lose its named exports.
  const files = build(source, { ...options, ...LEAN, define, entryNames: "index" });
  return kind === "node" ? [...files, ...build(source, { ...workerOptions(app), entryNames: "worker" })] : files;
}

export function codeOf(source: Source, kind: Kind): Code {
  const app = appFile(source.app);
  return Code.fromAsset(dirname(app), {
    assetHashType: AssetHashType.OUTPUT,
    bundling: {
      // CDK asks for an image, and never pulls it once the local bundler has succeeded.
      image: DockerImage.fromRegistry("unused"),
      // CDK reuses an asset whose options are equal as JSON.
      environment: { bundle: literal([app, kind, source.bundling?.externalModules]) },
      local: {
        tryBundle(folder) {
          for (const { path, contents } of filesOf(source, kind)) writeFileSync(join(folder, basename(path)), contents);
          return true;
        },
      },
    },
  });
}
