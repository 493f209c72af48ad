import { existsSync } from "node:fs";
import { resolve } from "node:path";

/** A program that `.ci/tools` installs. */
export function tool(path: string) {
  const program = resolve(process.env.MILEPOST_TOOLS ?? ".tools", path);
  if (!existsSync(program)) throw new Error(`${program} is missing. Run .ci/tools, or set MILEPOST_TOOLS.`);
  return program;
}
