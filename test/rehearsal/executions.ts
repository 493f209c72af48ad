import { StateMachine } from "aws-local-stepfunctions";
import { arn, type Deployed, type Loose } from "../cdk/template.ts";
import type { Lambda } from "./lambdas.ts";

// The interpreter needs it, and Node 20 lacks it.
(Promise as Loose).withResolvers ??= () => {
  const parts: Loose = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
};

export const namedError = (name: string) => Object.assign(new Error(name), { name });

export interface Site {
  template: Deployed;
  clock: { skewMs: number };
  lambdaAt(arn: string): Lambda;
  /** Records a call, and throws if the caller's role does not allow it. */
  authorize(caller: string, action: string, resource: string, keys?: Record<string, string[]>): void;
}

/** Runs the template's state machine in an interpreter. A Wait moves the clock on instead of taking time. */
export function executionsOf(site: Site) {
  const [machine] = site.template.all("StepFunctions::StateMachine");
  const definition = JSON.parse(machine.DefinitionString);
  const executions = new Map<string, { input: Loose; status: string; laps: number; abort?(): void }>();
  /** Errors that Lambda gives the next tasks, in place of running them. */
  const refusals: string[] = [];

  function start(machineArn: string, name: string, input: Loose) {
    if (machineArn !== arn("states", `stateMachine:${machine.StateMachineName}`)) {
      throw namedError("StateMachineDoesNotExist");
    }
    if (!/^[\w-]{1,80}$/.test(name)) throw namedError("InvalidName");
    const earlier = executions.get(name);
    if (earlier?.status === "RUNNING" && JSON.stringify(earlier.input) === JSON.stringify(input)) return;
    if (earlier) throw namedError("ExecutionAlreadyExists");
    const execution: Loose = { input, status: "RUNNING", laps: 0 };
    executions.set(name, execution);

    async function Dispatch(event: Loose) {
      const { Resource } = definition.States.Dispatch;
      site.authorize(machine.id, "lambda:InvokeFunction", Resource);
      if (refusals.length > 0) throw namedError(refusals.shift());
      const { result, error } = await site.lambdaAt(Resource).invoke(event);
      if (error) throw namedError(error.errorType === "Runtime.ExitError" ? "Lambda.Unknown" : error.errorType);
      execution.laps += 1;
      site.clock.skewMs += (result.seconds ?? 0) * 1000;
      return result;
    }

    async function Roll({ StateMachineArn, Name, Input }: Loose) {
      site.authorize(machine.id, "states:StartExecution", StateMachineArn);
      start(StateMachineArn, Name, Input);
      return {};
    }

    const { result, abort } = new StateMachine(definition).run(input, {
      context: { Execution: { Name: name } },
      overrides: {
        taskResourceLocalHandlers: { Dispatch, Roll },
        waitTimeOverrides: { Wait: 0 },
        retryIntervalOverrides: { Dispatch: 1, Roll: 1 },
      },
    });
    execution.abort = abort;
    result.then(
      () => Object.assign(execution, { status: "SUCCEEDED" }),
      () => Object.assign(execution, { status: "FAILED" }),
    );
  }

  const all = () => [...executions.values()];
  return { start, all, refusals, of: (runId: string) => all().filter(({ input }) => input.runId === runId) };
}
