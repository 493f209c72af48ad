import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { IconButton } from "./icon.tsx";

/** A modal. The browser keeps the focus inside it, closes it on Escape, and then gives the focus back. */
export function Dialog(props: { title: string; onClose(): void; children: ComponentChildren }): JSX.Element {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => ref.current?.showModal(), []);
  /** The page that a link leads to would be hidden behind the dialog. */
  function closeForLink(event: MouseEvent): void {
    const opensHere = !(event.ctrlKey || event.metaKey || event.shiftKey);
    if (opensHere && (event.target as Element).closest('a[href^="#/"]')) ref.current?.close();
  }
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: it hears the clicks of links, which Enter makes too
    <dialog ref={ref} aria-labelledby={id} onClose={props.onClose} onClick={closeForLink}>
      <h2 id={id}>{props.title}</h2>
      {props.children}
      <div class="dialog-close">
        <IconButton icon="fail" label="Close" onClick={() => ref.current?.close()} />
      </div>
    </dialog>
  );
}
