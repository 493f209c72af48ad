/** Sends the signal of one dialog, and says so whenever the run has anything else than what the dialog shows. */

import { deepCompareStrict as isSame } from "@cfworker/json-schema";
import type { JSX } from "preact";
import type { Json } from "../../../../shared/base/json.ts";
import { randomId } from "../../../../shared/client/request.ts";
import { type EventOf, signalsWithId } from "../../../receipts.ts";
import { api } from "../api.ts";
import { mayPass } from "../load.ts";
import { JsonView } from "../ui/json.tsx";

export interface Sent {
  readonly signal: string;
  readonly value: Json;
  readonly path?: string;
}

type Received = EventOf<"signal_received">;

const DROPPED = "dropped it, because no node was waiting for it";

const isAddressed = (event: Received, { signal, path }: Sent): boolean =>
  event.signal === signal && event.path === path;
const holds = (event: Received, sent: Sent): boolean => isAddressed(event, sent) && isSame(event.value, sent.value);

function Earlier({ event, children }: { event: Received; children: string }): JSX.Element {
  const { signal, path, value, dropped } = event;
  return (
    <>
      <p>
        Your earlier try did arrive. The run got {signal}
        {path && ` for ${path}`} with this value{dropped && `, and ${DROPPED}`}:
      </p>
      <JsonView value={value} />
      <p>{children}</p>
    </>
  );
}

const NOT_STORED = "What the form holds now was not stored. To send it as a second signal, send it again.";

export class SignalSender {
  /** A correction keeps the id, so that a try which is still on its way cannot count as well. */
  #id = randomId();
  /** The tries that got no reply. */
  #lost: Sent[] = [];

  /** Gives nothing if the run has this signal, and no other from this dialog. */
  async send(runId: string, sent: Sent): Promise<JSX.Element | undefined> {
    const { signal, value, path } = sent;
    const isCorrection = this.#lost.length > 0 && !isSame(this.#lost.at(-1), sent);
    const [arrived] = isCorrection ? await signalsWithId(api, runId, this.#id) : [];
    if (arrived) return this.#settle(<Earlier event={arrived}>{NOT_STORED}</Earlier>);

    await api.signal(runId, signal, { id: this.#id, value, path }).catch((error) => {
      if (mayPass(error)) this.#lost.push(sent);
      throw error;
    });
    const events = await signalsWithId(api, runId, this.#id).catch(() => undefined);
    if (events) return this.#settle(this.#surprise(events, sent));
    this.#lost.push(sent);
    return (
      <p>
        The signal was accepted, but the run's history cannot be read to see what became of it. Send it again to find
        out. It counts only once.
      </p>
    );
  }

  #surprise(events: readonly Received[], sent: Sent): JSX.Element | undefined {
    // The run stores what the signal's type makes of a value, so its own event need not equal what was sent.
    const isEarlier = (event: Received): boolean =>
      !isAddressed(event, sent) || (!holds(event, sent) && this.#lost.some((lost) => holds(event, lost)));
    const earlier = events.find(isEarlier);
    const own = events.find((event) => !isEarlier(event));
    const fate = `The run got this signal and ${own?.dropped ? DROPPED : "has stored it too"}.`;
    if (earlier) return <Earlier event={earlier}>{own ? fate : NOT_STORED}</Earlier>;
    return own?.dropped && <p>{fate} Send it again once a node waits for it.</p>;
  }

  /** The reader now knows what became of each try, so the next one is a new signal. */
  #settle(notice: JSX.Element | undefined): JSX.Element | undefined {
    this.#id = randomId();
    this.#lost = [];
    return notice;
  }
}
