/** Small pieces that every page uses. */
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type MilepostError, messageOf } from "../../../../shared/base/errors.ts";
import type { RunStatus } from "../../../../shared/run/model/public-types.ts";
import { relative } from "../format.ts";
import type { Fate } from "../model/races.ts";
import { href } from "../route.ts";
import { Icon, IconButton, type IconName } from "./icon.tsx";

export const STATUS_ICONS: Record<RunStatus | Fate, IconName> = {
  running: "spin",
  paused: "pause",
  waiting: "pause",
  sleeping: "sleep",
  completed: "check",
  done: "check",
  won: "check",
  failed: "fail",
  cancelled: "stop",
  stopped: "stop",
  blocked: "warning",
};

export function Badge({ status }: { status: RunStatus | Fate }): JSX.Element {
  return (
    <span class="badge" data-status={status === "won" ? "done" : status}>
      <Icon name={STATUS_ICONS[status]} />
      {status}
    </span>
  );
}

export function Time({ at }: { at: string }): JSX.Element {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 5000);
    return () => clearInterval(timer);
  }, []);
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {relative(at, Date.now())}
    </time>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <p class="empty-title">{title}</p>
      {children}
    </div>
  );
}

export const Loading = (): JSX.Element => <p class="empty loading">Loading…</p>;

export const RunLink = ({ id }: { id: string }): JSX.Element => <a href={href(`runs/${id}`)}>{id}</a>;

export function ProblemText({ error }: { error: unknown }): JSX.Element {
  const { code, runId } = error as MilepostError;
  return (
    <>
      <p>{messageOf(error)}</p>
      {runId !== undefined && (code === "key_in_use" || code === "run_exists") && (
        <p>
          Nothing started. The {code === "key_in_use" ? "key" : "id"} belongs to run <RunLink id={runId} />.
        </p>
      )}
      {code === "unavailable" && <p class="muted">Check that the milepost command is still running.</p>}
    </>
  );
}

export function Problem({ error }: { error: unknown }): JSX.Element | null {
  if (!error) return null;
  return (
    <div class="notice" data-status="failed" role="alert">
      <ProblemText error={error} />
    </div>
  );
}

export function Copy({ label, text }: { label: string; text(): string }): JSX.Element {
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text());
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return <IconButton icon={copied ? "check" : "copy"} label={copied ? "Copied" : label} onClick={copy} />;
}

export function Select(props: {
  label: string;
  all: string;
  options: readonly string[];
  textOf?(option: string): string;
  value?: string;
  onChange(value: string): void;
}): JSX.Element {
  const { value = "", textOf = String } = props;
  return (
    <select aria-label={props.label} value={value} onChange={(event) => props.onChange(event.currentTarget.value)}>
      {[...new Set(["", ...props.options, value])].map((option) => (
        <option key={option} value={option}>
          {option ? textOf(option) : props.all}
        </option>
      ))}
    </select>
  );
}
