import type { ComponentChildren, JSX } from "preact";

const MOVES: Record<string, number | undefined> = { ArrowLeft: -1, ArrowRight: 1 };

export function Tabs(props: {
  /** Labels, by id. */
  tabs: Record<string, ComponentChildren>;
  current: string;
  onChange(tab: string): void;
  children: ComponentChildren;
}): JSX.Element {
  const ids = Object.keys(props.tabs);
  function onKeyDown({ key }: KeyboardEvent, index: number): void {
    const move = MOVES[key];
    if (!move) return;
    const next = ids.at((index + move) % ids.length) as string;
    props.onChange(next);
    document.getElementById(`tab-${next}`)?.focus();
  }
  return (
    <>
      <div class="pane-head tabs" role="tablist">
        {ids.map((id, index) => (
          <button
            key={id}
            id={`tab-${id}`}
            type="button"
            role="tab"
            aria-selected={id === props.current}
            tabIndex={id === props.current ? 0 : -1}
            onClick={() => props.onChange(id)}
            onKeyDown={(event) => onKeyDown(event, index)}
          >
            {props.tabs[id]}
          </button>
        ))}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a panel that scrolls must take the focus */}
      <div key={props.current} class="pane-body" role="tabpanel" tabIndex={0} aria-labelledby={`tab-${props.current}`}>
        {props.children}
      </div>
    </>
  );
}
