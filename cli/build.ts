/** Builds `dist`. It runs on every install from source, so it leaves type checking to `npm run typecheck`. */
import { execFileSync } from "node:child_process";
import { chmod, cp, rm } from "node:fs/promises";
import { buildConsole } from "./console/build.ts";

await rm("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], { stdio: "inherit" });
await buildConsole("dist/cli/console");
await cp("cli/init/template", "dist/cli/init/template", { recursive: true });
await chmod("dist/cli/main.js", 0o755);
