import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { localConfig } from "./dynalite.ts";

/** A moto server on a free port. `env` adds to its environment, as for `MOTO_PORT`. */
export async function startMoto(env: Record<string, string> = {}) {
  const program = resolve(process.env.MILEPOST_TOOLS ?? ".tools", "aws/bin/moto_server");
  if (!existsSync(program)) throw new Error(`${program} is missing. Install moto there, or set MILEPOST_TOOLS.`);
  const child = spawn(program, ["-H", "127.0.0.1", "-p", "0"], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  const endpoint = await new Promise<string>((found, fail) => {
    let output = "";
    child.stderr.on("data", function look(data) {
      output += data;
      const address = /Running on (http:\/\/127\.0\.0\.1:\d+)\D/.exec(output)?.[1];
      if (!address) return;
      child.stderr.off("data", look).resume();
      found(address);
    });
    exited.then(() => fail(new Error(`moto stopped before it listened:\n${output}`)), fail);
  });
  return {
    endpoint,
    clientConfig: localConfig(endpoint),
    async close() {
      child.kill();
      await exited;
    },
  };
}
