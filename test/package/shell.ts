import { execFile, spawn } from "node:child_process";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { follow, ROOT } from "../support/dev.ts";

// What `npm run` says about this project must not reach another.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|VITEST|NODE_PATH)/.test(name),
);
const env = {
  ...Object.fromEntries(inherited),
  PATH: process.env.PATH?.split(":")
    .filter((entry) => !entry.includes("node_modules"))
    .join(":"),
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_prefer_offline: "true",
};

export async function sh(cwd: string, command: string, ...args: string[]) {
  try {
    return (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
  } catch (error) {
    throw new Error(`${(error as Error).message}\n${(error as { stdout: string }).stdout}`);
  }
}

/** The working tree as a repository of its own, so that packing touches nothing here. */
export async function snapshot(folder: string) {
  const files = (await sh(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")).split("\0");
  for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(folder, file));
  await sh(folder, "git", "init", "-q");
  await sh(folder, "git", "add", ".");
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  await sh(folder, "git", ...identity, "commit", "-qm", "Snapshot");
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
}

/** Runs `use` while a command serves. npm starts it through a shell, so it gets a process group to end. */
export async function serving(cwd: string, command: string[], use: (url: string) => Promise<void>) {
  const child = spawn(command[0] as string, command.slice(1), { cwd, env: { ...env, PORT: "0" }, detached: true });
  const server = follow(child);
  try {
    await use((await server.printed(/^listening on (\S+)\n/m))[1] as string);
  } finally {
    if (child.exitCode === null) process.kill(-(child.pid as number), "SIGKILL");
    await server.exited;
  }
}
