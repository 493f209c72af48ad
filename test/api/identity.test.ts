/** Whom each front door says is calling. */
import { describe, expect, test, vi } from "vitest";
import { authOf } from "../../cdk/jwt.ts";
import type { Call } from "../../functions/api/call.ts";
import { createApi, createGatewayHandler } from "../../functions/api/index.ts";
import { RIGHTS, ROUTES } from "../../shared/api/routes.ts";
import { ERROR_STATUS } from "../../shared/base/errors.ts";
import { frontDoorOf } from "../cdk/front-door.ts";
import { newStack } from "../cdk/synth.ts";
import { tokenWith } from "../rehearsal/jwt-authorizer.ts";
import { addWorkflows } from "../rehearsal/stack.ts";
import { gatewayEvent, iam } from "./hosts.ts";

// What a caller may then do is tested elsewhere. Here the reply is what the door found, or its refusal's status.
vi.mock("../../functions/api/serve.ts", () => ({
  async serve(_: unknown, { caller, mayRead }: Call) {
    const found = await caller().then(
      (by) => ({ ...by, mayRead }),
      ({ code }) => ERROR_STATUS[code],
    );
    return { status: 200, headers: {}, body: JSON.stringify(found) };
  },
}));

const operations = {} as never;
const HEADER = "x-milepost-end-user";
const ISSUER = { issuer: "https://id.example.com", audience: ["app"] };
const OPEN = { ...ISSUER, identityClaim: "email", scopes: { admin: "root" }, endUsers: true };

async function atGateway(jwt: object | undefined, authorizer: object, headers = {}) {
  const handle = createGatewayHandler({ operations, auth: authOf(jwt as never) });
  return JSON.parse((await handle(gatewayEvent("GET /runs", { authorizer, headers }))).body);
}
const withClaims = (claims: object, headers = {}, jwt: object = OPEN) => atGateway(jwt, { jwt: { claims } }, headers);

describe("a token", () => {
  test("with no right is an end user, named by its sub and by nothing else", async () => {
    const claims = { sub: " Auth0|Ann", email: "finance@example.com", scope: "openid other/read milepost/admin" };
    expect(await withClaims(claims)).toEqual({ endUser: " Auth0|Ann", via: "api", claims, mayRead: false });
    expect(await withClaims(claims, {}, ISSUER)).toBe(403);
  });

  test.each([undefined, "", "x".repeat(256)])("with no usable sub is refused (%#)", async (sub) => {
    expect(await withClaims({ sub, email: "ann@example.com" })).toBe(401);
  });

  test.each([{ scope: "root" }, { scope: "openid milepost/start" }, { scp: "[milepost/start]" }, { scp: ["root"] }])(
    "with %j is a backend that lacks the right",
    async (claims) => expect(await withClaims({ sub: "job", ...claims })).toBe(403),
  );

  test("has the rights of its groups, by their whole names", async () => {
    const jwt = { ...ISSUER, cognitoGroups: { finance: ["read"] } };
    const inGroups = (groups: string) => withClaims({ sub: "ann", "cognito:groups": groups }, {}, jwt);
    expect(await inGroups("[sales finance]")).toEqual({ id: "ann", via: "api", mayRead: true });
    for (const groups of ["[ex-finance]", "[ex[finance]]", "[Finance]", "[constructor]", "[]"])
      expect(await inGroups(groups)).toBe(403);
  });

  test.each(["bob", "ann", ""])("of an end user may not name %j", async (name) => {
    expect(await withClaims({ sub: "ann" }, { [HEADER]: name })).toBe(403);
  });

  test("of a backend needs the route's right to act for an end user", async () => {
    expect(await withClaims({ sub: "job", scope: "milepost/start" }, { [HEADER]: "ann" })).toBe(403);
  });
});

test.each([true, false])("on every private route of a stack with endUsers: %s", async (endUsers) => {
  const stack = newStack();
  addWorkflows(stack, { jwt: { ...OPEN, endUsers } });
  const { send, auth, template } = frontDoorOf(stack, operations);
  const deployed = new Map(template.all("ApiGatewayV2::Route").map((route) => [route.RouteKey, route]));
  for (const [route, right] of Object.entries(ROUTES).filter(([, right]) => right !== "public")) {
    const [method, path] = route.replaceAll(/\{\w+\}/g, "x").split(" ");
    async function holding(rights: string[], aud = "app") {
      const claims = { iss: ISSUER.issuer, aud, sub: "ann", scope: rights.map((each) => auth.scopes[each]).join(" ") };
      const response = await send(method, path, { headers: { authorization: `Bearer ${tokenWith(claims)}` } });
      return response.ok ? response.json() : response.status;
    }
    expect(deployed.get(route).AuthorizationScopes).toEqual(endUsers ? [] : [auth.scopes[right]]);
    expect(await holding([], "other")).toBe(401);
    expect(await holding([])).toEqual(endUsers ? expect.objectContaining({ endUser: "ann" }) : 403);
    expect(await holding(RIGHTS.filter((each) => each !== right))).toBe(403);
    expect(await holding([right])).toEqual({ id: "sub:ann", via: "api", mayRead: right === "read" });
  }
});

const local = createApi({ operations, callerOf: () => "job" });
describe.each([
  ["IAM", false, (headers) => atGateway(undefined, iam("job"), headers)],
  ["a JWT", true, (headers) => withClaims({ sub: "job", scope: "milepost/read" }, headers, ISSUER)],
  ["the local host", true, async (headers) => (await local.request("/runs", { headers })).json()],
])("a backend under %s", (_, mayRead, callerWith) => {
  test.each(["ann", "財務 50%+", "é".repeat(255)])("narrows itself to an end user (%#)", async (endUser) => {
    const caller = await callerWith({ [HEADER]: encodeURIComponent(endUser) });
    expect(caller).toEqual({ id: "job", endUser, via: "api", mayRead });
  });

  test.each(["", "x".repeat(256), "50%", "%ff", "é"])("is refused a name that is no use (%#)", async (name) => {
    expect(await callerWith({ [HEADER]: name })).toBe(400);
  });
});
