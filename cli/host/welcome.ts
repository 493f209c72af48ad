import type { App } from "../../shared/engine/app.ts";
import { systemClock } from "../../shared/engine/clock.ts";
import { quote } from "../../shared/graph/errors.ts";
import { sampleInput } from "../sample.ts";
import { shellWord } from "../terminal/shell.ts";

/** What to try first. The run's id is new each time, so the commands never meet an earlier run. */
export function welcome(url: string, { graphs: [graph] }: App): string[] {
  const ready = [`listening on ${url}`, "", "Open that address for the console."];
  if (!graph) return ready;
  const { input, unmet } = sampleInput(graph);
  const runId = `try-${systemClock.randomId().slice(0, 6)}`;
  const curl = (path: string, ...words: string[]): string =>
    `  ${["curl", "-s", url + path, ...words].map(shellWord).join(" ")}`;
  const body = JSON.stringify({ runId, input });
  return [
    ...ready,
    `Or start a run of ${graph.id}, then read it, its history and the list of runs:`,
    "",
    curl(`/graphs/${graph.id}/runs?wait=10`, "-H", "content-type: application/json", "-d", body),
    curl(`/runs/${runId}`),
    curl(`/runs/${runId}/events`),
    curl("/runs"),
    "",
    ...unmet.map((key) => `Put in a valid value for ${quote(key)} first, or give that field's schema \`examples\`.`),
  ];
}
