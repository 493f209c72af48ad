import { expect, onTestFinished, test } from "vitest";
import { signingFetch } from "../../cli/signing.ts";
import { startDev } from "../support/dev.ts";
import { refundScenario } from "./scenario.ts";

const deployment = process.env.MILEPOST_URL?.replace(/\/+$/, "");

async function localHost() {
  const dev = await startDev({ app: "examples/refund/app.ts" });
  onTestFinished(() => dev.kill("SIGTERM").then(dev.stop));
  return dev.url;
}

test(`a refund is paid on ${deployment || "the local host"}`, { timeout: 300_000 }, async () => {
  const url = deployment || (await localHost());
  await refundScenario(url, signingFetch({ url, token: process.env.MILEPOST_TOKEN }), fetch);
});

test.runIf(deployment?.startsWith("https:"))("a caller with no credentials is refused", async () => {
  expect([401, 403]).toContain((await fetch(`${deployment}/runs`)).status);
});
