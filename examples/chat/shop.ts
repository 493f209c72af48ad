/** A stand-in for a shop's API, in which every customer has every order. A real one checks whose the order is. */
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

export const shop = {
  async find(_customer: string | undefined, order: string): Promise<string> {
    await sleep(600);
    return `Order ${order} is packed, and leaves tomorrow.`;
  },

  /** A call that is repeated after a crash has the same key, and so names the same refund. */
  async cancel(_customer: string | undefined, order: string, idempotencyKey: string): Promise<string> {
    await sleep(600);
    const refund = createHash("sha256").update(idempotencyKey).digest("hex").slice(0, 6);
    return `Order ${order} is cancelled, with refund ${refund}.`;
  },
};
