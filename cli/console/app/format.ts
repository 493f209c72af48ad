import type { Actor } from "../../../shared/run/views.ts";

export const number = (value: number): string => value.toLocaleString("en");

export const count = (value: number, noun: string): string => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

const UNITS = [
  [86_400_000, "d"],
  [3_600_000, "h"],
  [60_000, "min"],
  [1000, "s"],
] as const;

export function duration(ms: number, digits = 1): string {
  const [size, unit] = UNITS.find(([least]) => ms >= least) ?? [1, "ms"];
  return `${Number((ms / size).toFixed(digits))} ${unit}`;
}

export function relative(at: string, now: number): string {
  const ms = Date.parse(at) - now;
  if (ms > 1000) return `in ${duration(ms, 0)}`;
  return ms > -10_000 ? "just now" : `${duration(-ms, 0)} ago`;
}

const WAYS: Record<Actor["via"], string> = {
  api: "",
  library: " from code",
  link: " through a link",
  trigger: " from a trigger",
  invoke: " through a direct invoke",
};

export const actor = (by: Actor | undefined): string => (by ? (by.id ? ` by ${by.id}` : "") + WAYS[by.via] : "");

export const located = ({ node, path }: { node?: string; path?: string }): string =>
  path ? `${path} › ${node}` : (node ?? "");
