/** Says on every page of the local host's console what is wrong with the latest save. */
import type { JSX } from "preact";
import { SAVE_PATH, type SaveTrouble } from "../save-trouble.ts";
import { REFRESH_MS } from "./api.ts";
import { count } from "./format.ts";
import { useLoad } from "./load.ts";
import { RunLink } from "./ui/parts.tsx";

const MOST_LINKS = 3;

function Failure({ message, issues = [] }: NonNullable<SaveTrouble["failure"]>): JSX.Element {
  // A message's later lines are only the first few of its issues.
  const lines = [message.split("\n")[0], ...issues.map((issue) => `${issue.path}: ${issue.message}`)];
  return (
    <div class="notice" data-status="failed" role="alert">
      <h2>Your last save did not load, so the version before it still runs</h2>
      <pre>{issues.length > 1 ? lines.join("\n") : message}</pre>
    </div>
  );
}

function Misfits({ misfits, isPartial, command }: SaveTrouble): JSX.Element {
  return (
    <div class="notice" data-status="waiting" role="alert">
      <h2>
        The saved app blocks {isPartial && "at least "}
        {count(misfits.length, "run")}, now or on waking
      </h2>
      {misfits.slice(0, MOST_LINKS).map(({ id, reason }) => (
        <p key={id}>
          <RunLink id={id} />: {reason}
        </p>
      ))}
      {misfits.length > MOST_LINKS && (
        <p>
          For all of them: <code>{command}</code>
        </p>
      )}
    </div>
  );
}

async function readTrouble(): Promise<SaveTrouble | undefined> {
  const response = await fetch(SAVE_PATH);
  return response.ok ? response.json() : undefined;
}

export function SaveBanner(): JSX.Element | null {
  const { value, error } = useLoad("save", readTrouble, REFRESH_MS);
  if (error || !value || (!value.failure && value.misfits.length === 0)) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a panel that scrolls must take the focus
    <section class="banner" aria-label="The last save" tabIndex={0}>
      {value.failure && <Failure {...value.failure} />}
      {value.misfits.length > 0 && <Misfits {...value} />}
    </section>
  );
}
