import type { JSX } from "preact";
import { useEffect } from "preact/hooks";

/** What each key does, and its description. */
export type Shortcuts = Readonly<Record<string, readonly [string, () => void]>>;

export function useShortcuts(shortcuts: Shortcuts): void {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      // A letter typed anywhere in a form must not leave the page and lose what was typed.
      const isBusy = (event.target as Element).closest("form, input, select, dialog");
      const act = shortcuts[event.key]?.[1];
      if (!act || isBusy || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}

export function ShortcutList({ shortcuts }: { shortcuts: Shortcuts }): JSX.Element {
  const lines = [
    ...Object.entries(shortcuts),
    ["↑ ↓", ["In the timeline: move. Also j, k, Page Up, Page Down, Home, End"]] as const,
  ];
  return (
    <dl class="keys">
      {lines.flatMap(([key, [text]]) => [
        <dt key={key}>
          <kbd>{key}</kbd>
        </dt>,
        <dd key={text}>{text}</dd>,
      ])}
    </dl>
  );
}
