/** Serves each save of the app, and tells the terminal and the console what is wrong with it. */
import { messageOf } from "../../shared/base/errors.ts";
import type { SaveTrouble } from "../console/save-trouble.ts";
import { errorLines } from "../exit.ts";
import { note } from "../terminal/output.ts";
import { commandLine } from "../terminal/shell.ts";
import { render } from "../terminal/text.ts";
import type { HostEngine } from "./engine.ts";
import { changedGraphs, findMisfits, type Misfits, misfitsAmong, warningOf } from "./incompatible-runs.ts";
import { say } from "./report.ts";
import type { AppWatch } from "./watch-app.ts";

export interface Reloader {
  trouble(): Promise<SaveTrouble>;
  stop(): void;
}

export function reloadOnSave(watch: AppWatch, engine: HostEngine, path: string, url: string): Reloader {
  const command = render(commandLine({ carried: ["--url", url] }, "check", path));
  let latest = 0;
  let failure: SaveTrouble["failure"];
  let found: Misfits = { misfits: [] };
  /** Graphs whose runs may not fit. A save that leaves such a graph as it is has not mended it. */
  let suspects = new Set<string>();
  const idsFound = (): string[] => found.misfits.map(({ id }) => id);

  async function lookAhead(): Promise<void> {
    const { app, operations } = engine;
    const result = await findMisfits(operations, app, [...suspects], idsFound()).catch(() => undefined);
    if (app !== engine.app || Number.isNaN(latest)) return;
    if (result) [found, suspects] = [result, new Set(result.misfits.map(({ graph }) => graph))];
    const warning = result ? warningOf(result) : "the waiting runs could not be checked";
    if (warning) say(`${warning}. For details: ${command}`);
  }

  watch.follow(async (loading) => {
    const mine = ++latest;
    const version = await loading.catch((error) => {
      if (mine === latest) failure = { message: messageOf(error), issues: error?.issues };
      note(errorLines("not reloaded", messageOf(error), error?.issues));
    });
    // A later save may have loaded sooner.
    if (!version || mine !== latest) return version?.discard();
    for (const graph of changedGraphs(engine.app, version.app)) suspects.add(graph);
    const drained = engine.reload(version);
    failure = undefined;
    say(`reloaded ${path}`);
    void lookAhead();
    await drained;
  });

  return {
    async trouble() {
      // A run may have been cancelled since the save.
      const misfits = await misfitsAmong(engine.operations, engine.app, idsFound());
      return { failure, misfits, isPartial: found.isPartial, command };
    },
    stop() {
      latest = Number.NaN;
    },
  };
}
