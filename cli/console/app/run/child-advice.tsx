/** What has to come before the redrive of a run that a child has failed. */
import type { JSX } from "preact";
import type { RunView } from "../../../../shared/run/model/public-types.ts";
import { failedChildOf, remedyFor, standingOf } from "../../../children.ts";
import { api } from "../api.ts";
import { useLoad } from "../load.ts";

export function ChildAdvice({ run }: { run: RunView }): JSX.Element | null {
  const child = failedChildOf(run);
  const { value } = useLoad(`${child} ${run.updatedAt}`, async () =>
    child === undefined ? undefined : remedyFor(await standingOf(api, child)),
  );
  return value ? <p>{value.advice}.</p> : null;
}
