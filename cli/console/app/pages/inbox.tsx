import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { InboxItem } from "../../../../shared/client/index.ts";
import { api, type Graphs } from "../api.ts";
import { count } from "../format.ts";
import { Question } from "../questions/card.tsx";
import { hasDraft, keyOf } from "../questions/draft.ts";
import { href, type Route, useTitle } from "../route.ts";
import { Empty, Loading, Problem } from "../ui/parts.tsx";
import { useOutage } from "../ui/tray.tsx";
import { Pager, refilter, usePage } from "./paging.tsx";
import { GraphFilter } from "./run-filters.tsx";

const PAGE = 20;
const TYPING_MS = 300;

interface Page {
  readonly items: readonly InboxItem[];
  readonly cursor?: string;
}

const itemKey = (item: InboxItem): string => keyOf(item.runId, item);

/** The address follows the box at each pause in typing, and the box follows every other change of address. */
function ApproverFilter({ query }: { query: Route["query"] }): JSX.Element {
  const box = useRef<HTMLInputElement>(null);
  const timer = useRef<number | undefined>(undefined);
  const { approver = "" } = query;
  function apply(): void {
    if (timer.current === undefined) return;
    clearTimeout(timer.current);
    timer.current = undefined;
    refilter({ approver: box.current?.value.trim() });
  }
  function applySoon(): void {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(apply, TYPING_MS);
  }
  useLayoutEffect(() => {
    const input = box.current as HTMLInputElement;
    if (timer.current === undefined && input.value.trim() !== approver) input.value = approver;
  }, [query]);
  useLayoutEffect(() => () => clearTimeout(timer.current), []);
  return (
    <input ref={box} type="search" aria-label="Approver" placeholder="Approver" onInput={applySoon} onChange={apply} />
  );
}

function emptyTitle({ graph, approver, pages }: Route["query"], next: string | undefined): string {
  if (pages || next) return "No questions on this page";
  return graph || approver ? "No questions match" : "Nothing waits for an answer";
}

/** Cards come and go only when the reader asks for it. Until then the bar says what has changed. */
function Cards({ latest, query, reload }: { latest: Page; query: Route["query"]; reload(): void }): JSX.Element {
  const [shown, show] = useState(latest);
  const isEmpty = shown.items.length === 0;
  useLayoutEffect(() => {
    if (isEmpty) show(latest);
  }, [isEmpty, latest]);
  const listed = new Map(latest.items.map((item) => [itemKey(item), item]));
  const gone = shown.items.filter((item) => !listed.has(itemKey(item)));
  const arrived = listed.size - (shown.items.length - gone.length);
  const isTyped = (item: InboxItem): boolean => hasDraft(itemKey(item));
  // The next page starts after the cards that were shown, or it would skip those that have moved up since.
  const next = shown.cursor ?? latest.cursor;

  function update(): void {
    show({ ...latest, items: [...latest.items, ...gone.filter(isTyped)] });
    scrollTo(0, 0);
  }

  return (
    <>
      <div class="list-bar">
        <p class="muted" role="status">
          {arrived > 0
            ? count(arrived, "new question")
            : !isEmpty && `${count(listed.size, "open question")}${query.pages || next ? " on this page" : ""}`}
        </p>
        {(arrived > 0 || !gone.every(isTyped)) && (
          <button type="button" class={arrived > 0 ? "button primary push" : "button push"} onClick={update}>
            {arrived > 0 ? "Show new" : "Clear closed"}
          </button>
        )}
      </div>
      {isEmpty && (
        <div class="card">
          <Empty title={emptyTitle(query, next)}>
            <p>When a run reaches an approval or an interrupt, its question shows here.</p>
          </Empty>
        </div>
      )}
      {shown.items.map((item) => (
        <Question
          key={itemKey(item)}
          runId={item.runId}
          interrupt={listed.get(itemKey(item)) ?? item}
          isListed={listed.has(itemKey(item))}
          approver={query.approver}
          onAnswered={reload}
          onDismiss={() => show({ ...shown, items: shown.items.filter((each) => each !== item) })}
        >
          <a href={href(`runs/${item.runId}`)}>{item.runId}</a>
          <span>{item.graph}</span>
        </Question>
      ))}
      <Pager query={query} next={next} isEmpty={isEmpty && listed.size === 0} />
    </>
  );
}

export function InboxPage({ query, graphs }: { query: Route["query"]; graphs: Graphs }): JSX.Element {
  const filter = { graph: query.graph || undefined, approver: query.approver || undefined };
  const { value, error, reload } = usePage(query, (cursor) => api.inbox({ ...filter, cursor, limit: PAGE }));
  useTitle("Inbox");
  useOutage(value && error);
  return (
    <main class="page inbox">
      <div class="line">
        <h1>Inbox</h1>
        <ApproverFilter query={query} />
        <GraphFilter graphs={graphs} value={filter.graph} />
      </div>
      {value && <Cards key={JSON.stringify(query)} latest={value} query={query} reload={reload} />}
      {!value && (error ? <Problem error={error} /> : <Loading />)}
    </main>
  );
}
