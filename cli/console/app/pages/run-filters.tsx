/** The search box and the filters of the list of runs. The address holds their values. */
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { MilepostError, quote } from "../../../../shared/base/errors.ts";
import type { ListOptions } from "../../../../shared/engine/ports/operations.ts";
import { type RunStatus, STATUSES } from "../../../../shared/run/model/public-types.ts";
import { SINCE_RULE, sinceIn } from "../../../since.ts";
import type { Graphs } from "../api.ts";
import type { Route } from "../route.ts";
import { Select } from "../ui/parts.tsx";
import { refilter } from "./paging.tsx";

const RANGES = new Map([
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["6h", "Last 6 hours"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
]);

/** A range such as `1h` moves with the clock, so a bookmark keeps its meaning. */
export function filtersIn({ graph, status, since, find, owner }: Route["query"]): ListOptions {
  const time = status && since ? sinceIn(since, Date.now()) : undefined;
  if (status && since && !time)
    throw new MilepostError("invalid_request", `The address has since=${quote(since)}. ${SINCE_RULE}`);
  return {
    graph,
    status: status as RunStatus | undefined,
    since: time,
    find: find || undefined,
    owner: owner || undefined,
  };
}

export function GraphFilter({ graphs, value }: { graphs: Graphs; value?: string }): JSX.Element {
  const options = graphs.value?.map(({ id }) => id) ?? [];
  return (
    <Select label="Graph" all="All graphs" options={options} value={value} onChange={(graph) => refilter({ graph })} />
  );
}

/** Only a whole value matches, so nothing is asked until the reader has finished, or has emptied the box. */
function TextFilter(props: { name: string; label: string; value?: string; onEnter?(text: string): void }): JSX.Element {
  const { name, label, value = "" } = props;
  const box = useRef<HTMLInputElement>(null);
  const typed = (): string => box.current?.value.trim() ?? "";
  const apply = (): void => void (typed() !== value && refilter({ [name]: typed() }));
  useLayoutEffect(() => {
    if (box.current && typed() !== value) box.current.value = value;
  }, [value]);
  function onKeyDown({ key, isComposing }: KeyboardEvent): void {
    if (key !== "Enter" || isComposing) return;
    apply();
    props.onEnter?.(typed());
  }
  return (
    <input
      ref={box}
      type="search"
      name={name}
      aria-label={label}
      placeholder={label}
      autocapitalize="off"
      spellcheck={false}
      onKeyDown={onKeyDown}
      onChange={apply}
      onInput={() => typed() === "" && apply()}
    />
  );
}

export function RunFilters(props: {
  query: Route["query"];
  graphs: Graphs;
  onSearch(text: string): void;
}): JSX.Element {
  const { find, graph, status, since, owner } = props.query;
  return (
    <search class="filters">
      <TextFilter name="find" label="Find by id, key or lookup value" value={find} onEnter={props.onSearch} />
      <GraphFilter graphs={props.graphs} value={graph} />
      <Select
        label="Status"
        all="Any status"
        options={STATUSES}
        value={status}
        onChange={(next) => refilter({ status: next, since: next && since })}
      />
      {status && (
        <Select
          label="Since"
          all="At any time"
          options={[...RANGES.keys()]}
          textOf={(range) => RANGES.get(range) ?? `Since ${range}`}
          value={since}
          onChange={(next) => refilter({ since: next })}
        />
      )}
      <TextFilter name="owner" label="Owner" value={owner} />
    </search>
  );
}
