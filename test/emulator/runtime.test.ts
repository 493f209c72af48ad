import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Loose } from "../cdk/template.ts";
import { PATIENTLY } from "../rehearsal/cloud.ts";
import type { Lambda } from "../rehearsal/lambdas.ts";
import { cloud, settled, start } from "../rehearsal/stage.ts";
import { tool } from "../support/tools.ts";

async function freeAddress() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return `127.0.0.1:${port}`;
}

/** Sends a function's invocations to its bundle under AWS's own runtime client and emulator. */
async function emulate(lambda: Lambda) {
  const [address, runtimeAddress] = [await freeAddress(), await freeAddress()];
  const { Handler, Timeout, MemorySize } = lambda.resource;
  const flags = ["--runtime-interface-emulator-address", address, "--runtime-api-address", runtimeAddress];
  const child = spawn(
    tool("aws/bin/aws-lambda-rie"),
    [...flags, tool("ric/node_modules/.bin/aws-lambda-ric"), Handler],
    {
      cwd: cloud.template.folderOf(lambda.resource),
      env: {
        ...lambda.environment,
        PATH: process.env.PATH,
        AWS_LAMBDA_FUNCTION_TIMEOUT: String(Timeout),
        AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(MemorySize),
      },
      stdio: ["ignore", "pipe", "ignore"],
    },
  );
  child.stdout.setEncoding("utf8").on("data", (text) => lambda.output.push(...text.split("\n")));
  const exited = once(child, "exit");
  onTestFinished(async () => void (child.kill() && (await exited)));
  await vi.waitFor(() => fetch(`http://${address}`), PATIENTLY);
  return vi.spyOn(lambda, "invoke").mockImplementation(async (event) => {
    const url = `http://${address}/2015-03-31/functions/function/invocations`;
    const body: Loose = await (await fetch(url, { method: "POST", body: JSON.stringify(event) })).json();
    return body.errorType ? { error: body } : { result: body };
  });
}

test("a run completes with its dispatcher and its node function under the runtime emulator", async () => {
  const dispatches = await emulate(cloud.lambda("Dispatcher"));
  const steps = await emulate(cloud.lambda("Node"));
  await start("relay", "e1");
  expect(await settled("e1")).toMatchObject({ status: "completed", state: { attempts: [1, 1] } });
  expect(dispatches).toHaveBeenCalledTimes(1);
  expect(steps).toHaveBeenCalledTimes(2);
  await vi.waitFor(() => expect(cloud.lambda("Dispatcher").metric("RunsCompleted")).toBe(1), PATIENTLY);
});
