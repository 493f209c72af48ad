import type { LogId, Logs } from "./ports.ts";

type Reading = ReturnType<Logs["read"]>;

/** Lets the readers of one run share each read, so that the table's load does not grow with their number. */
export class SharedReads {
  readonly #logs: Logs;
  readonly #gathering = new Map<string, Reading>();
  readonly #latest = new Map<string, Promise<unknown>>();

  constructor(logs: Logs) {
    this.#logs = logs;
  }

  /** Joins only a read that has not begun, so the result is never older than the call. One is in flight at a time. */
  read(log: LogId, from: number, limit: number): Reading {
    const key = `${log.kind}/${log.runId}/${from}`;
    const gathering = this.#gathering.get(key);
    if (gathering) return gathering;
    const reading = (this.#latest.get(key) ?? Promise.resolve()).then(() => {
      this.#gathering.delete(key);
      return this.#logs.read(log, from, limit);
    });
    const ended: Promise<unknown> = Promise.allSettled([reading]).then(
      () => this.#latest.get(key) === ended && this.#latest.delete(key),
    );
    this.#gathering.set(key, reading);
    this.#latest.set(key, ended);
    return reading;
  }
}
