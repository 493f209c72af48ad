import { ArnFormat, Stack } from "aws-cdk-lib";
import { PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { IFunction } from "aws-cdk-lib/aws-lambda";
import { DefinitionBody, StateMachine } from "aws-cdk-lib/aws-stepfunctions";
import type { Construct } from "constructs";
import { acknowledge } from "./acknowledge.ts";
import { LONGEST_TIMEOUT } from "./functions.ts";

const backoff = (ErrorEquals: string[], MaxAttempts: number, MaxDelaySeconds: number): object => ({
  ErrorEquals,
  MaxAttempts,
  MaxDelaySeconds,
  IntervalSeconds: 1,
  BackoffRate: 2,
  JitterStrategy: "FULL",
});

const LAP = { "runId.$": "$.runId", "at.$": "$.at", "laps.$": "$.laps" };

/** An execution that fails loses nothing: its run stays due, and the sweeper starts another. */
const definition = (dispatcherArn: string, ownArn: string, partition: string): object => ({
  Comment: "Calls the dispatcher of one Milepost run, retries it after a crash, and waits for short timers.",
  StartAt: "Dispatch",
  States: {
    Dispatch: {
      Type: "Task",
      Resource: dispatcherArn,
      Parameters: { ...LAP, "name.$": "$$.Execution.Name" },
      TimeoutSeconds: LONGEST_TIMEOUT.toSeconds() + 30,
      Retry: [
        // A burst of starts may wait long for room, so throttles have a count of their own.
        backoff(["Lambda.TooManyRequestsException"], 100, 30),
        // Crashes, timeouts, the service's faults and whatever the dispatcher throws.
        backoff(["States.ALL"], 12, 60),
      ],
      Next: "Decide",
    },
    Decide: {
      Type: "Choice",
      Choices: [
        { Variable: "$.next", StringEquals: "wait", Next: "Wait" },
        { Variable: "$.next", StringEquals: "roll", Next: "Roll" },
      ],
      Default: "Done",
    },
    Wait: { Type: "Wait", SecondsPath: "$.seconds", Next: "Dispatch" },
    // The machine starts its own successor, so no chain of calls leads from a function back to itself.
    Roll: {
      Type: "Task",
      Resource: `arn:${partition}:states:::states:startExecution`,
      Parameters: { StateMachineArn: ownArn, "Name.$": "$.name", Input: LAP },
      Retry: [
        { ErrorEquals: ["StepFunctions.ExecutionAlreadyExistsException"], MaxAttempts: 0 },
        backoff(["States.ALL"], 12, 60),
      ],
      Catch: [{ ErrorEquals: ["StepFunctions.ExecutionAlreadyExistsException"], Next: "Done" }],
      End: true,
    },
    Done: { Type: "Succeed" },
  },
});

/** Built as text, because a reference to the machine would close a cycle through the functions that it calls. */
export const supervisorArn = (scope: Construct, name: string): string =>
  Stack.of(scope).formatArn({
    service: "states",
    resource: "stateMachine",
    resourceName: name,
    arnFormat: ArnFormat.COLON_RESOURCE_NAME,
  });

export function createSupervisor(scope: Construct, name: string, dispatcher: IFunction): StateMachine {
  const stack = Stack.of(scope);
  const ownArn = supervisorArn(scope, name);
  const machine = new StateMachine(scope, "Supervisor", {
    stateMachineName: name,
    definitionBody: DefinitionBody.fromString(
      stack.toJsonString(definition(dispatcher.functionArn, ownArn, stack.partition)),
    ),
  });
  machine.addToRolePolicy(
    new PolicyStatement({ actions: ["lambda:InvokeFunction"], resources: [dispatcher.functionArn] }),
  );
  machine.addToRolePolicy(new PolicyStatement({ actions: ["states:StartExecution"], resources: [ownArn] }));
  acknowledge(machine, {
    SF1: "Its events are in the execution's history, and the dispatcher logs its own faults.",
    SF2: "The journal records each step with its time, so tracing would add only cost.",
  });
  return machine;
}
