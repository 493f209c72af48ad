import { execFileSync } from "node:child_process";
import { Template } from "aws-cdk-lib/assertions";
import { expect, test } from "vitest";
import { addEverything } from "../cdk/everything.ts";
import { newStack } from "../cdk/synth.ts";
import { addWorkflows } from "../rehearsal/stack.ts";
import { tool } from "../support/tools.ts";

// conda-forge's cfn-lint command does not start, so this calls its API.
const LINT = `import json, sys
from cfnlint.api import lint
print(json.dumps([f"{m.rule.id} {m.message} {list(m.path)}" for m in lint(sys.stdin.read())]))`;

/** CDK adds a DependsOn where a reference already implies one. */
const REDUNDANT_DEPENDENCY = "W3005";

function findings(template: unknown): string[] {
  const output = execFileSync(tool("aws/bin/python"), ["-c", LINT], { input: JSON.stringify(template) });
  return JSON.parse(String(output)).filter((finding) => !finding.startsWith(REDUNDANT_DEPENDENCY));
}

test.each([
  ["the defaults", addWorkflows],
  ["every prop", addEverything],
])("a stack with %s passes", (_, add) => {
  const stack = newStack();
  add(stack);
  expect(findings(Template.fromStack(stack).toJSON())).toEqual([]);
});

test("the linter finds a misspelt property", () => {
  const Resources = { Queue: { Type: "AWS::SQS::Queue", Properties: { QueueNmae: "q" } } };
  expect(findings({ Resources }).join()).toContain("E3002");
});
