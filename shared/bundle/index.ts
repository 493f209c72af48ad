import { resolve } from "node:path";
import { buildSync } from "esbuild";
import { bundleFailure } from "./failure.ts";
import { workerOptions } from "./options.ts";

export { bundleFailure } from "./failure.ts";
export { bundleOptions, ownFile } from "./options.ts";

/** Writes the node function's worker, with all the app's packages inside it, and its source map. */
export function bundleWorker({ app, outfile }: { readonly app: string; readonly outfile: string }): void {
  try {
    buildSync({ ...workerOptions(app), outfile: resolve(outfile) });
  } catch (error) {
    throw bundleFailure(error, app);
  }
}
