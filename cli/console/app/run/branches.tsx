/** The branches of a map or parallel step, and what has become of each. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { RunView } from "../../../../shared/run/model/public-types.ts";
import { number } from "../format.ts";
import { fateOf, raceText } from "../model/races.ts";
import { choiceOf } from "../model/selection.ts";
import type { Branch, Step } from "../model/steps.ts";
import { amend, href } from "../route.ts";
import { Badge } from "../ui/parts.tsx";

const FIRST_SHOWN = 20;

export function Branches({ step, run }: { step: Step; run: RunView }): JSX.Element | null {
  const [shown, setShown] = useState(FIRST_SHOWN);
  const { spec, branches } = step;
  if (spec?.kind !== "map" && spec?.kind !== "parallel") return null;
  const race = raceText(spec, step);
  const all = [...new Set([...(race ? step.finished : []), ...branches.values()])];
  const unopened = (step.size ?? 0) - all.length;
  const nameOf = ({ scope, label }: Branch): string =>
    scope?.name ?? `${spec.kind === "parallel" ? (scope?.spec.id ?? "") : step.node}[${label}]`;
  return (
    <div class="part">
      <h3>Branches{race && `: ${race}`}</h3>
      <ul class="branches">
        {all.slice(0, shown).map((branch) => {
          const { latest, label } = branch;
          return (
            <li key={label} class="line">
              {latest ? (
                <button type="button" class="link" onClick={() => amend(choiceOf(latest))}>
                  {nameOf(branch)}
                </button>
              ) : (
                nameOf(branch)
              )}
              {latest?.child && <a href={href(`runs/${latest.child}`)}>child run</a>}
              <span class="push">
                <Badge status={fateOf(branch, step, run.status)} />
              </span>
            </li>
          );
        })}
      </ul>
      {all.length > shown && (
        <button type="button" class="link" onClick={() => setShown(shown * 5)}>
          Show more of the other {number(all.length - shown)}
        </button>
      )}
      {unopened > 0 && <p class="muted">Not started: {number(unopened)}</p>}
    </div>
  );
}
