/** What nodes streamed, attempt by attempt. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count, located } from "../format.ts";
import { type AttemptOutput, hasFailed } from "../model/output.ts";
import type { Trace } from "../model/trace.ts";

const ATTEMPTS = 30;
const CHARACTERS = 20_000;

function Attempt({ output, failed }: { output: AttemptOutput; failed: boolean }): JSX.Element {
  const [shown, setShown] = useState(CHARACTERS);
  const { step, attempt, text } = output;
  return (
    <div class="part output" data-status={failed ? "failed" : undefined}>
      <div class="line">
        <h3>
          Output of {located(output)}, step {step}
          {(attempt > 1 || failed) && `, attempt ${attempt}`}
        </h3>
        {failed && <span class="badge">failed attempt</span>}
      </div>
      {text.length > shown && (
        <button type="button" class="link" onClick={() => setShown(shown * 5)}>
          Show more of the {count(text.length - shown, "earlier character")}
        </button>
      )}
      <pre>{text.slice(-shown)}</pre>
    </div>
  );
}

export function OutputList({ attempts, trace }: { attempts: readonly AttemptOutput[]; trace: Trace }): JSX.Element {
  const [shown, setShown] = useState(ATTEMPTS);
  return (
    <>
      {attempts.length > shown && (
        <button type="button" class="link" onClick={() => setShown(shown * 3)}>
          Show more of the {count(attempts.length - shown, "earlier attempt")}
        </button>
      )}
      {attempts.slice(-shown).map((output) => (
        <Attempt
          key={`${output.step}/${output.attempt}`}
          output={output}
          failed={hasFailed(trace.steps.get(output.step), output)}
        />
      ))}
    </>
  );
}
