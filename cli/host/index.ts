/** The local host: the handlers that run on AWS, in one process, with their data in a folder. */
import { join } from "node:path";
import { catchUncaught } from "../../functions/node/uncaught.ts";
import { appFile } from "../../shared/bundle/options.ts";
import { SAVE_PATH } from "../console/save-trouble.ts";
import { holdDataFolder } from "./data-folder.ts";
import { createHostEngine } from "./engine.ts";
import { type Listener, listen } from "./listen.ts";
import { outliveOutput } from "./outlive-output.ts";
import { reloadOnSave } from "./reload.ts";
import { reportStray, say } from "./report.ts";
import { watchApp } from "./watch-app.ts";
import { welcome } from "./welcome.ts";

export interface DevOptions {
  /** The app's file. */
  readonly app: string;
  /** 0 picks a free one. */
  readonly port: number;
  /** @default ".milepost" */
  readonly data?: string;
  /** An endpoint to use in place of the embedded DynamoDB. */
  readonly dynamodb?: string;
  /** The origins whose pages may call the API, as a browser sends them. */
  readonly origin?: readonly string[];
}

type Serve = (request: Request) => Response | Promise<Response>;

/** Resolves once it has printed `listening on`. `close` gives nodes in flight a moment to finish. */
export async function serveDev(options: DevOptions): Promise<Listener> {
  const { app, port, data = ".milepost", dynamodb, origin: origins = [] } = options;
  const opened: (() => unknown)[] = [];
  let closing: Promise<void> | undefined;
  async function closeAll(): Promise<void> {
    for (const close of opened.reverse()) await close();
  }
  function close(): Promise<void> {
    closing ??= closeAll();
    return closing;
  }

  try {
    appFile(app);
    let begin!: (serve: Serve) => void;
    const serving = new Promise<Serve>((resolve) => {
      begin = resolve;
    });
    const folder = await holdDataFolder(data);
    // Routers and inline nodes run in this thread, and what they leave behind must not end the host.
    opened.push(folder.release, outliveOutput(), catchUncaught({ onStray: reportStray }));
    const listener = await listen(port, async (request) => (await serving)(request), origins);
    opened.push(listener.close);
    const watch = await watchApp(app, join(folder.path, "milepost-bundles"));
    opened.push(watch.close);
    // The AWS SDK loads while esbuild works.
    const database = await (await import("./database.ts")).openStore(folder, dynamodb);
    opened.push(database.close);
    const version = await watch.first;
    const engine = createHostEngine(version, database.store, folder.owner, listener.url);
    // Requests stop before the engine does.
    opened.push(engine.close, listener.close);
    await engine.recover();
    const reloader = reloadOnSave(watch, engine, app, listener.url);
    opened.push(reloader.stop);
    begin(async (request) =>
      new URL(request.url).pathname === SAVE_PATH ? Response.json(await reloader.trouble()) : engine.fetch(request),
    );
    for (const line of welcome(listener.url, version.app)) say(line);
    return { url: listener.url, close };
  } catch (error) {
    await close();
    throw error;
  }
}
