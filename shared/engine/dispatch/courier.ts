import type { BegunRun } from "../../run/model/status.ts";
import type { Context } from "../journal/context.ts";
import { send, sendingOf } from "../journal/outbox/flush.ts";
import { outboxKinds } from "../journal/outbox/table.ts";
import { observeFault } from "../ports/observer.ts";
import type { Head } from "../ports/store.ts";

const RETRY_MS = 1000;

/** Delivers the outbox's prompt kinds while a dispatcher goes on with its run. */
export class Courier {
  /** When to call `send` again, although the run has not changed. */
  dueAt = Infinity;
  readonly #context: Context;
  readonly #onEnd: () => void;
  readonly #kinds = Object.entries(outboxKinds()).filter(([, { isPrompt }]) => isPrompt);
  readonly #underWay = new Set<Promise<unknown>>();
  readonly #retryAt = new Map<string, number>();
  #head: Head | null | undefined;

  constructor(context: Context, onEnd: () => void) {
    this.#context = context;
    this.#onEnd = onEnd;
  }

  get isBusy(): boolean {
    return this.#underWay.size > 0;
  }

  /** The caller holds the run until this resolves, which is once the deliveries have set off. */
  send(run: BegunRun): Promise<void> | undefined {
    const kinds = this.#kinds.filter(([, { applies }]) => applies(this.#context, run)).map(([name]) => name);
    this.dueAt = Infinity;
    return kinds.length > 0 ? this.#send(run, kinds) : undefined;
  }

  async ended(): Promise<void> {
    await Promise.all(this.#underWay);
  }

  async #send(run: BegunRun, kinds: readonly string[]): Promise<void> {
    const { store, clock } = this.#context;
    try {
      if (this.#head === undefined) this.#head = (await store.heads.get(run.id)) ?? null;
    } catch (error) {
      this.#failed(run, "", error);
      return;
    }
    for (const kind of kinds) {
      const retryAt = this.#retryAt.get(kind) ?? 0;
      if (retryAt > clock.now()) this.dueAt = Math.min(this.dueAt, retryAt);
      const isHeld = retryAt > clock.now() || sendingOf(run, kind);
      const sent = isHeld ? undefined : send(this.#context, run, kind, this.#head ?? undefined);
      const ended = sent?.then(([failure]) => {
        this.#underWay.delete(ended as Promise<void>);
        if (failure) this.#failed(run, kind, failure.error);
        this.dueAt = 0;
        this.#onEnd();
      });
      if (ended) this.#underWay.add(ended);
    }
  }

  #failed({ id }: BegunRun, kind: string, error: unknown): void {
    const { observer, clock } = this.#context;
    if (!this.#retryAt.has(kind)) observeFault(observer, "Outbox not delivered", id, error);
    this.dueAt = Math.min(this.dueAt, clock.now() + RETRY_MS);
    this.#retryAt.set(kind, clock.now() + RETRY_MS);
  }
}
