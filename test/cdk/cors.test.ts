import { CfnParameter } from "aws-cdk-lib";
import { Template } from "aws-cdk-lib/assertions";
import { expect, test } from "vitest";
import { corsProblems } from "../../cdk/cors.ts";
import { addWorkflows } from "../rehearsal/stack.ts";
import { newStack } from "./synth.ts";
import { deployed, type Loose } from "./template.ts";

function rulesFor(origins?: string[]) {
  const stack = newStack();
  addWorkflows(stack, { cors: origins && { origins } });
  const template = deployed(stack);
  const bucket = template.all("S3::Bucket").find(({ id }) => id.startsWith("Workflows"));
  const routeKeys = template.all("ApiGatewayV2::Route").map(({ RouteKey }) => RouteKey);
  return { api: template.all("ApiGatewayV2::Api")[0].CorsConfiguration, bucket: bucket.CorsConfiguration, routeKeys };
}

test("without the prop, neither the API nor the bucket has a rule", () => {
  expect(rulesFor()).toMatchObject({ api: undefined, bucket: undefined });
});

test("origins are written as a browser sends them, and the bucket is only read", () => {
  const typed = [
    "HTTPS://App.Example.com:443/",
    "https://app.example.com",
    "http://localhost:5173",
    "https://bü.example",
  ];
  const origins = ["https://app.example.com", "http://localhost:5173", "https://xn--b-eha.example"];
  const { api, bucket, routeKeys } = rulesFor(typed);
  expect(api.AllowOrigins).toEqual(origins);
  expect(api).not.toHaveProperty("AllowCredentials");
  expect(bucket.CorsRules).toMatchObject([{ AllowedOrigins: [...origins, "null"], AllowedMethods: ["GET"] }]);
  // Such a route would take preflights from the gateway, and its authorizer would refuse them.
  expect(routeKeys.filter((key) => /^(\$default|ANY|OPTIONS)/.test(key))).toEqual([]);
});

test("* stands for every origin", () => {
  expect(rulesFor(["https://app.example.com", "*"]).api.AllowOrigins).toEqual(["*"]);
});

test("an origin may be unknown until the deploy", () => {
  const stack = newStack();
  addWorkflows(stack, { cors: { origins: [`https://${new CfnParameter(stack, "Site").valueAsString}/`] } });
  Template.fromStack(stack).hasResourceProperties("AWS::ApiGatewayV2::Api", {
    CorsConfiguration: { AllowOrigins: [{ "Fn::Join": ["", ["https://", { Ref: "Site" }]] }] },
  });
});

test.each([
  "app.example.com",
  "localhost:5173",
  "https://app.example.com/shop",
  "https://app.example.com?a",
  "https://me@app.example.com",
  "https://*.example.com",
  "https://a.example.com,b.example.com",
  "ftp://example.com",
  "null",
  "",
  undefined,
])("%j is not an origin", (origin) => {
  const problems = [...corsProblems({ app: "", cors: { origins: [origin] } })];
  expect(problems).toEqual([expect.stringContaining(`"${origin}", which is not an origin`)]);
});

test.each<Loose>([{ origins: [] }, { origins: "https://app.example.com" }, true])("synth refuses cors: %j", (cors) => {
  expect(() => addWorkflows(newStack(), { cors })).toThrow("cors lists no origin");
});
