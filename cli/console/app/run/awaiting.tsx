/** The child runs and pools that a run's steps wait for. */
import type { JSX } from "preact";
import type { AwaitedView } from "../../../../shared/run/model/public-types.ts";
import { awaitedIn } from "../../../awaited.ts";
import { located } from "../format.ts";
import { RunLink } from "../ui/parts.tsx";

export function Awaiting({ steps = [] }: { steps?: readonly AwaitedView[] }): JSX.Element {
  return (
    <>
      {awaitedIn(steps).map(({ title, shown, more }) => (
        <div key={title} class="notice" data-status="sleeping">
          <h2>{title}</h2>
          {shown.map((step) => (
            <p key={step.path}>
              <bdi>{located(step)}</bdi> {step.child && <RunLink id={step.child} />}
            </p>
          ))}
          {more && <p class="muted">{more}</p>}
        </div>
      ))}
    </>
  );
}
