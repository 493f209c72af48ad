import { App, CfnOutput, Stack } from "aws-cdk-lib";
import { Milepost } from "milepost/cdk";

const stack = new Stack(new App(), "project-name");

// To let nodes reach a resource of yours: table.grantReadData(workflows).
export const workflows = new Milepost(stack, "Workflows", { app: "app.ts" });

new CfnOutput(stack, "Url", { value: workflows.url });
