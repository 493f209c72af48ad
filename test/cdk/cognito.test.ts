/** The Cognito recipe of docs/deploying.md, with tokens in the shapes that Cognito's guide gives. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as z from "zod";
import { createLocalEngine } from "../../shared/engine/runtime/in-process-engine.ts";
import { approval, defineApp, defineGraph, memoryStore } from "../../shared/index.ts";
import { tokenWith } from "../rehearsal/jwt-authorizer.ts";
import { addWorkflows } from "../rehearsal/stack.ts";
import { blocksOf } from "../support/pages.ts";
import { frontDoorOf } from "./front-door.ts";
import { fromRoot, newStack } from "./synth.ts";
import type { Loose } from "./template.ts";

const APPROVER = "ann@example.com";
const expense = defineGraph("expense", {
  state: { tenant: z.string(), approved: z.boolean().default(false) },
  input: [],
  endUsers: { read: ["tenant"], may: ["answer"], claims: { tenant: "custom:tenant" } },
  nodes: { review: approval({ into: "approved", approvers: [APPROVER] }) },
  edges: { start: "review", review: "end" },
});
const engine = createLocalEngine({ app: defineApp({ graphs: [expense] }), store: memoryStore(), sweepMs: Infinity });
afterAll(() => engine.close());

let door: ReturnType<typeof frontDoorOf>;
let [pool, web, backend]: Loose[] = [];
beforeAll(async () => {
  const { code } = blocksOf("docs/deploying.md").find(({ code }) => code.includes("new UserPool("));
  const [imports, body] = code
    .replace('"app.ts"', '"test/browser/other-origin-app.ts"')
    .split("declare const stack: Stack;");
  // Inside the project, so that its packages resolve.
  mkdirSync(fromRoot(".milepost"), { recursive: true });
  const folder = mkdtempSync(fromRoot(".milepost/recipe-"));
  writeFileSync(join(folder, "recipe.ts"), `${imports}export default (stack) => {${body}};`);
  const stack = newStack();
  const recipe = await import(join(folder, "recipe.ts")).finally(() => rmSync(folder, { recursive: true }));
  recipe.default(stack);
  door = frontDoorOf(stack, engine.operations);
  [pool] = door.template.all("Cognito::UserPool");
  [web, backend] = door.template.all("Cognito::UserPoolClient");
});

const issued = (claims: object) => ({ iss: `${pool.id}.ProviderURL`, auth_time: 1, iat: 1, exp: 3601, ...claims });
const idToken = (sub: string, more = {}) =>
  issued({
    sub,
    aud: web.id,
    token_use: "id",
    "cognito:username": sub,
    email: APPROVER,
    email_verified: true,
    ...more,
  });
const accessToken = (sub: string, more = {}) =>
  issued({
    sub,
    client_id: web.id,
    token_use: "access",
    scope: "aws.cognito.signin.user.admin",
    username: sub,
    ...more,
  });
function machineToken() {
  const [{ Identifier, Scopes }] = door.template.all("Cognito::UserPoolResourceServer");
  const scope = Scopes.map(({ ScopeName }) => `${Identifier}/${ScopeName}`).join(" ");
  return issued({ sub: backend.id, client_id: backend.id, token_use: "access", scope });
}
const FINANCE = { "cognito:groups": ["eu-west-1_Ab1_Google", "finance"] };

async function send(claims: object, line: string, body?: object) {
  const [method, target] = line.split(" ");
  const headers = { authorization: `Bearer ${tokenWith(claims)}`, "content-type": "application/json" };
  const response = await door.send(method, target, { headers, body: body && JSON.stringify(body) });
  return { status: response.status, body: await response.json() };
}

async function waitingRun() {
  const { body } = await send(machineToken(), "POST /graphs/expense/runs?wait=10", { input: { tenant: "acme" } });
  const answer = (claims: object) =>
    send(claims, `POST /runs/${body.id}/resume`, { interruptId: body.interrupts[0].id, value: true });
  return { id: body.id, answer };
}

test("a machine has its client's scopes, and a group's member approves with their ID token", async () => {
  const { id, answer } = await waitingRun();
  expect((await answer(machineToken())).status).toBe(403);
  expect((await send(idToken("ann", FINANCE), `POST /runs/${id}/cancel`, {})).status).toBe(403);
  expect((await answer(idToken("ann", FINANCE))).status).toBe(200);
  const { body } = await send(idToken("ann", FINANCE), `GET /runs/${id}/events`);
  expect(body.events.flatMap(({ by }) => by?.id ?? [])).toEqual([`sub:${backend.id}`, APPROVER]);
});

test("neither an access token nor an unverified address names an approver", async () => {
  const { id, answer } = await waitingRun();
  for (const token of [accessToken("ann", FINANCE), idToken("bob", { ...FINANCE, email_verified: false })]) {
    expect((await send(token, `GET /runs/${id}`)).status).toBe(200);
    expect(await answer(token)).toMatchObject({ status: 403, body: { detail: expect.stringContaining("sub:") } });
  }
});

test("a token of another pool or client is refused by the gateway", async () => {
  for (const other of [{ iss: "https://id.example.com" }, { aud: "other" }])
    expect((await send(idToken("ann", { ...FINANCE, ...other }), "GET /runs")).status).toBe(401);
});

test("people can get none of Milepost's scopes, and cannot write their tenant", () => {
  expect(web).toMatchObject({ AllowedOAuthFlowsUserPoolClient: false, WriteAttributes: ["email"] });
  expect(web.ReadAttributes).toEqual(["custom:tenant", "email", "email_verified"]);
  expect(backend.AllowedOAuthFlows).toEqual(["client_credentials"]);
  const groups = door.template.all("Cognito::UserPoolGroup").map(({ GroupName }) => GroupName);
  expect(Object.keys(door.auth.cognitoGroups)).toEqual(groups);
});

test.each<Loose>([
  [{ audience: "app" }, "jwt.audience is not a list"],
  [{ issuer: "id.example.com" }, "not an HTTPS URL"],
  [{ endUsers: "false" }, "Give true or false"],
  [{ endUsers: true, scopes: { read: "aws.cognito.signin.user.admin" } }, "end users get by signing in"],
  [{ cognitoGroups: { finance: ["approve"] } }, 'cognitoGroups["finance"] is not a list of rights'],
  [{ cognitoGroups: { finance: "read" } }, "not a list of rights"],
  [{ cognitoGroups: { "on call": ["read"] } }, "has no spaces"],
])("synth refuses jwt: %j", (more, message) => {
  const jwt = { issuer: "https://id.example.com", audience: ["app"], ...more };
  expect(() => addWorkflows(newStack(), { jwt })).toThrow(message);
});
