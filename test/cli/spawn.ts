import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { ROOT } from "../support/dev.ts";

export const spawnCli = (args: string[], env: Record<string, string | undefined> = {}) =>
  spawn(process.execPath, ["--import", "tsx", "cli/main.ts", ...args], {
    cwd: ROOT,
    env: { ...process.env, npm_command: undefined, MILEPOST_TOKEN: undefined, ...env },
  });

export async function milepost(args: string[], env: Record<string, string | undefined>, stdin = "") {
  const child = spawnCli(args, env);
  child.stdin.end(stdin);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code, stdout, stderr };
}

export const RAW_CONTROL = /(?!\n)[\p{Cc}\p{Bidi_Control}]/u;
