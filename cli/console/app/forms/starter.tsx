/** Starts the run of one dialog, and says so whenever no run has started from what the dialog shows. */

import { deepCompareStrict as isSame } from "@cfworker/json-schema";
import type { JSX } from "preact";
import { unless } from "../../../../shared/client/refusals.ts";
import { randomId } from "../../../../shared/client/request.ts";
import type { StartOptions } from "../../../../shared/engine/ports/operations.ts";
import { type Started, startRun } from "../../../receipts.ts";
import { api, SERVER } from "../api.ts";
import { codeOf, mayPass } from "../load.ts";
import { RunLink, Time } from "../ui/parts.tsx";

type Try = StartOptions & { readonly graph: string; readonly runId: string };

const Used = ({ run, age }: Started): JSX.Element => (
  <p>
    {age === "old" ? "Nothing new started." : "A try whose reply was lost may have started this run."} Run{" "}
    <RunLink id={run.id} /> has this id and input, and started <Time at={run.createdAt} />. It keeps the limits that it
    began with. For another run, use another id.
  </p>
);

export class Starter {
  /** A correction keeps the id, so that a try which is still on its way cannot start a second run. */
  #ownId = randomId();
  /** The tries that got no reply. */
  #lost: Try[] = [];

  /** Gives the new run's id, or else what the reader must know. */
  async start(graph: string, options: StartOptions): Promise<string | JSX.Element> {
    const request = { ...options, runId: options.runId ?? this.#ownId };
    const now: Try = { ...request, graph };
    const others = this.#lost.filter((lost) => !isSame(lost, now));
    for (const { runId } of others) {
      if (runId !== now.runId && (await api.get(runId).catch(unless("unknown_run")))) return this.#arrived(runId);
    }
    const isCorrection = others.some(({ runId }) => runId === now.runId);
    const isOwn = now.runId === this.#ownId;
    try {
      const { run, age } = await startRun(SERVER, graph, request);
      if (age === "new") return run.id;
      if (!isOwn) return <Used run={run} age={this.#lost.length > 0 ? "unsure" : age} />;
      // Limits are no part of what makes a start a repeat, so the run may have those of another try.
      const isLike = ({ runId, graph: id, input }: Try): boolean =>
        runId === now.runId && id === graph && isSame(input, now.input);
      if (!others.some(isLike)) return run.id;
      const isFirstTry = age === "old" && others.length === this.#lost.length;
      return isFirstTry ? this.#arrived(run.id) : <Used run={run} age="unsure" />;
    } catch (error) {
      if (mayPass(error)) this.#lost.push(now);
      if (codeOf(error) !== "run_exists") throw error;
      if (isCorrection) return this.#arrived(now.runId);
      throw Object.assign(error as Error, { runId: now.runId });
    }
  }

  /** The reader now knows of that run, so the next try is for another. */
  #arrived(runId: string): JSX.Element {
    const isOwn = runId === this.#ownId;
    if (isOwn) this.#ownId = randomId();
    this.#lost = this.#lost.filter((lost) => lost.runId !== runId);
    return (
      <p>
        {isOwn ? "Your earlier try did arrive, and started run " : "The id of your earlier try now belongs to run "}
        <RunLink id={runId} />. Nothing started from what the form holds now. To start a second run, send it again
        {!isOwn && " under another id"}.
      </p>
    );
  }
}
