import { Validations } from "aws-cdk-lib";
import type { IConstruct } from "constructs";

/** Gives cdk-nag the reason for each departure from its AwsSolutions rules. It does nothing in a stack without it. */
export function acknowledge(scope: IConstruct, reasons: Readonly<Record<string, string>>): void {
  for (const [rule, reason] of Object.entries(reasons)) {
    Validations.of(scope).acknowledge({ id: `AwsSolutions-${rule}`, reason });
  }
}
