import { Duration, type Stack } from "aws-cdk-lib";
import { Schedule } from "aws-cdk-lib/aws-events";
import { Bucket } from "aws-cdk-lib/aws-s3";
import { Queue } from "aws-cdk-lib/aws-sqs";
import { Milepost, type MilepostProps } from "../../cdk/index.ts";
import { fromRoot } from "../cdk/synth.ts";

/** The rehearsal's app, with every kind of trigger and a separate function. */
export function addWorkflows(stack: Stack, props: Partial<MilepostProps> = {}) {
  return new Milepost(stack, "Workflows", {
    app: fromRoot("test/rehearsal/app.ts"),
    functions: { vault: { environment: { PLACE: "vault" }, reservedConcurrentExecutions: 1 } },
    triggers: {
      returns: { eventPattern: { source: ["shop.returns"] } },
      requests: { queue: new Queue(stack, "Requests") },
      slips: { bucket: new Bucket(stack, "Uploads"), prefix: "returns/" },
      backlog: { schedule: Schedule.rate(Duration.days(1)) },
    },
    ...props,
  });
}
