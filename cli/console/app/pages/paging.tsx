import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { REFRESH_MS } from "../api.ts";
import { type Loaded, useLoad } from "../load.ts";

/** One page of a list that refreshes itself, and the buttons that turn it. A new `filter` goes back to the first. */
export function usePages<Page extends { cursor?: string }>(
  filter: object,
  load: (cursor: string | undefined) => Promise<Page>,
): Loaded<Page> & { pager: JSX.Element | null } {
  const key = JSON.stringify(filter);
  const [turned, setTurned] = useState({ key, cursors: [] as string[] });
  const cursors = turned.key === key ? turned.cursors : [];
  const loaded = useLoad(key + cursors.at(-1), () => load(cursors.at(-1)), REFRESH_MS);
  const next = loaded.value?.cursor;
  const pager =
    next || cursors.length > 0 ? (
      <nav class="line" aria-label="Pages">
        <span class="muted">Page {cursors.length + 1}</span>
        <button
          type="button"
          class="button push"
          disabled={cursors.length === 0}
          onClick={() => setTurned({ key, cursors: cursors.slice(0, -1) })}
        >
          Previous
        </button>
        <button
          type="button"
          class="button"
          disabled={!next}
          onClick={() => setTurned({ key, cursors: [...cursors, next as string] })}
        >
          Next
        </button>
      </nav>
    ) : null;
  return { ...loaded, pager };
}
