// A deployment of its own, since the other scenes' API takes IAM and this one takes tokens.
import { afterAll, beforeAll, expect, test } from "vitest";
import { Milepost } from "../../cdk/index.ts";
import { HIDDEN } from "../api/end-user-app.ts";
import { CALLERS, type MatrixHost, prepareMatrix } from "../api/end-user-matrix.ts";
import { fromRoot, newStack } from "../cdk/synth.ts";
import { type Cloud, startCloud } from "./cloud.ts";
import { tokenWith } from "./jwt-authorizer.ts";

const jwt = { issuer: "https://id.example.com", audience: ["app"], endUsers: true };
const SLOWLY = 600_000;
/** The other callers differ from these only in their rights, which the API's own tests go through. */
const NAMES = Object.keys(CALLERS).filter((name) => !/with only/.test(name) || /only (start|read)$/.test(name));

let cloud: Cloud;
let tryAs: (name: string) => Promise<void>;

const host: MatrixHost = {
  async send({ sub, rights, endUser }, { method, path, headers, body }) {
    const scope = rights.map((right) => `milepost/${right}`).join(" ") || "openid";
    const authorization = `Bearer ${tokenWith({ iss: jwt.issuer, aud: "app", sub, scope })}`;
    const narrowed = endUser !== undefined && { "x-milepost-end-user": endUser };
    const reply = await cloud.gateway.send(method, path, { headers: { ...headers, ...narrowed, authorization }, body });
    return { status: reply.status, text: await reply.text() };
  },
  async download(url) {
    expect(url.startsWith(cloud.endpoint)).toBe(true);
    return (await fetch(url)).text();
  },
  async redeploy() {
    await cloud.idle();
    for (const lambda of cloud.lambdas) lambda.resource.Environment.Variables.IS_REDEPLOYED = "yes";
    await Promise.all(cloud.lambdas.map((lambda) => lambda.kill()));
  },
};

beforeAll(async () => {
  const stack = newStack({ bundle: true });
  new Milepost(stack, "Workflows", { app: fromRoot("test/rehearsal/end-user-app.ts"), jwt });
  cloud = await startCloud(stack);
  tryAs = await prepareMatrix(host, NAMES);
}, SLOWLY);
afterAll(() => cloud?.close());

test.each(NAMES)("%s does and sees only what they may, on every route", (name) => tryAs(name), SLOWLY);

test("the roles allowed every call, and the logs hold no hidden value", async () => {
  await cloud.idle();
  expect(cloud.calls.filter(({ allowed }) => !allowed)).toEqual([]);
  const logs = cloud.lambdas.flatMap(({ output }) => output).join("\n");
  expect(logs).toContain("Run started");
  expect(logs).not.toContain(`${HIDDEN}-patch`);
});
