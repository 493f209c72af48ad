import { createRequire } from "node:module";
import { dirname } from "node:path";

export interface Manifest {
  readonly version: string;
  readonly engines: Readonly<Record<string, string>>;
  readonly dependencies?: Readonly<Record<string, string>>;
  readonly devDependencies?: Readonly<Record<string, string>>;
}

// The package's own name finds its root from source and from dist alike.
const require = createRequire(import.meta.url);
export const packageRoot: string = dirname(require.resolve("milepost/package.json"));
export const manifest: Manifest = require("milepost/package.json");
