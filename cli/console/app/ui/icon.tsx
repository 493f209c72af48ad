import type { JSX } from "preact";

/** Strokes on a grid of 16. */
const PATHS = {
  action: "M9 2 4 9h4l-1 5 5-7H8z",
  subgraph: "M2.5 2.5h11v11h-11zM6 6h4v4H6z",
  map: "M8 2 2 5l6 3 6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  parallel: "M8 2v4M8 6H3.5v8M8 6h4.5v8M8 6v8",
  approval: "M8 8a2.5 2.5 0 1 0 0-5 2.5 2.5 0 0 0 0 5zM3 14c0-5 10-5 10 0",
  signal: "M2 4h12v8H2zM2 4l6 5 6-5",
  sleep: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 5v3l2 2",
  child: "M2 2h6v4H2zM5 6v6h3M8 10h6v4H8z",
  fail: "M4 4l8 8M12 4l-8 8",
  check: "M3.5 8.5l3 3 6-7",
  pause: "M6 4v8M10 4v8",
  spin: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  stop: "M4.5 4.5h7v7h-7z",
  warning: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  play: "M5 3v10l8-5z",
  copy: "M6 6h7.5v7.5H6zM10 6V2.5H2.5V10H6",
  theme: "M13.5 9.5A6 6 0 0 1 6.5 2.5a6 6 0 1 0 7 7z",
  help: "M5.5 6A2.5 2.5 0 1 1 8 8.5V10M8 13v.1",
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton(props: { icon: IconName; label: string; onClick(): void }): JSX.Element {
  return (
    <button type="button" class="icon-button" title={props.label} aria-label={props.label} onClick={props.onClick}>
      <Icon name={props.icon} />
    </button>
  );
}
