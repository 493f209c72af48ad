/**
 * Errors that no code catches, in a thread that runs the app's code. Left to Node they would end the thread, which
 * looks like a lost host, and a lost step runs again whether or not it has `retry`. So each is traced to the call that
 * started it and fails that call alone.
 */
import { AsyncLocalStorage } from "node:async_hooks";
import { syncBuiltinESMExports } from "node:module";
import { causeOf } from "../../shared/base/causes.ts";
import type { Observer } from "../../shared/engine/ports/observer.ts";

/** A call of a node or of a hook. */
export interface Origin {
  readonly runId: string;
  /** Says whether the error is what the call fails with. */
  blame(error: unknown): boolean;
}

export const UNCAUGHT_EVENTS = ["uncaughtException", "unhandledRejection"] as const;

const origins = new AsyncLocalStorage<Origin>();
/** Set for the app's own listeners to those events, and for whatever they start. */
const aftermath = new AsyncLocalStorage<true>();

export const runAs = <Result>(origin: Origin, code: () => Result): Result => origins.run(origin, code);

export interface UncaughtOptions {
  /** Gets an error that fails nothing: its call has ended, or it comes from the app's own background work. */
  onStray(error: unknown, runId: string | undefined): void;
  /** Whether `process.exit` may end the process just now. @default never */
  mayExit?(): boolean;
}

/** Takes over this thread's uncaught errors, and makes `process.exit` throw. Returns what undoes that. */
export function catchUncaught({ onStray, mayExit }: UncaughtOptions): () => void {
  function caught(error: unknown): void {
    // With no origin, the call in flight is not blamed: the error may be one that another run left behind.
    const origin = origins.getStore();
    if (!origin?.blame(error)) onStray(error, origin?.runId);
    aftermath.enterWith(true);
  }

  const { exit } = process;
  function refuseExit(code?: number | string | null): void {
    if (mayExit?.()) exit(code);
    // Many programs answer an uncaught error by exiting. A throw there would be fatal, or would call them again.
    if (aftermath.getStore()) return;
    const error = new Error(`The app called process.exit(${code ?? ""}). Throw an error or return instead.`);
    // Before the throw, since the caller may catch it.
    origins.getStore()?.blame(error);
    throw error;
  }

  function setExit(replacement: typeof refuseExit): void {
    process.exit = replacement as typeof exit;
    syncBuiltinESMExports();
  }

  for (const event of UNCAUGHT_EVENTS) process.prependListener(event as "uncaughtException", caught);
  setExit(refuseExit);
  return () => {
    for (const event of UNCAUGHT_EVENTS) process.off(event, caught);
    setExit(exit);
  };
}

/** The message is left out, since it may hold state. */
export function logStray(observer: Observer | undefined, error: unknown, runId: string | undefined): void {
  observer?.log("warn", "Stray error ignored", { runId, error: causeOf(error).name ?? "Error" });
}
