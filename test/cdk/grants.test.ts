import { Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { beforeAll, expect, test } from "vitest";
import { RIGHTS, ROUTES } from "../../shared/api/routes.ts";
import { addWorkflows } from "../rehearsal/stack.ts";
import { allows } from "./iam.ts";
import { newStack } from "./synth.ts";
import { arn, type Deployed, deployed } from "./template.ts";

/** Every word of every route, to use as a run id, graph id or signal name. */
const WORDS = [...new Set(Object.keys(ROUTES).flatMap((key) => key.replace(/\{\w+\}/g, "x").split(/[ /]+/)))];

const spellings = (path: string): string[] =>
  path.includes("{") ? WORDS.flatMap((word) => spellings(path.replace(/\{\w+\}/, word))) : [path];

const REQUESTS = Object.entries(ROUTES)
  .filter(([, right]) => right !== "public")
  .flatMap(([key, right]) => spellings(key.replace(" ", "")).map((path) => ({ path, right })));

/** Each right alone, and each pair in both orders. */
const HOLDINGS = RIGHTS.flatMap((first) => RIGHTS.map((second) => [...new Set([first, second])]));

let template: Deployed;
const roles = new Map<string, Role>();

beforeAll(() => {
  const stack = newStack();
  const workflows = addWorkflows(stack);
  for (const rights of [...HOLDINGS, ["invoke"]]) {
    const role = new Role(stack, rights.join("-"), { assumedBy: new ServicePrincipal("lambda.amazonaws.com") });
    for (const right of rights) workflows[`grant${right[0].toUpperCase()}${right.slice(1)}`](role);
    roles.set(rights.join("-"), role);
  }
  template = deployed(stack);
});

const statementsOf = (name: string) => template.statementsOf(template.resolve(roles.get(name).roleArn));

test.each(HOLDINGS.map((rights) => [rights]))("%j reaches exactly its own routes, whatever the ids", (rights) => {
  const statements = statementsOf(rights.join("-"));
  const stage = arn("execute-api", `${template.all("ApiGatewayV2::Api")[0].id}/$default`);
  const wrong = REQUESTS.filter(
    ({ path, right }) =>
      allows(statements, { action: "execute-api:Invoke", resource: `${stage}/${path}` }) !== rights.includes(right),
  );
  expect(wrong).toEqual([]);
});

test("grantInvoke reaches only the trigger function", () => {
  const Resource = arn("lambda", `function:${template.lambda("Trigger").id}`);
  expect(statementsOf("invoke")).toEqual([{ Effect: "Allow", Action: "lambda:InvokeFunction", Resource }]);
});
