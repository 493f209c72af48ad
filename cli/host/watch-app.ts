import { mkdir, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { type BuildResult, context, type Plugin } from "esbuild";
import { bundleFailure } from "../../shared/bundle/failure.ts";
import { localOptions } from "../../shared/bundle/local.ts";
import type { App } from "../../shared/engine/app.ts";
import { systemClock } from "../../shared/engine/clock.ts";
import { importApp } from "../load-app.ts";

/** One state of the app's files. */
export interface Version {
  readonly app: App;
  readonly workerFile: string;
  /** Removes its files. */
  discard(): Promise<void>;
}

export interface AppWatch {
  readonly first: Promise<Version>;
  /** Gets each later version, or the reason why there is none. Saves made before the call are not lost. */
  follow(saved: (version: Promise<Version>) => Promise<void>): void;
  close(): Promise<void>;
}

/** Bundles the app into `folder`, now and whenever it or something that it imports is saved. */
export async function watchApp(path: string, folder: string): Promise<AppWatch> {
  async function load(result: BuildResult): Promise<Version> {
    if (result.errors.length > 0) throw bundleFailure(result, path);
    // Node never imports one path twice, and workers of the version before may still start.
    const workerFile = join(folder, systemClock.randomId().slice(0, 8), "worker.mjs");
    const home = dirname(workerFile);
    const discard = (): Promise<void> => rm(home, { recursive: true, force: true });
    await mkdir(home, { recursive: true });
    await Promise.all(
      (result.outputFiles ?? []).map((file) => writeFile(join(home, basename(file.path)), file.contents)),
    );
    return { app: await importApp(workerFile, path), workerFile, discard };
  }

  let begin: ((version: Promise<Version>) => void) | undefined;
  const first = new Promise<Version>((resolve) => {
    begin = resolve;
  });
  // The host awaits it once its store is open.
  first.catch(() => {});
  let follow!: AppWatch["follow"];
  const follower = new Promise<Parameters<AppWatch["follow"]>[0]>((resolve) => {
    follow = resolve;
  });
  let last = "";

  const onSave: Plugin = {
    name: "on-save",
    setup: (build) =>
      build.onEnd((result) => {
        const outcome = JSON.stringify([result.errors, result.outputFiles?.map(({ hash }) => hash)]);
        if (outcome === last) return;
        last = outcome;
        if (begin) begin(load(result));
        else void follower.then((saved) => saved(load(result)));
        begin = undefined;
      }),
  };
  const options = localOptions(path, join(folder, "version", "worker.mjs"));
  await rm(folder, { recursive: true, force: true });
  const builder = await context({ ...options, write: false, plugins: [...(options.plugins ?? []), onSave] });
  await builder.watch();
  // Ctrl-C also reaches esbuild's own process, which then answers nothing.
  return { first, follow, close: async () => void builder.dispose().catch(() => {}) };
}
