import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { allows, like, listOf } from "../../cdk/iam.ts";
import { arn } from "../../cdk/template.ts";
import { cloud, notes } from "../stage.ts";

/** Lambda writes the logs itself. */
const isOwnLog = (action: string) => action.startsWith("logs:");

/** A separate function is the same program as the default one. */
const programOf = (id: string) => id.replace(/^WorkflowsNode.*/, "node");

describe("roles", () => {
  test("allow every call that was made", () => {
    expect(new Set(cloud.calls.map(({ caller }) => programOf(caller)))).toEqual(
      new Set([...cloud.roles.keys()].map(programOf)),
    );
    expect(cloud.calls.filter(({ allowed }) => !allowed)).toEqual([]);
  });

  test("allow no action that was never needed", () => {
    const unused = [...cloud.roles].flatMap(([id, statements]) => {
      const calls = cloud.calls.filter(({ caller }) => programOf(caller) === programOf(id));
      return statements
        .flatMap(({ Action, Resource }) =>
          listOf(Action).flatMap((action) => listOf(Resource).map((on) => [action, on])),
        )
        .filter(([action]) => !isOwnLog(action))
        .filter(([action, on]) => !calls.some((call) => call.action === action && like(on, call.resource)))
        .map(([action, on]) => `${id} ${action} ${on}`);
    });
    expect(unused).toEqual([]);
  });

  test.each(["Node", "Node-vault"])("let %s write chunks, and no run", (name) => {
    const role = cloud.roles.get(cloud.lambda(name).resource.id);
    const resource = arn("dynamodb", `table/${cloud.template.all("DynamoDB::Table")[0].id}`);
    const may = (action: string, key: string) =>
      allows(role, { action: `dynamodb:${action}`, resource, keys: { "dynamodb:LeadingKeys": [key] } });
    expect(may("PutItem", "chunk#r")).toBe(true);
    for (const action of ["PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "PartiQLInsert"]) {
      for (const key of ["run#r", "run#chunk#r", "run#!mail-r", "run#!pool-p", "record#link/x"])
        expect(may(action, key)).toBe(false);
    }
    const [object] = cloud.calls.filter(
      ({ action, resource }) => action === "s3:PutObject" && !resource.includes("/results/"),
    );
    const letter = cloud.calls.find(({ resource }) => resource.includes("/letters/"));
    for (const action of ["s3:PutObject", "s3:DeleteObject"])
      for (const call of [object, letter]) expect(allows(role, { resource: call.resource, action })).toBe(false);
  });

  test("let the dispatcher delete in batches only from mailboxes and pools", () => {
    const role = cloud.roles.get(cloud.lambda("Dispatcher").resource.id);
    const batch = cloud.calls.find(({ action }) => action === "dynamodb:BatchWriteItem");
    const may = (...keys: string[]) => allows(role, { ...batch, keys: { "dynamodb:LeadingKeys": keys } });
    expect([may("run#!mail-r"), may("run#r"), may("run#!pool-p", "chunk#r")]).toEqual([true, false, false]);
  });
});

test("Lambda lets every function loop that was seen to invoke its own caller", () => {
  const invokes = cloud.calls.filter(({ action }) => action === "lambda:InvokeFunction");
  const pairs = invokes.map(({ caller, resource }) => [caller, resource.split(":").at(-1)]);
  const looping = new Set(pairs.filter(([a, b]) => pairs.some(([c, d]) => a === d && b === c)).flat());
  expect([...looping].map((id) => cloud.lambdaAt(arn("lambda", `function:${id}`)).resource.RecursiveLoop)).toEqual([
    "Allow",
    "Allow",
  ]);
});

describe("logs", () => {
  test("hold no token and no state", async () => {
    const [{ links }] = await notes("o1.notices");
    const logs = cloud.lambdas.flatMap(({ output }) => output).join("\n");
    expect(logs).toContain('"runId":"o1"');
    for (const secret of [links[0].url.split("/").at(-1), "道", "Touring bicycle"]) expect(logs).not.toContain(secret);
  });

  test("carry metrics under the namespace and dimension that the alarms watch", () => {
    const alarm = cloud.template.all("CloudWatch::Alarm").find(({ MetricName }) => MetricName === "RunsStranded");
    const line = cloud
      .lambda("Sweeper")
      .metricLines()
      .find(({ RunsStranded }) => RunsStranded);
    const [{ Namespace, Dimensions }] = line._aws.CloudWatchMetrics;
    expect(alarm).toMatchObject({ Namespace, Dimensions: Dimensions[0].map((Name) => ({ Name, Value: line[Name] })) });
  });
});

describe("bundles", () => {
  test.each([
    ["Dispatcher", ["dynamodb", "eventbridge", "lambda", "s3", "sfn"]],
    ["Node", ["dynamodb", "lambda", "s3"]],
    ["Api", ["dynamodb", "eventbridge", "lambda", "s3", "sfn"]],
    ["Sweeper", ["dynamodb", "eventbridge", "lambda", "s3", "sfn"]],
    ["Trigger", ["dynamodb", "eventbridge", "lambda", "s3", "sfn", "sqs"]],
  ])("%s holds only its own clients, and nothing local", (name, clients) => {
    const folder = cloud.template.folderOf(cloud.lambda(name).resource);
    const maps = readdirSync(folder).filter((file) => file.endsWith(".map"));
    const sources = maps.flatMap((file) => JSON.parse(readFileSync(join(folder, file), "utf8")).sources);
    const found = new Set(sources.flatMap((source) => /@aws-sdk\/client-([\w-]+)/.exec(source)?.[1] ?? []));
    expect([...found].sort()).toEqual(clients);
    const local =
      /node_modules\/(dynalite|level|esbuild|commander|aws-cdk-lib|@hono\/node-server)\/|^[./]*\/(cli|cdk)\//;
    expect(sources.filter((source) => local.test(source))).toEqual([]);
  });
});
